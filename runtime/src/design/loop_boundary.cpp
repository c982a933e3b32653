#include "design/loop_boundary.hpp"

#include <algorithm>
#include <cmath>

#include "decide/loop/drawn_loop.hpp"
#include "decide/loop/sensor_noise.hpp"
#include "design/forecast.hpp"
#include "identify/information/cholesky.hpp"
#include "ltlpc/runtime/free_signals.hpp"

namespace ltlpc::runtime {
namespace {

/// The loops for a fit, and as few as will do once they have taken so many steps.
constexpr Index fitted_loops = 256;
constexpr Index fewest_fitted = 64;
constexpr std::uint64_t fitting_work = 1'000'000'000;
constexpr Index longest_loop_response = 1 << 14;

/// One loop a row. A column is a conjunct's slack, or the verdict as ±1 if there is no margin.
Matrix slacks_of(const compiler::Specification& spec, const compiler::Property& property,
                 const Identified& posterior, std::span<const compiler::Plant> plants,
                 std::uint64_t seed) {
  compiler::LoopDecider decider(spec, property, {1e-3, longest_loop_response, fitting_work / 256});
  const SensorNoise noise(spec, property, posterior);
  const bool has_margin = property.is_convex() && !decider.nodes().empty();
  Matrix slacks(plants.size(), has_margin ? decider.nodes().size() : 1);
  Index count = 0;
  for (std::uint64_t work = 0;
       count < slacks.rows() && (count < fewest_fitted || work < fitting_work); ++count) {
    const compiler::LoopOutcome outcome =
        decider({spec, spec.loop->controller, plants[count]}, noise(seed + count));
    work += outcome.work;
    if (has_margin) slacks.row(count) = outcome.low;
    if (!has_margin) slacks(count, 0) = outcome.verdict == compiler::Verdict::holds ? 1 : -1;
  }
  return slacks.topRows(count);
}

/// An unstable loop has no slack, and one that nearly is would take the fit for itself.
Vector clipped(const Vector& slacks) {
  const Vector ranked = slacks.array().isNaN().select(-HUGE_VAL, slacks);
  const Index finite = (ranked.array() > -HUGE_VAL).count();
  if (finite == 0) return Vector::Zero(slacks.size());
  const double top = std::min(ranked_value(ranked, finite / 20), 1e100);
  const double bottom = std::min(ranked_value(ranked, finite - 1 - finite / 20), top);
  const double lost = std::min(2 * bottom - top, -std::abs(top));
  return (ranked.array() > -HUGE_VAL).select(ranked.cwiseMax(bottom).cwiseMin(top), lost);
}

}  // namespace

LoopBoundary loop_boundary(const compiler::Specification& spec, const compiler::Property& property,
                           const WhitenedPosterior& whitened, std::uint64_t seed) {
  const Index size = whitened.dimension();
  std::vector<compiler::Plant> plants;
  const Matrix drawn = whitened.points(std::max(fitted_loops, 4 * size), seed, &plants);
  const Matrix slacks = slacks_of(spec, property, whitened.posterior(), plants, seed);
  const Index count = slacks.rows();
  const Vector middle = drawn.leftCols(count).rowwise().mean();
  const Matrix points = drawn.leftCols(count).colwise() - middle;
  const Matrix root = Cholesky(points * points.transpose()).inverse();

  LoopBoundary boundary{Rows::Zero(slacks.cols(), size), Vector::Constant(slacks.cols(), -1e3)};
  double nearest = -HUGE_VAL;
  for (Index k = 0; k < slacks.cols(); ++k) {
    const Vector slack = clipped(slacks.col(k));
    const Vector change = slack.array() - slack.mean();
    if (!(change.norm() > 1e-9 * slack.norm())) continue;
    const Vector slope = root * (root.transpose() * (points * change));
    const Vector fitted = points.transpose() * slope;
    // As many loops lie outside as fail.
    const Index inside = (slacks.col(k).array() >= 0).count();
    const double edge = inside % count != 0 ? ranked_value(fitted, inside) : -slack.mean();
    boundary.slopes.row(k) = -slope.normalized();
    boundary.constants[k] = (edge + slope.dot(middle)) / std::max(slope.norm(), 1e-300);
    if (boundary.constants[k] <= nearest) continue;
    nearest = boundary.constants[k];
    const double left = (change - fitted).squaredNorm() / change.squaredNorm();
    boundary.explained = std::max(
        0.0, 1 - left * static_cast<double>(count) / std::max<double>(count - size - 1, 1e-9));
  }
  return boundary;
}

Feed probable_feed(const compiler::Specification& spec, const Identified& plant,
                   std::uint64_t seed) {
  Feed feed{.disturbances = expected_disturbances(spec, *plant.records)};
  if (!compiler::is_rewired(spec)) return feed;
  const compiler::Loop& loop = *spec.loop;
  const Index free = std::ssize(loop.entries);
  const Index outputs = std::ssize(spec.outputs);
  feed.rest = spec.rest();
  feed.kernel.setZero(free, feed.rest.size());
  for (Index f = 0; f < free; ++f) {
    if (loop.entries[f].kind == compiler::Loop::Entry::Kind::input)
      feed.kernel(f, loop.entries[f].signal) = 1;
  }
  for (Index k = 0; k < fitted_loops && loop.is_closed(); ++k) {
    const compiler::ClosedLoop closed(spec, loop.controller,
                                      numbered_plant(plant, k, seed).plant(0));
    if (!closed.stability().stable) continue;
    feed.rest(loop.controlled) = closed.rest().tail(loop.signals - outputs);
    for (Index f = 0; f < free; ++f) {
      Rows pulse = Rows::Zero(2, free);
      pulse(0, f) = 1;
      const Rows swings =
          closed.follow({pulse}, {longest_loop_response, 0, Vector::Constant(loop.signals, 1e-5)})
              .swings;
      feed.kernel.conservativeResizeLike(
          Matrix::Zero(std::max(feed.kernel.rows(), free * swings.rows()), feed.rest.size()));
      feed.kernel(Eigen::seqN(f, swings.rows(), free), loop.controlled) =
          swings.rightCols(loop.signals - outputs);
    }
    break;
  }
  return feed;
}

}  // namespace ltlpc::runtime
