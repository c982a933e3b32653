#include "facets/zonotope.hpp"

#include <boost/pending/disjoint_sets.hpp>
#include <map>
#include <numeric>
#include <unordered_map>

#include "exact/grading.hpp"
#include "facets/cells.hpp"

namespace ltlpc::solver::facets {
namespace {

void visit_all(const exact::AdaptiveTable& normals, CellVisitor& visitor) {
  for (Index part = 0; part < cell_parts(normals); ++part) visit_cells(normals, part, visitor);
}

struct Counter : CellVisitor {
  struct Full : std::exception {};
  double limit = 0;
  double cells = 0;

  void set(Index, bool) override {}
  void visit() override {
    cells += 2;
    if (cells > limit) throw Full();
  }
};

struct Recorder : CellVisitor {
  std::vector<char> sides;
  std::vector<std::vector<char>> cells;

  void set(Index plane, bool positive) override { sides[plane] = static_cast<char>(positive); }
  void visit() override {
    cells.push_back(sides);
    cells.push_back(sides);
    for (char& side : cells.back()) side = static_cast<char>(side == 0);
  }
};

/// The segments of these summands in graded coordinates of their span.
Table<Wide> graded_normals(const Cone& cone, const std::vector<Index>& summands,
                           std::size_t level) {
  const Table<Wide>& rows = cone.rows().wide(level);
  Table<Wide> edges(0, rows.columns());
  for (const Index summand : summands) edges.append(cone.sums().edge(rows, summand, 0, 1));
  std::vector<Index> all(summands.size());
  std::ranges::iota(all, 0);
  Table<Wide> normals(0, exact::grade(edges, all));
  for (Index i = 0; i < edges.rows(); ++i) {
    // Only the direction matters, and late rows would underflow.
    const Wide scale = Wide::power_of_two(-exact::largest_exponent(edges[i]));
    for (Wide& x : edges.edit(i)) x = x * scale;
    normals.append(edges[i].first(normals.columns()));
  }
  return normals;
}

}  // namespace

double most_cells(Index planes, Index rank) {
  if (planes == 0) return 1;
  double total = 0;
  double binomial = 1;
  for (Index i = 0; i < std::min(rank, planes); ++i) {
    total += 2 * binomial;
    binomial = binomial * static_cast<double>(planes - 1 - i) / static_cast<double>(i + 1);
  }
  return total;
}

/// Joins each cell of the first block with every combination of cells of the others.
class Zonotope::Product : public CellVisitor {
 public:
  Product(const std::vector<Block>& blocks, VertexVisitor& visitor)
      : blocks_(blocks), visitor_(visitor), at_(blocks.size()) {
    for (std::size_t b = 1; b < blocks.size(); ++b) move(b, 0, true);
  }

  void set(Index plane, bool positive) override { choose(blocks_[0].planes[plane], positive); }

  void visit() override {
    for (std::size_t b = 0; b < blocks_.size();) {
      visitor_.visit();
      for (b = 1; b < blocks_.size(); ++b) {
        move(b, (at_[b] + 1) % blocks_[b].cells.size(), false);
        if (at_[b] != 0) break;
      }
    }
  }

 private:
  void choose(const std::vector<Segment>& plane, bool positive) {
    for (const Segment& segment : plane)
      visitor_.choose(segment.j, segment.along == positive ? 1 : 0);
  }

  void move(std::size_t b, std::size_t cell, bool afresh) {
    const std::vector<char>& from = blocks_[b].cells[at_[b]];
    const std::vector<char>& to = blocks_[b].cells[cell];
    for (std::size_t plane = 0; plane < to.size(); ++plane) {
      if (afresh || from[plane] != to[plane]) choose(blocks_[b].planes[plane], to[plane] != 0);
    }
    at_[b] = cell;
  }

  const std::vector<Block>& blocks_;
  VertexVisitor& visitor_;
  std::vector<std::size_t> at_;
};

bool Zonotope::fits(const Sums& sums, const Sum& sum) {
  for (Index j = 0; j < sum.size(); ++j) {
    if (sums.shape(sum.summand(j)).count() > 2) return false;
  }
  return true;
}

Zonotope::Zonotope(const Cone& cone, Index sum)
    : base_{sum, std::vector<Choice>(cone.sums().sums[sum].size())} {
  split(cone, merge_parallel(cone));
}

std::vector<std::vector<Zonotope::Segment>> Zonotope::merge_parallel(const Cone& cone) {
  const Sum& sum = cone.sums().sums[base_.sum];
  std::vector<std::vector<Segment>> planes;
  std::unordered_map<std::uint64_t, std::pair<std::size_t, int>> known;  // the plane, and its sign
  for (Index j = 0; j < sum.size(); ++j) {
    if (cone.sums().shape(sum.summand(j)).count() < 2) continue;
    const std::vector<Residue> edge = cone.sums().edge(cone.residues(), sum.summand(j), 0, 1);
    const Index lead = exact::leading(edge);
    if (lead == std::ssize(edge)) continue;
    const int sign = cone.rows().attempt([&](const auto& rows) {
      return cone.sums().edge(rows, sum.summand(j), 0, 1)[lead].sign();
    });
    if (lead + 1 == std::ssize(edge)) {
      base_.choices[j] = sign > 0 ? 1 : 0;
      continue;
    }
    const auto [plane, fresh] = known.try_emplace(exact::direction_key(edge), planes.size(), sign);
    if (fresh) planes.emplace_back();
    planes[plane->second.first].push_back({j, sign == plane->second.second});
  }
  return planes;
}

void Zonotope::split(const Cone& cone, std::vector<std::vector<Segment>> planes) {
  const auto summand = [&](const std::vector<Segment>& plane) {
    return cone.sums().sums[base_.sum].summand(plane.front().j);
  };
  // With the normals as columns, the planes that share a row of the echelon form share a block.
  Table<Residue> columns(cone.residues().columns(), std::ssize(planes));
  for (Index p = 0; p < columns.columns(); ++p) {
    const std::vector<Residue> edge = cone.sums().edge(cone.residues(), summand(planes[p]), 0, 1);
    for (Index k = 0; k < columns.rows(); ++k) columns(k, p) = edge[k];
  }
  exact::Echelon<Residue> echelon(columns.columns());
  for (Index k = 0; k < columns.rows(); ++k) echelon.add(columns[k]);
  boost::disjoint_sets_with_storage<> joined(planes.size());
  for (Index i = 0; i < echelon.rank(); ++i) {
    for (Index p = 0; p < columns.columns(); ++p) {
      if (!echelon.rows()(i, p).is_zero()) joined.union_set(echelon.pivots()[i], p);
    }
  }
  std::map<Index, Block> blocks;
  for (const Index pivot : echelon.pivots()) ++blocks[joined.find_set(pivot)].rank;
  for (Index p = 0; p < columns.columns(); ++p) {
    blocks[joined.find_set(p)].planes.push_back(std::move(planes[p]));
  }
  for (auto& [root, block] : blocks) {
    std::vector<Index> summands(block.planes.size());
    std::ranges::transform(block.planes, summands.begin(), summand);
    block.normals = std::make_unique<exact::AdaptiveTable>(
        [&cone, summands](std::size_t level) { return graded_normals(cone, summands, level); });
    blocks_.push_back(std::move(block));
  }
  std::ranges::stable_sort(blocks_, std::greater(), [](const Block& block) {
    return most_cells(std::ssize(block.planes), block.rank);
  });
}

double Zonotope::most_vertices() const {
  double product = 1;
  for (const Block& block : blocks_) product *= most_cells(std::ssize(block.planes), block.rank);
  return product;
}

std::optional<double> Zonotope::count_vertices(Index limit) const {
  double product = 1;
  for (const Block& block : blocks_) {
    // Distinct planes are always in general position in two dimensions.
    if (block.rank <= 2) {
      product *= most_cells(std::ssize(block.planes), block.rank);
      continue;
    }
    Counter counter;
    // A cell costs in proportion to the square of the rank.
    counter.limit = static_cast<double>(limit) *
                    std::min(1.0, 25 / static_cast<double>(block.rank * block.rank));
    try {
      visit_all(*block.normals, counter);
    } catch (const Counter::Full&) {
      return std::nullopt;
    }
    product *= counter.cells;
  }
  return product;
}

void Zonotope::prepare() {
  for (std::size_t b = 1; b < blocks_.size(); ++b) {
    Recorder recorder;
    recorder.sides.resize(blocks_[b].planes.size());
    visit_all(*blocks_[b].normals, recorder);
    blocks_[b].cells = std::move(recorder.cells);
  }
}

Index Zonotope::parts() const { return is_point() ? 0 : cell_parts(*blocks_[0].normals); }

void Zonotope::visit(Index part, VertexVisitor& visitor) const {
  Product product(blocks_, visitor);
  visit_cells(*blocks_[0].normals, part, product);
}

}  // namespace ltlpc::solver::facets
