#include "identify/information/whitened_posterior.hpp"

#include <fmt/format.h>

#include <Eigen/SparseCore>
#include <algorithm>
#include <cmath>

#include "identify/information/cholesky.hpp"
#include "ltlpc/compiler/lowering.hpp"
#include "ltlpc/solver/orthogonal.hpp"
#include "ltlpc/solver/sampling.hpp"
#include "ltlpc/solver/statistics.hpp"

namespace ltlpc::runtime {
namespace {

using Components = std::vector<Posterior::Component>;

constexpr Index most_parameters = 500;

/// So many of a sample's plants stand for all, and fewer if their responses pass so many numbers.
/// A doubt of 5% is then a dozen plants.
constexpr Index most_plants = 256;
constexpr Index fewest_plants = 32;
constexpr Index most_entries = 4'000'000;
constexpr Index longest_followed = 32'768;
/// A sample's coordinates: so many, and so many more for each path from an input to an output.
constexpr Index common_directions = 16;
constexpr Index directions_a_path = 8;
/// A plant whose response is this many times the usual one, as by a growing mode, would take the
/// coordinates for itself. Any experiment shows it.
constexpr double runaway = 30;

/// Until the usual plant has settled, and on for the slow tails that records can leave in doubt.
Index followed_length(const Posterior::Block& sample, std::span<const Record> records) {
  Index tails = 1024;
  for (const Record& record : records) tails = std::max(tails, 4 * record.rows());
  const Index length =
      std::max(settling_of(sample, 0.5, 1e-3), std::min(settling_of(sample, 1, 1e-7), tails));
  return std::min(length, longest_followed) + 1;
}

/// A factor of the mixture's covariance, as seen through one map for each member. Each component
/// has its own factor's columns, then one for its mean.
Rows stacked(const Components& components, const std::vector<solver::AffineMap>& views) {
  const auto& heaviest = components.front();
  const Vector origin = views[heaviest.member](heaviest.parameters.mean);
  Vector shift = Vector::Zero(origin.size());
  Index columns = 0;
  for (const auto& [weight, member, law] : components) {
    shift += weight * (views[member](law.mean) - origin);
    columns += law.factor.cols() + 1;
  }
  Rows stack(origin.size(), columns);
  Index column = 0;
  for (const auto& [weight, member, law] : components) {
    stack.middleCols(column, law.factor.cols()) =
        std::sqrt(weight) * Matrix(views[member].linear * law.factor);
    column += law.factor.cols();
    stack.col(column++) = std::sqrt(weight) * (views[member](law.mean) - origin - shift);
  }
  return stack;
}

/// Orthonormal rows that span the stack's, until the root sum of squares that is left is below
/// `tolerance`.
Matrix spanning_rows(Rows stack, double tolerance, Index most) {
  return solver::leading_directions(std::move(stack), most, [&](const Vector& left) {
    return left.sum() <= tolerance * tolerance;
  });
}

Matrix parameter_coordinates(const Posterior::Block& block) {
  const Index size = block.members.front().parameters();
  Rows stack = stacked(block.components, {{Matrix::Identity(size, size), Vector::Zero(size)}});
  if ((stack.rowwise().squaredNorm().array() > 0).count() > most_parameters) {
    throw solver::LimitError(fmt::format(
        "an experiment is designed for at most {} unknown parameters an output; lower the order",
        most_parameters));
  }
  for (auto row : stack.rowwise()) row.normalize();
  return spanning_rows(std::move(stack), 1e-12, size);
}

/// A plant's offsets, and its impulse responses summed over blocks that grow with the lag, for the
/// inputs' whole ranges. A slow tail then counts by its swing, as a fast response does.
solver::AffineMap swings(const compiler::Specification& spec, const Member& member, Index length) {
  const compiler::ResponseLayout layout{std::ssize(spec.inputs), member.outputs(), 0, length};
  const solver::AffineMap map = member.response(layout);
  std::vector<Eigen::Triplet<double, Index>> terms;
  Index row = 0;
  for (Index o = 0; o < layout.outputs; ++o) {
    terms.emplace_back(row++, layout.offset(o), 1);
    for (Index i = 0; i < layout.inputs; ++i) {
      const double reach = (spec.inputs[i].upper - spec.inputs[i].lower) / 2;
      for (Index lag = 0; lag < length; ++row) {
        for (const Index end = std::min(lag + 1 + lag / 12, length); lag < end; ++lag)
          terms.emplace_back(row, layout.impulse(o, lag, i), reach);
      }
    }
  }
  Eigen::SparseMatrix<double, Eigen::RowMajor> sums(row, layout.size());
  sums.setFromTriplets(terms.begin(), terms.end());
  return {sums * map.linear, sums * map.shift};
}

/// The components that stand for a sample, and their coordinates.
std::pair<Components, Matrix> sample_coordinates(const compiler::Specification& spec,
                                                 const Posterior::Block& sample, Index length) {
  const Index paths = std::ssize(spec.inputs) * sample.members.front().outputs();
  const Index count =
      std::min(std::ssize(sample.components),
               std::clamp(most_entries / (paths * length), fewest_plants, most_plants));
  std::vector<solver::AffineMap> views(sample.members.size());
  Vector sizes(count);
  for (Index k = 0; k < count; ++k) {
    const auto& [weight, member, law] = sample.components[k];
    views[member] = swings(spec, sample.members[member], length);
    sizes[k] = views[member](law.mean).tail(views[member].shift.size() - 1).lpNorm<1>();
  }
  const double largest = runaway * solver::sample_quantiles(sizes)[1];
  Components kept;
  double total = 0;
  for (Index k = 0; k < count; ++k) {
    if (sizes[k] > largest) continue;
    auto& [weight, member, law] = kept.emplace_back(sample.components[k]);
    if (law.factor.cols() > law.factor.rows())
      law.factor = principal_rows(law.covariance(), 0).transpose();
    total += weight;
  }
  for (Posterior::Component& component : kept) component.weight /= total;
  Rows stack = stacked(kept, views);
  const double negligible = 1e-4 * stack.norm();
  return {std::move(kept), spanning_rows(std::move(stack), negligible,
                                         common_directions + directions_a_path * paths)};
}

}  // namespace

Index settling_of(const Posterior::Block& sample, double share, double tolerance) {
  std::vector<Index> lags;
  for (const Member& member : sample.members)
    lags.push_back(member.settling(tolerance).value_or(compiler::forever));
  const auto place = lags.begin() + std::lround(share * static_cast<double>(lags.size() - 1));
  std::ranges::nth_element(lags, place);
  return *place;
}

WhitenedPosterior::WhitenedPosterior(const compiler::Specification& spec,
                                     const Posterior& posterior)
    : posterior_(&posterior) {
  for (const Posterior::Block& block : posterior.blocks) {
    if (!is_sample()) {
      std::optional<Index> settling = block.members.front().settling(1e-7);
      if (settling) ++*settling;
      add_block(block, block.components, parameter_coordinates(block), settling);
      continue;
    }
    const Index length = followed_length(block, *posterior.records);
    const auto [components, coordinates] = sample_coordinates(spec, block, length);
    add_block(block, components, coordinates, length);
  }
}

void WhitenedPosterior::add_block(const Posterior::Block& source,
                                  std::span<const Posterior::Component> components,
                                  const Matrix& coordinates, std::optional<Index> settling) {
  Block block{blocks_.empty() ? 0 : dimension(), coordinates.rows(), {}, settling};
  std::vector<Share>& members = members_.emplace_back(source.members.size());
  for (const auto& [weight, index, law] : components) {
    Share& member = members[index];
    if (member.model == nullptr) {
      member = {&source.members[index], 0, law.mean, Matrix::Zero(law.mean.size(), block.size),
                Vector::Zero(block.size)};
    }
    member.weight += weight;
    member.mean += weight / member.weight * (law.mean - member.mean);
  }
  Index column = 0;
  for (const auto& [weight, index, law] : components) {
    const Matrix spread = coordinates.middleCols(column, law.factor.cols());
    const Vector middle = coordinates.col(column + law.factor.cols());
    column += law.factor.cols() + 1;
    const double root = std::sqrt(weight);
    block.components.push_back({weight, {middle / root, spread / root}});
    Share& member = members[index];
    member.lift +=
        root * (law.factor * spread.transpose() + (law.mean - member.mean) * middle.transpose());
    member.share += root * middle;
  }
  std::erase_if(members, [](const Share& member) { return member.model == nullptr; });
  blocks_.push_back(std::move(block));
}

Matrix WhitenedPosterior::points(Index count, std::uint64_t seed) const {
  Matrix result = solver::Sobol(dimension(), seed).normals(0, count);
  if (!is_sample()) return result;
  for (const Block& block : blocks_) {
    for (Index k = 0; k < count; ++k) {
      const auto& [mean, factor] = block.components[k % std::ssize(block.components)].law;
      const Vector z =
          solver::Sobol(factor.cols(), solver::subseed(seed, block.first)).normals(k, 1);
      result.col(k).segment(block.first, block.size) = mean + factor * z;
    }
  }
  return result;
}

compiler::ResponseLayout WhitenedPosterior::layout(const compiler::Specification& spec,
                                                   const compiler::Property& property) const {
  if (!is_sample()) return posterior_->layout(spec, property);
  compiler::ResponseLayout result = compiler::response_layout(
      spec, property, std::ranges::max(blocks_, {}, &Block::settling).settling);
  result.steps = property.is_convex() && !property.is_plain();
  return result;
}

solver::AffineMap WhitenedPosterior::response(std::size_t block,
                                              const compiler::ResponseLayout& layout) const {
  solver::AffineMap sum;
  // The weights sum to 1 and the shares to 0, so any one response may be subtracted from all.
  Vector origin;
  for (const Share& member : members_[block]) {
    const solver::AffineMap map = member.model->response(layout);
    if (origin.size() == 0) {
      origin = map(member.mean);
      sum = {map.linear * member.lift, origin};
      continue;
    }
    const Vector difference = map(member.mean) - origin;
    // A parameter of a sampled plant moves one path, for a while.
    const Eigen::SparseMatrix<double> moved = map.linear.sparseView(0, 0);
    sum.linear.noalias() += moved * member.lift;
    sum.linear.noalias() += difference * member.share.transpose();
    sum.shift += member.weight * difference;
  }
  return sum;
}

solver::AffineMap WhitenedPosterior::response(const compiler::ResponseLayout& layout) const {
  solver::AffineMap whole{Matrix::Zero(layout.size(), dimension()), Vector(layout.size())};
  Index row = 0;
  for (std::size_t b = 0; b < blocks_.size(); ++b) {
    const solver::AffineMap part = response(b, layout);
    whole.linear.block(row, blocks_[b].first, part.shift.size(), blocks_[b].size) = part.linear;
    whole.shift.segment(row, part.shift.size()) = part.shift;
    row += part.shift.size();
  }
  return whole;
}

WhitenedPosterior WhitenedPosterior::matched() const {
  WhitenedPosterior gaussian = *this;
  for (Block& block : gaussian.blocks_) {
    block.components = {{1, {Vector::Zero(block.size), Matrix::Identity(block.size, block.size)}}};
  }
  return gaussian;
}

}  // namespace ltlpc::runtime
