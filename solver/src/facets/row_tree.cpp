#include "facets/row_tree.hpp"

#include <algorithm>
#include <numeric>

namespace ltlpc::solver::facets {
namespace {

constexpr Index most_summands = 4;
constexpr Index least_sums = 200;
constexpr double most_numbers = 4e6;
/// Covers the rounding in scaling and joining boxes.
constexpr double slop = 0x1p-50;

/// Steps to the next combination of choices; false after the last.
bool next_pick(const Sums& sums, Pick& pick) {
  for (Index j = 0; j < std::ssize(pick.choices); ++j) {
    if (++pick.choices[j] < sums.shape(sums.sums[pick.sum].summand(j)).count()) return true;
    pick.choices[j] = 0;
  }
  return false;
}

/// Appends a box around each row of a sum; false if doubles cannot hold them.
bool add_boxes(const Sums& sums, const Table<Ball>& table, Index sum, std::vector<double>& boxes) {
  const std::size_t before = boxes.size();
  Pick pick{sum, std::vector<Choice>(sums.sums[sum].size())};
  do {
    const std::vector<Ball> row = sums.row(table, pick);
    for (const Ball& x : row) boxes.push_back(x.estimate());
    for (const Ball& x : row) boxes.push_back(2 * x.rough(0).error + slop * std::abs(x.estimate()));
  } while (next_pick(sums, pick));
  const auto tame = [](double x) {
    return x == 0 || (std::abs(x) > 1e-100 && std::abs(x) < 1e100);
  };
  if (std::ranges::all_of(std::span(boxes).subspan(before), tame)) return true;
  boxes.resize(before);
  return false;
}

}  // namespace

RowTree::RowTree(const Sums& sums, const Table<Ball>& table)
    : sums_(sums), nodes_(sums.sums.size()) {
  const Index width = table.columns();
  const auto small = [&](const Sum& sum) {
    return sum.size() <= most_summands && sums.picks(sum) <= 16;
  };
  const bool worthwhile = std::ranges::count_if(sums.sums, small) >= least_sums;
  std::vector<double> numbers;
  std::vector<Index> owners;
  for (Index s = 0; s < std::ssize(sums.sums); ++s) {
    if (worthwhile && small(sums.sums[s]) && static_cast<double>(numbers.size()) < most_numbers &&
        add_boxes(sums, table, s, numbers)) {
      nodes_[s].resize(numbers.size() / (2 * width) - owners.size());
      owners.resize(owners.size() + nodes_[s].size(), s);
    } else {
      others_.push_back(s);
    }
  }
  if (owners.empty()) return;
  Rows boxes = Rows::Map(numbers.data(), std::ssize(owners), 2 * width);
  weights_ = boxes.leftCols(width).cwiseAbs().colwise().maxCoeff().cwiseMax(1e-100).cwiseInverse();
  for (auto box : boxes.rowwise())
    box /= std::max(box.head(width).cwiseProduct(weights_).norm(), 1e-100);
  std::vector<Index> leaves(owners.size());
  std::ranges::iota(leaves, 0);
  boxes_.resize(2 * boxes.rows() - 1, 2 * width);
  build(leaves, boxes, owners);
}

void RowTree::build(std::span<Index> leaves, const Rows& boxes, const std::vector<Index>& owners) {
  const Index width = weights_.size();
  auto box = boxes_.row(std::ssize(owners_));
  owners_.push_back(owners[leaves.front()]);
  Index widest = 0;
  for (Index k = 0; k < width; ++k) {
    double lower = HUGE_VAL;
    double upper = -HUGE_VAL;
    for (const Index leaf : leaves) {
      lower = std::min(lower, boxes(leaf, k) - boxes(leaf, width + k));
      upper = std::max(upper, boxes(leaf, k) + boxes(leaf, width + k));
    }
    box[k] = (lower + upper) / 2;
    box[width + k] = (upper - lower) / 2 + slop * std::max(-lower, upper);
    if (box[width + k] * weights_[k] > box[width + widest] * weights_[widest]) widest = k;
  }
  if (leaves.size() == 1) {
    const Index first = std::ranges::lower_bound(owners, owners_.back()) - owners.begin();
    nodes_[owners_.back()][leaves.front() - first] = std::ssize(owners_) - 1;
    return;
  }
  const std::size_t half = leaves.size() / 2;
  std::ranges::nth_element(leaves, leaves.begin() + std::ssize(leaves) / 2, {},
                           [&](Index leaf) { return boxes(leaf, widest); });
  build(leaves.first(half), boxes, owners);
  build(leaves.subspan(half), boxes, owners);
}

std::vector<Index> RowTree::around(const Pick& pick) const {
  if (nodes_[pick.sum].empty()) return {};
  Index number = 0;  // in the order of next_pick()
  for (Index j = std::ssize(pick.choices) - 1; j >= 0; --j) {
    number = number * sums_.shape(sums_.sums[pick.sum].summand(j)).count() + pick.choices[j];
  }
  const Index node = nodes_[pick.sum][number];
  const Index reach = 4 * weights_.size();
  std::vector<Index> found(owners_.begin() + std::max<Index>(node - reach, 0),
                           owners_.begin() + std::min(node + reach, std::ssize(owners_)));
  std::erase(found, pick.sum);
  std::ranges::sort(found);
  found.erase(std::ranges::unique(found).begin(), found.end());
  return found;
}

struct RowTree::Query {
  const RowTree& tree;
  std::span<const exact::Rough> z;
  bool one_will_do = false;
  std::vector<Index>& found;
  /// Boxes that stay below this are passed over.
  double bar = 0;
  Index looked = 0;

  /// Bounds the value at z of each row in a box.
  exact::Rough range(Index node) {
    ++looked;
    const double* box = tree.boxes_.row(node).data();
    exact::Rough total{0, 0x1p-900};
    for (std::size_t k = 0; k < z.size(); ++k) {
      total.value += box[k] * z[k].value;
      total.error += 2 * std::abs(box[k]) * z[k].error +
                     box[z.size() + k] * (std::abs(z[k].value) + 2 * z[k].error);
    }
    return total;
  }

  void descend(Index node, Index leaves, exact::Rough own) {
    if (own.value + own.error < bar) return;
    if (leaves == 1) {
      found.push_back(tree.owners_[node]);
      if (one_will_do && own.known_sign() > 0) bar = std::max(bar, 1.5 * own.value);
      return;
    }
    const Index half = leaves / 2;
    const exact::Rough first = range(node + 1);
    const exact::Rough second = range(node + 2 * half);
    if (first.value >= second.value) descend(node + 1, half, first);
    descend(node + 2 * half, leaves - half, second);
    if (!(first.value >= second.value)) descend(node + 1, half, first);
  }
};

Index RowTree::collect(std::span<const exact::Rough> z, bool one_will_do,
                       std::vector<Index>& found) const {
  if (owners_.empty()) return 0;
  Query query{*this, z, one_will_do, found};
  query.descend(0, (std::ssize(owners_) + 1) / 2, query.range(0));
  return query.looked;
}

}  // namespace ltlpc::solver::facets
