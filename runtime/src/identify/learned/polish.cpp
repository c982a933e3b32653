#include "identify/learned/polish.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "identify/kernels.hpp"
#include "identify/learned/revise.hpp"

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
/// The longest records begin from a pilot's guess, and get few rounds.
constexpr Index rows_in_rounds = 2'000'000;
constexpr int fewest_rounds = 3;

/// One number of one effect's shape.
struct Coordinate {
  std::size_t effect;
  std::size_t axis;
  Axis law;
  /// Whether its derivative may leave out how the noise changes what is known of the weights.
  bool rough = false;
};

/// Whether an effect may have to make room for another.
bool is_close(const Effect& effect, const Effect& focus) {
  constexpr double near_in_time = 0.05;
  if (!has_weights(effect.kind)) return effect.kind != Kind::partial || !has_weights(focus.kind);
  if (effect.kind == Kind::load && focus.kind == Kind::load) {
    return std::abs(effect.shape[2] - focus.shape[2]) < near_in_time;
  }
  return has_weights(focus.kind) && is_driven(effect.kind) == is_driven(focus.kind) &&
         effect.input == focus.input;
}

std::vector<Coordinate> coordinates(const Fit& fit, const Effect* focus) {
  std::vector<Coordinate> result;
  const Hypothesis& hypothesis = fit.hypothesis();
  const bool all = focus == nullptr || hypothesis.size() <= short_hypothesis;
  // Where there are many effects, the drifts only follow them.
  const bool follows = focus == nullptr ? hypothesis.size() > 2 * short_hypothesis
                                        : !all && has_weights(focus->kind);
  for (std::size_t e = 0; e < hypothesis.size(); ++e) {
    const Effect& effect = hypothesis[e];
    if (!all && !is_close(effect, *focus)) continue;
    const bool rough = effect.kind == Kind::partial || (effect.kind <= Kind::smooth && follows);
    const auto axes = fit.seen().prior.axes(effect.kind);
    for (std::size_t k = 0; k < axes.size(); ++k) result.push_back({e, k, axes[k], rough});
    // A faint size would keep a strong branch from being found.
    if (effect.kind == Kind::size) result.end()[-2].law.low = axes[0].usual_low;
  }
  return result;
}

/// The log evidence, plus the part of the log prior that is smooth.
double height(const Fit& fit, std::span<const Coordinate> free) {
  double sum = fit.log_evidence();
  for (const auto& [effect, axis, law, rough] : free)
    sum -= law.fall * fit.hypothesis()[effect].shape[axis];
  return sum;
}

/// What a fit leaves of the measurements. Other noise whitens this one column, and not all.
class Remainder {
 public:
  explicit Remainder(const Fit& fit) : fit_(fit), raw_(Columns::Zero(fit.seen().rows(), 2)) {
    raw_.col(0) = fit.seen().values - explained(fit);
    errors_ = fit.filter().whitened(raw_).col(0);
  }

  /// What the log likelihood gains under other noise. Writes how the innovations change.
  double gain(const NoiseFilter& filter, Eigen::Ref<Eigen::VectorXf> change) const {
    const Observations& seen = fit_.seen();
    change = filter.whitened(raw_).col(0) - errors_;
    const double squares = change.cwiseProduct(2 * errors_ + change).cast<double>().sum() +
                           static_cast<double>(seen.count) * seen.least_variance *
                               (filter.white_gain() - fit_.filter().white_gain());
    return (fit_.filter().log_determinant() - filter.log_determinant() -
            squares / fit_.variance()) /
           2;
  }

 private:
  const Fit& fit_;
  Columns raw_;
  Eigen::VectorXf errors_;
};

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
  Slope slope{Vector(size), Matrix::Zero(even, even), Vector(size)};
  Vector steps(size);
  std::optional<Remainder> residuals;
  for (Index k = 0; k < size; ++k) {
    const auto& [effect, axis, law, rough] = free[k];
    Hypothesis moved = fit.hypothesis();
    slope.resolution[k] = fit.seen().prior.resolution(moved[effect], axis);
    double& value = moved[effect].shape[axis];
    steps[k] = nudge * slope.resolution[k];
    value += steps[k];
    if (fit.seen().prior.clamped(moved[effect]).shape[axis] < value) {
      steps[k] = -steps[k];
      value += 2 * steps[k];
    }
    if (rough) {
      if (!residuals) residuals.emplace(fit);
      slope.gradient[k] = residuals->gain({fit.seen(), moved}, changes.col(k)) / steps[k];
      changes.col(k) /= static_cast<float>(steps[k]);
      continue;
    }
    const Fit other = fit.changed(std::move(moved));
    if (other.log_evidence() > -never && axis < fit.hypothesis()[effect].size_axis()) {
      changes.col(k) = (other.innovations() - errors) / static_cast<float>(steps[k]);
    }
    slope.gradient[k] = (height(other, free) - height(fit, free)) / steps[k];
  }
  std::vector<Product> products;
  for (Index i = 0; i < even; i += 2) {
    for (Index j = i; j < even; j += 2) {
      products.push_back(
          {&changes(0, i), &changes(0, j), errors.size(), &slope.precision(i, j), 1, even});
    }
  }
  add_products(products, errors.size());
  slope.precision.conservativeResize(size, size);
  slope.precision = Matrix(slope.precision.selfadjointView<Eigen::Upper>()) / fit.variance();
  slope.gradient += slope.precision.diagonal().cwiseProduct(steps) / 2;
  slope.gradient = slope.gradient.array().isFinite().select(slope.gradient, 0);
  for (Index k = 0; k < size; ++k) {
    // That of a normal law as high as the prior. A size is known as a variance from few values is,
    // and that of the starts from one for each span.
    const auto& [effect, axis, law, rough] = free[k];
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
  rounds = std::min(rounds,
                    std::max(fewest_rounds, static_cast<int>(rows_in_rounds / fit.seen().rows())));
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
