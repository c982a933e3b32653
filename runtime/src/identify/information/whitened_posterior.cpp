#include "identify/information/whitened_posterior.hpp"

#include <fmt/format.h>

#include <Eigen/SparseCore>
#include <algorithm>
#include <cmath>

#include "identify/information/cholesky.hpp"
#include "ltlpc/compiler/loop.hpp"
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

/// Until the usual plant has settled, and on for the slow tails that records can leave in doubt. A
/// loop takes out what is slower still.
Index followed_length(const Posterior::Block& sample, std::span<const Record> records,
                      bool controlled) {
  Index tails = 1024;
  for (const Record& record : records) tails = std::max(tails, 4 * record.rows());
  const Index length = std::min(settling_of(sample, 1, 1e-7), tails);
  return std::min(controlled ? length : std::max(length, settling_of(sample, 0.5, 1e-3)),
                  longest_followed) +
         1;
}

/// The logarithm of the factor by which the most probable plant grows in a sample, or else 0.
double growth_rate(const Posterior& posterior) {
  constexpr int squarings = 16;
  double fastest = 0;
  for (const Posterior::Block& block : posterior.blocks) {
    const auto& [weight, member, law] = block.components.front();
    for (const compiler::Plant::Part& part : block.members[member].plant(law.mean).parts) {
      Matrix power = part.A;
      double rate = 0;
      for (int k = 0; k <= squarings && rate > -HUGE_VAL; ++k) {
        rate += std::ldexp(std::log(power.norm()), -k);
        power = Matrix(power.normalized()) * Matrix(power.normalized());
      }
      fastest = std::max(fastest, rate);
    }
  }
  return fastest;
}

/// A member's response, with its impulses damped by `fade` a lag.
solver::AffineMap faded(const Member& member, const compiler::ResponseLayout& layout, double fade) {
  solver::AffineMap map = member.response(layout);
  for (Index o = 0; o < member.outputs() && fade < 1; ++o) {
    for (Index lag = 0; lag < layout.length; ++lag) {
      map.linear.middleRows(layout.impulse(o, lag, 0), layout.inputs) *= std::pow(fade, lag);
      map.shift.segment(layout.impulse(o, lag, 0), layout.inputs) *= std::pow(fade, lag);
    }
  }
  return map;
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
solver::AffineMap swings(const compiler::Specification& spec, const Member& member, Index length,
                         double fade) {
  const compiler::ResponseLayout layout{std::ssize(spec.inputs), member.outputs(), 0, length};
  const solver::AffineMap map = faded(member, layout, fade);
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
                                                 const Posterior::Block& sample, Index length,
                                                 double fade) {
  const Index paths = std::ssize(spec.inputs) * sample.members.front().outputs();
  const Index count =
      std::min(std::ssize(sample.components),
               std::clamp(most_entries / (paths * length), fewest_plants, most_plants));
  std::vector<solver::AffineMap> views(sample.members.size());
  Vector sizes(count);
  for (Index k = 0; k < count; ++k) {
    const auto& [weight, member, law] = sample.components[k];
    views[member] = swings(spec, sample.members[member], length, fade);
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
  for (Index k = 0; k < std::min(std::ssize(sample.members), most_plants); ++k)
    lags.push_back(sample.members[k].settling(tolerance).value_or(compiler::forever));
  const auto place = lags.begin() + std::lround(share * static_cast<double>(lags.size() - 1));
  std::ranges::nth_element(lags, place);
  return *place;
}

WhitenedPosterior::WhitenedPosterior(const compiler::Specification& spec,
                                     const Posterior& posterior)
    : posterior_(&posterior) {
  // What a record under control tells of a pole depends on the size of its frequency response
  // alone, which its mirror image in the unit circle shares.
  const bool controlled = compiler::has_controller(spec);
  const double rate = controlled ? growth_rate(posterior) : 0;
  fade_ = std::exp(-2 * rate);
  const auto faded_by = static_cast<Index>(std::min(12 / rate, 1e15));
  for (const Posterior::Block& block : posterior.blocks) {
    if (!is_sample()) {
      std::optional<Index> settling = block.members.front().settling(1e-7);
      if (!settling && controlled) settling = std::min(faded_by, longest_followed);
      if (settling) ++*settling;
      add_block(block, block.components, parameter_coordinates(block), settling);
      continue;
    }
    const Index length =
        std::min(followed_length(block, *posterior.records, controlled), faded_by + 64);
    const auto [components, coordinates] = sample_coordinates(spec, block, length, fade_);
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
  sources_.emplace_back(components.begin(), components.end());
}

compiler::Plant WhitenedPosterior::plant(std::size_t block, const Vector& x, Index k,
                                         const Vector& z) const {
  const Share& only = members_[block].front();
  if (!is_sample()) return only.model->plant(only.mean + only.lift * x);
  const auto& [weight, member, law] = sources_[block][k];
  return posterior_->blocks[block].members[member].plant(law.mean + law.factor * z);
}

Matrix WhitenedPosterior::points(Index count, std::uint64_t seed,
                                 std::vector<compiler::Plant>* plants) const {
  Matrix result = solver::Sobol(dimension(), seed).normals(0, count);
  for (std::size_t b = 0; b < blocks_.size(); ++b) {
    const Block& block = blocks_[b];
    Index widest = 1;
    for (const Component& own : block.components) widest = std::max(widest, own.law.factor.cols());
    const Matrix normals = solver::Sobol(widest, solver::subseed(seed, b)).normals(0, count);
    for (Index n = 0; n < count; ++n) {
      const Index k = n % std::ssize(block.components);
      const auto& [mean, factor] = block.components[k].law;
      const Vector z = normals.col(n).head(factor.cols());
      auto x = result.col(n).segment(block.first, block.size);
      if (is_sample()) x = mean + factor * z;
      if (plants == nullptr) continue;
      const compiler::Plant part = plant(b, x, k, z);
      if (b == 0) plants->push_back({part.inputs});
      const Index before = (*plants)[n].offset.size();
      compiler::Plant wider{part.inputs, Vector::Zero(before + part.offset.size())};
      wider.add((*plants)[n]);
      wider.add(part, 1, before);
      (*plants)[n] = std::move(wider);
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
  const std::vector<Share>& members = members_[block];
  const solver::AffineMap first = faded(*members.front().model, layout, fade_);
  // The weights sum to 1 and the shares to 0, so any one response may be subtracted from all.
  const Vector origin = first(members.front().mean);
  if (members.size() == 1) return {first.linear * members.front().lift, origin};
  Rows linear = Rows::Zero(origin.size(), blocks_[block].size);
  Vector shift = origin;
  for (const Share& member : members) {
    const solver::AffineMap map = faded(*member.model, layout, fade_);
    const Rows lift = member.lift;
    const Vector difference = map(member.mean) - origin;
    shift += member.weight * difference;
    for (Index row = 0; row < linear.rows(); ++row) {
      // A parameter of a sampled plant moves one path, for a while.
      for (Index k = 0; k < lift.rows(); ++k) {
        if (map.linear(row, k) != 0) linear.row(row) += map.linear(row, k) * lift.row(k);
      }
      if (difference[row] != 0) linear.row(row) += difference[row] * member.share.transpose();
    }
  }
  return {linear, shift};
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
