#include "identify/information/whitened_posterior.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "ltlpc/solver/orthogonal.hpp"

namespace ltlpc::runtime {
namespace {

constexpr Index most_parameters = 500;
/// So many of a learned sample's plants stand for all.
constexpr Index learned_plants = 48;
constexpr Index most_mixture_directions = 64;
/// The share of each input's spread of responses that a mixture's coordinates may leave out.
constexpr double mixture_tolerance = 0.01;
constexpr Index longest_compared_lag = 20'000;

std::optional<Index> settling_of(const Posterior::Block& block) {
  Index longest = 1;
  for (const Member& member : block.members) {
    const std::optional<Index> length = member.settling(1e-7);
    if (!length) return std::nullopt;
    longest = std::max(longest, *length + 1);
  }
  return longest;
}

/// A factor of the mixture's covariance, as seen through one map for each member. Each component
/// has its own factor's columns, then one for its mean.
Rows stacked(const Posterior::Block& block, const std::vector<solver::AffineMap>& views) {
  const auto& heaviest = block.components.front();
  const Vector origin = views[heaviest.member](heaviest.parameters.mean);
  Vector shift = Vector::Zero(origin.size());
  Index columns = 0;
  for (const auto& [weight, member, law] : block.components) {
    shift += weight * (views[member](law.mean) - origin);
    columns += law.factor.cols() + 1;
  }
  Rows stack(origin.size(), columns);
  Index column = 0;
  for (const auto& [weight, member, law] : block.components) {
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
  Rows stack = stacked(block, {{Matrix::Identity(size, size), Vector::Zero(size)}});
  if ((stack.rowwise().squaredNorm().array() > 0).count() > most_parameters) {
    throw solver::LimitError(fmt::format(
        "an experiment is designed for at most {} unknown parameters an output; lower the order",
        most_parameters));
  }
  for (auto row : stack.rowwise()) row.normalize();
  return spanning_rows(std::move(stack), 1e-12, size);
}

/// Members are compared at every early lag, and then at lags 1% apart. Each input's response and
/// the offset count alike, whatever their units.
Matrix response_coordinates(const Posterior::Block& block, Index inputs, Index length) {
  const compiler::ResponseLayout layout{inputs, 1, 0, length};
  std::vector<Index> places;
  std::vector<double> spans;
  for (Index i = 0; i < inputs; ++i) {
    for (Index lag = 0; lag < length; lag += 1 + lag / 100) {
      places.push_back(layout.impulse(0, lag, i));
      spans.push_back(std::sqrt(std::floor(1 + static_cast<double>(lag) / 100)));
    }
  }
  const Index lags = std::ssize(places) / inputs;
  places.push_back(layout.offset(0));
  std::vector<solver::AffineMap> views;
  for (const Member& member : block.members) {
    const solver::AffineMap map = member.response(layout);
    views.push_back({map.linear(places, Eigen::all), map.shift(places)});
  }
  Rows stack = stacked(block, views);
  stack.topRows(inputs * lags).array().colwise() *=
      Vector::Map(spans.data(), inputs * lags).array();
  for (Index i = 0; i < inputs; ++i) stack.middleRows(i * lags, lags).normalize();
  stack.bottomRows<1>().normalize();
  return spanning_rows(std::move(stack), mixture_tolerance,
                       std::min(most_parameters, most_mixture_directions * inputs));
}

}  // namespace

WhitenedPosterior::WhitenedPosterior(const compiler::Specification& spec,
                                     const Posterior& posterior)
    : posterior_(&posterior) {
  for (const Posterior::Block& whole : posterior.blocks) {
    const Posterior::Block block = whole.thinned(learned_plants);
    const std::optional<Index> settling = settling_of(block);
    const Index length = std::min(settling.value_or(longest_compared_lag), longest_compared_lag);
    add_block(block,
              block.members.size() == 1
                  ? parameter_coordinates(block)
                  : response_coordinates(block, std::ssize(spec.inputs), length),
              settling);
  }
}

void WhitenedPosterior::add_block(const Posterior::Block& source, const Matrix& coordinates,
                                  std::optional<Index> settling) {
  Block block{blocks_.empty() ? 0 : dimension(), coordinates.rows(), {}, settling};
  std::vector<Share>& members = members_.emplace_back();
  for (const Member& model : source.members) {
    members.push_back({0, Vector::Zero(model.parameters()),
                       Matrix::Zero(model.parameters(), block.size), Vector::Zero(block.size)});
  }
  for (const auto& [weight, index, law] : source.components) {
    Share& member = members[index];
    member.weight += weight;
    member.mean += weight / member.weight * (law.mean - member.mean);
  }
  Index column = 0;
  for (const auto& [weight, index, law] : source.components) {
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
  blocks_.push_back(std::move(block));
}

solver::AffineMap WhitenedPosterior::response(std::size_t block,
                                              const compiler::ResponseLayout& layout) const {
  const std::vector<Member>& models = posterior_->blocks[block].members;
  solver::AffineMap sum;
  // The weights sum to 1 and the shares to 0, so any one response may be subtracted from all.
  Vector origin;
  for (std::size_t m = 0; m < members_[block].size(); ++m) {
    const Share& member = members_[block][m];
    const solver::AffineMap map = models[m].response(layout);
    if (m == 0) {
      origin = map(member.mean);
      sum = {map.linear * member.lift, origin};
      continue;
    }
    const Vector difference = map(member.mean) - origin;
    sum.linear.noalias() += map.linear * member.lift;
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
