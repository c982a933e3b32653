#include "identify/learned/polish.hpp"

#include <algorithm>
#include <cmath>

#include "identify/kernels.hpp"
#include "identify/learned/kernels.hpp"

namespace ltlpc::runtime::learned {
namespace {

/// In units of a number's resolution: the step for a derivative, the longest step, and the
/// deviation that is assumed until one is measured.
constexpr double nudge = 3e-3;
constexpr double longest_step = 1.5;
constexpr double usual_spread = 0.05;
/// A step that gains less than this in log evidence is the last.
constexpr double small_gain = 0.2;
constexpr std::size_t short_hypothesis = 6;

/// One number of one effect's shape.
struct Coordinate {
  std::size_t effect;
  std::size_t axis;
  Axis law;
};

std::vector<Coordinate> coordinates(const Fit& fit, const Effect* focus) {
  std::vector<Coordinate> result;
  const Hypothesis& hypothesis = fit.hypothesis();
  const bool all = focus == nullptr || hypothesis.size() <= short_hypothesis;
  for (std::size_t e = 0; e < hypothesis.size(); ++e) {
    const Effect& effect = hypothesis[e];
    const bool close =
        all || !has_weights(effect.kind) ||
        (has_weights(focus->kind) && is_driven(effect.kind) == is_driven(focus->kind) &&
         effect.input == focus->input);
    const auto axes = fit.seen().prior.axes(effect.kind);
    for (std::size_t k = 0; close && k < axes.size(); ++k) result.push_back({e, k, axes[k]});
    // A faint size would keep a strong branch from being found.
    if (effect.kind == Kind::size) result.end()[-2].law.low = axes[0].usual_low;
  }
  return result;
}

/// The log evidence, plus the part of the log prior that is smooth.
double height(const Fit& fit, std::span<const Coordinate> free) {
  double sum = fit.log_evidence();
  for (const auto& [effect, axis, law] : free)
    sum -= law.fall * fit.hypothesis()[effect].shape[axis];
  return sum;
}

/// The height's gradient, and the Gauss-Newton estimate of its curvature.
struct Slope {
  Vector gradient;
  Matrix precision;
  Vector resolution;
};

Slope slope_at(const Fit& fit, std::span<const Coordinate> free) {
  const Index size = std::ssize(free);
  const Index even = size + size % 2;
  const Eigen::VectorXf errors = fit.innovations();
  Eigen::MatrixXf changes = Eigen::MatrixXf::Zero(errors.size(), even);
  Slope slope{Vector(size), Matrix(even, even), Vector(size)};
  Vector steps(size);
  for (Index k = 0; k < size; ++k) {
    const auto& [effect, axis, law] = free[k];
    Hypothesis moved = fit.hypothesis();
    slope.resolution[k] = fit.seen().prior.resolution(moved[effect], axis);
    double& value = moved[effect].shape[axis];
    steps[k] = nudge * slope.resolution[k];
    value += steps[k];
    if (fit.seen().prior.clamped(moved[effect]).shape[axis] < value) {
      steps[k] = -steps[k];
      value += 2 * steps[k];
    }
    const Fit other = fit.changed(std::move(moved));
    if (other.log_evidence() > -never && axis < fit.hypothesis()[effect].size_axis()) {
      changes.col(k) = (other.innovations() - errors) / static_cast<float>(steps[k]);
    }
    slope.gradient[k] = (height(other, free) - height(fit, free)) / steps[k];
  }
  for (Index i = 0; i < even; i += 2) {
    for (Index j = i; j < even; j += 2) {
      const Eigen::Matrix2d block =
          products(&changes(0, i), &changes(0, j), errors.size(), errors.size()) / fit.variance();
      slope.precision.block<2, 2>(i, j) = block;
      slope.precision.block<2, 2>(j, i) = block.transpose();
    }
  }
  slope.precision.conservativeResize(size, size);
  slope.gradient += slope.precision.diagonal().cwiseProduct(steps) / 2;
  slope.gradient = slope.gradient.array().isFinite().select(slope.gradient, 0);
  for (Index k = 0; k < size; ++k) {
    // That of a normal law as high as the prior. A size is known as a variance from few values is,
    // and that of the starts from one for each span.
    const auto& [effect, axis, law] = free[k];
    const Effect& own = fit.hypothesis()[effect];
    const double width = law.fall > 0 ? 1 / law.fall : law.high - law.low;
    slope.precision(k, k) += axis == own.size_axis() ? 4 : full_turn / (width * width);
    if (own.kind == Kind::size && axis == 1) {
      slope.precision(k, k) += static_cast<double>(fit.seen().spans.size() - 1);
    }
  }
  return slope;
}

/// The rows of the Cholesky factor of `matrix`, with `right` carried along as a last column.
Rows factored(const Matrix& matrix, const Vector& right) {
  const Index size = matrix.rows();
  Rows work = Rows::Zero(size + 1, padded(size + 1));
  work.topLeftCorner(size, size) = matrix;
  work.col(size).head(size) = right;
  eliminate(work, 0, size);
  return work;
}

Hypothesis stepped(const Fit& fit, std::span<const Coordinate> free, const Slope& slope,
                   double damping) {
  Hypothesis moved = fit.hypothesis();
  Matrix damped = slope.precision;
  for (Index k = 0; k < damped.rows(); ++k) {
    const double value = moved[free[k].effect].shape[free[k].axis];
    const bool stuck = slope.gradient[k] < 0 ? value <= free[k].law.low : value >= free[k].law.high;
    damped(k, k) += (stuck ? 1e15 : damping) / std::pow(slope.resolution[k], 2);
  }
  const Vector step = back_substitute(factored(damped, slope.gradient), 0, damped.rows());
  for (Index k = 0; k < step.size(); ++k) {
    double& value = moved[free[k].effect].shape[free[k].axis];
    const double most = longest_step * slope.resolution[k];
    value = std::max(value + std::clamp(step[k], -most, most), free[k].law.low);
  }
  for (Effect& effect : moved) effect = fit.seen().prior.clamped(effect);
  return moved;
}

}  // namespace

Polished polish(Fit fit, const Effect* focus, int rounds) {
  constexpr int most_tries = 7;
  const std::vector<Coordinate> free = coordinates(fit, focus);
  Slope slope;
  double damping = 0.5;
  for (int round = 0; round < rounds; ++round) {
    slope = slope_at(fit, free);
    const double before = height(fit, free);
    for (int attempt = 0; attempt < most_tries; ++attempt, damping = 8 * damping + 1) {
      Fit next = fit.changed(stepped(fit, free, slope, damping));
      if (!(height(next, free) > before)) continue;
      fit = std::move(next);
      damping /= 4;
      break;
    }
    if (!(height(fit, free) > before + small_gain)) break;
  }
  Hypothesis measured = fit.hypothesis();
  const Rows factor = factored(slope.precision, slope.gradient);
  for (Effect& effect : measured) effect.place = -1;
  for (Index k = 0; k < std::ssize(free); ++k) {
    Effect& effect = measured[free[k].effect];
    effect.spread[free[k].axis] = 1 / factor(k, k);
    if (effect.place < 0) effect.place = k;
  }
  return {fit.changed(std::move(measured)), std::move(slope.precision)};
}

Fit with_best_noise(const Fit& fit) {
  constexpr double promising = 5;
  if (fit.seen().prior.setting().white) return fit;
  const auto axes = fit.seen().prior.axes(Kind::noise);
  std::optional<Fit> best;
  for (const double slowness : {0.15, 0.4, 0.8}) {
    for (const double whiteness : {0.1, 0.4, 0.7}) {
      Hypothesis other = fit.hypothesis();
      other.front().shape = {axes[0].quantile(slowness), axes[1].quantile(whiteness)};
      Fit tried = fit.changed(std::move(other));
      if (!best || tried.log_evidence() > best->log_evidence()) best = std::move(tried);
    }
  }
  if (best->log_evidence() < fit.log_evidence() - promising) return fit;
  const Fit polished = polish(*best).fit;
  return polished.log_evidence() > fit.log_evidence() ? polished : fit;
}

double score(const Fit& fit) {
  const Prior& prior = fit.seen().prior;
  double sum = fit.log_evidence();
  for (const Effect& effect : fit.hypothesis()) {
    sum += std::log(prior.rate(effect)) + prior.log_density(effect);
    for (std::size_t k = 0; k < prior.axes(effect.kind).size(); ++k) {
      const double spread =
          effect.spread[k] > 0 ? effect.spread[k] : usual_spread * prior.resolution(effect, k);
      sum += std::log(std::sqrt(full_turn) * spread);
    }
  }
  return sum;
}

}  // namespace ltlpc::runtime::learned
