#include "mass/parts.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>
#include <stdexcept>

#include "ltlpc/solver/execution.hpp"

namespace ltlpc::solver {
namespace {

/// Squares of larger numbers would overflow when summed.
constexpr double largest_signal = 1e150;
/// No double tells the mass beyond this many deviations from zero.
constexpr double farthest = 40;

Index step_rows(const SupportSet& set, const SupportSet::Chain& chain) {
  return chain.bounds.empty() ? 0 : chain.bounds.back().length * set.step_set.dimension();
}

/// The rows of a set as affine functions of one block's parameters.
struct Pullback {
  const SupportSet& set;
  const AffineMap& map;
  Index first_column;
  /// One block of each part carries the set's constants.
  bool constants;
  /// 1, and then a bound on each parameter's size.
  Affine reach;
  /// Made so far.
  Index numbers = 0;

  Rows allocate(Index rows) {
    check_numbers(numbers += rows * reach.size());
    return {rows, reach.size()};
  }

  void write(Index row, Eigen::Ref<Affine> target) const {
    target.setZero();
    for (SupportSet::SparseRows::InnerIterator entry(set.rows, row); entry; ++entry) {
      const Index k = entry.index() - first_column;
      if (k < 0 || k >= map.linear.rows()) continue;
      target[0] += entry.value() * map.shift[k];
      target.tail(map.linear.cols()) += entry.value() * map.linear.row(k);
    }
    if (constants) target[0] += set.constants[row];
  }

  /// Leaves out the last steps where together they cannot change any bound's last digit.
  [[nodiscard]] ChainRows operator()(const SupportSet::Chain& chain) {
    const Index starts = 1 + set.start_set.dimension();
    ChainRows result{allocate(std::ssize(chain.bounds) * starts), {}};
    double room = std::numeric_limits<double>::infinity();
    Index next = 0;
    for (const SupportSet::Bound& bound : chain.bounds) {
      for (Index k = 0; k < starts; ++k) write(bound.fixed + k, result.bounds.row(next + k));
      room = std::min(room, result.bounds.row(next).cwiseAbs().dot(reach));
      next += starts;
    }
    double gain = 0;
    for (const auto& f : set.step_set.factors) gain += f.vertices.cwiseAbs().maxCoeff();
    Index count = step_rows(set, chain);
    Affine row(reach.size());
    for (double dropped = 0; count > 0; --count) {
      write(chain.first_row + count - 1, row);
      dropped += gain * row.cwiseAbs().dot(reach);
      if (!(dropped <= epsilon / 16 * room)) break;
    }
    const Index width = std::max<Index>(1, set.step_set.dimension());
    result.steps = allocate((count + width - 1) / width * width);
    for (Index k = 0; k < result.steps.rows(); ++k) write(chain.first_row + k, result.steps.row(k));
    return result;
  }
};

/// Adds rows over a Gaussian's parameters to `target`, whose columns from `column` on are its z.
void whiten(const Rows& rows, const Gaussian& gaussian, Index column, Rows& target) {
  if (rows.rows() == 0) return;
  const auto slopes = rows.rightCols(rows.cols() - 1);
  auto white = target.block(0, column, rows.rows(), gaussian.factor.cols());
  white.noalias() = slopes * gaussian.factor;
  const Affine sigma = gaussian.factor.rowwise().norm();
  for (Index row = 0; row < rows.rows(); ++row) {
    target(row, 0) += rows(row, 0) + slopes.row(row).dot(gaussian.mean);
    const double reach = slopes.row(row).cwiseAbs().dot(sigma);
    if (!(std::abs(target(row, 0)) + reach < largest_signal)) {
      throw LimitError("the signals overflow; use smaller numbers or a shorter horizon");
    }
    // A row that is orthogonal to a singular covariance leaves only rounding behind.
    if ((white.row(row).array().abs() <= 4 * epsilon * reach).all()) white.row(row).setZero();
  }
}

/// The first column of each block, and then the number of columns.
std::vector<Index> block_starts(const SupportSet& set, const Distribution& distribution) {
  std::vector<Index> starts{0};
  for (const GaussianMixture& mixture : distribution) {
    double total = 0;
    for (const auto& [weight, gaussian, map] : mixture.components) {
      if (!map || map->linear.rows() != mixture.components[0].map->linear.rows() ||
          map->shift.size() != map->linear.rows() || gaussian.mean.size() != map->linear.cols() ||
          gaussian.factor.rows() != map->linear.cols() || !(weight >= 0)) {
        throw std::invalid_argument("a mixture component has a wrong size or a negative weight");
      }
      total += weight;
    }
    if (!(std::abs(total - 1) < 1e-6)) {
      throw std::invalid_argument("the weights of a mixture must sum to 1");
    }
    starts.push_back(starts.back() + mixture.components[0].map->linear.rows());
  }
  if (starts.back() != set.dimension()) {
    throw std::invalid_argument("the distribution and the set differ in dimension");
  }
  return starts;
}

/// Which blocks a chain depends on.
std::vector<bool> touched(const SupportSet& set, const SupportSet::Chain& chain,
                          const std::vector<Index>& starts) {
  std::vector<bool> result(starts.size() - 1, starts.size() == 2);
  if (result.size() <= 1) return result;
  const auto scan = [&](Index first, Index count) {
    for (Index row = first; row < first + count; ++row) {
      for (SupportSet::SparseRows::InnerIterator entry(set.rows, row); entry; ++entry) {
        if (entry.value() == 0) continue;
        result[std::ranges::upper_bound(starts, entry.index()) - starts.begin() - 1] = true;
      }
    }
  };
  scan(chain.first_row, step_rows(set, chain));
  for (const auto& bound : chain.bounds) scan(bound.fixed, 1 + set.start_set.dimension());
  return result;
}

/// A block with no coordinates, for chains that depend on none.
const GaussianMixture& no_block() {
  static const GaussianMixture nothing{{{1, {}, std::make_shared<const AffineMap>()}}};
  return nothing;
}

}  // namespace

Part::Part(const SupportSet& set, std::vector<const SupportSet::Chain*> chains,
           std::vector<Block> blocks)
    : set_(&set), chains_(std::move(chains)), blocks_(std::move(blocks)) {
  for (const Block& block : blocks_) {
    std::map<const AffineMap*, std::shared_ptr<Image>> shared;
    auto& images = images_.emplace_back();
    for (const auto& component : block.mixture->components) {
      auto& image = shared[component.map.get()];
      if (!image) image = std::make_shared<Image>();
      images.push_back(image);
    }
  }
}

bool Part::has_more_choices_than(std::size_t count) const {
  double all = 1;
  for (const auto& images : images_) all *= static_cast<double>(images.size());
  return blocks_.size() > 1 && all > static_cast<double>(count);
}

std::vector<Choice> Part::choices(std::size_t budget, std::uint64_t seed) const {
  std::vector<std::vector<double>> weights;
  for (const Block& block : blocks_) {
    auto& list = weights.emplace_back();
    for (const auto& component : block.mixture->components) list.push_back(component.weight);
  }
  return choose(weights, budget, seed);
}

const std::vector<ChainRows>& Part::image(std::size_t block, std::size_t component) const {
  Image& image = *images_[block][component];
  const std::scoped_lock lock(image.mutex);
  if (image.chains.size() < chains_.size()) {
    const auto& components = blocks_[block].mixture->components;
    const AffineMap& map = *components[component].map;
    Pullback pullback{*set_, map, blocks_[block].first_column, block == 0,
                      Affine::Unit(1 + map.linear.cols(), 0)};
    auto reach = pullback.reach.tail(map.linear.cols()).transpose();
    for (const auto& [weight, gaussian, other] : components) {
      if (other.get() != &map) continue;
      reach =
          reach.cwiseMax(gaussian.mean.cwiseAbs() + farthest * gaussian.factor.rowwise().norm());
    }
    image.chains.clear();
    for (const SupportSet::Chain* chain : chains_) image.chains.push_back(pullback(*chain));
  }
  return image.chains;
}

Body Part::body(const Choice& choice, Keep keep) const {
  const auto gaussian = [&](std::size_t block) -> const Gaussian& {
    return blocks_[block].mixture->components[choice.components[block]].gaussian;
  };
  Index dimension = 0;
  for (std::size_t b = 0; b < blocks_.size(); ++b) dimension += gaussian(b).factor.cols();
  Body result(dimension);
  ChainRows white;
  for (std::size_t chain = 0; chain < chains_.size(); ++chain) {
    const auto rows = [&](std::size_t b) -> const ChainRows& {
      return image(b, choice.components[b])[chain];
    };
    Index steps = 0;
    for (std::size_t b = 0; b < blocks_.size(); ++b) steps = std::max(steps, rows(b).steps.rows());
    white.bounds.setZero(rows(0).bounds.rows(), 1 + dimension);
    white.steps.setZero(steps, 1 + dimension);
    Index column = 1;
    for (std::size_t b = 0; b < blocks_.size(); ++b) {
      whiten(rows(b).bounds, gaussian(b), column, white.bounds);
      whiten(rows(b).steps, gaussian(b), column, white.steps);
      column += gaussian(b).factor.cols();
    }
    if (chain == 0) result.reserve(steps + 2 * white.bounds.rows());
    expand(*set_, *chains_[chain], white, keep, result);
  }
  return result;
}

std::vector<Part> independent_parts(const SupportSet& set, const Distribution& distribution) {
  const std::vector<Index> starts = block_starts(set, distribution);
  const std::size_t none = distribution.size();
  // Blocks that a chain ties together get one label.
  std::vector<std::size_t> label(none + 1);
  std::ranges::iota(label, 0);
  std::vector<std::size_t> home;
  for (const SupportSet::Chain& chain : set.chains) {
    const std::vector<bool> uses = touched(set, chain, starts);
    home.push_back(std::find(uses.begin(), uses.end(), true) - uses.begin());
    for (std::size_t b = 0; b < none; ++b) {
      if (uses[b]) std::ranges::replace(label, std::size_t{label[b]}, label[home.back()]);
    }
  }
  std::vector<Part> parts;
  for (std::size_t name = 0; name <= none; ++name) {
    std::vector<const SupportSet::Chain*> chains;
    for (std::size_t c = 0; c < home.size(); ++c) {
      if (label[home[c]] == name && !set.chains[c].bounds.empty()) chains.push_back(&set.chains[c]);
    }
    if (chains.empty()) continue;
    std::vector<Part::Block> blocks;
    for (std::size_t b = 0; b <= none; ++b) {
      if (label[b] == name)
        blocks.push_back({b == none ? &no_block() : &distribution[b], starts[b]});
    }
    parts.emplace_back(set, std::move(chains), std::move(blocks));
  }
  return parts;
}

}  // namespace ltlpc::solver
