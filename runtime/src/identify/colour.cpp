#include "identify/colour.hpp"

#include <algorithm>
#include <cmath>

namespace ltlpc::runtime {
namespace {

constexpr Index highest_order = 10;
constexpr double strongest = 1 - 1e-6;

/// One step of Levinson's recursion: the predictor of one order more.
Vector extended(const Vector& ar, double partial) {
  Vector longer(ar.size() + 1);
  longer << ar - partial * ar.reverse(), partial;
  return longer;
}

Autoregression under_drift(Vector series, double floor, double wander, Index length) {
  const Colour drift = with_wander({}, wander, length);
  DriftFilter filter(drift);
  double level = 0;
  double log_determinant = 0;
  for (double& sample : series) {
    if (std::isnan(sample)) continue;
    const auto [gain, variance] = filter.next();
    const double error = sample - level;
    level = drift.persistence * (level + gain * error);
    sample = error / std::sqrt(variance);
    log_determinant += std::log(variance);
  }
  const Autoregression rest = autoregression(std::move(series), floor);
  return {with_wander(rest.colour, wander, length), rest.variance,
          rest.score + drift.log_prior - log_determinant / 2};
}

}  // namespace

Vector Colour::ar() const {
  Vector weights;
  for (const double k : partial) weights = extended(weights, k);
  return weights;
}

Colour Colour::of_ar(Vector ar) {
  Vector partial(ar.size());
  for (Index m = ar.size(); m-- > 0;) {
    const double k = partial[m] = std::clamp(ar[m], -strongest, strongest);
    ar = ((ar.head(m) + k * ar.head(m).reverse()) / (1 - k * k)).eval();
  }
  return {partial};
}

Vector Colour::autocovariances() const {
  Vector covariances(partial.size() + 1);
  covariances[0] = 1 / (1 - partial.array().square()).prod();
  Vector weights;
  for (Index m = 1; m <= partial.size(); ++m) {
    weights = extended(weights, partial[m - 1]);
    covariances[m] = weights.dot(covariances.head(m).reverse());
  }
  return covariances;
}

DriftFilter::DriftFilter(const Colour& colour)
    : push_(colour.wander * colour.wander),
      memory_(colour.persistence * colour.persistence),
      doubt_(push_ / (1 - memory_)) {}

DriftFilter::Step DriftFilter::next() {
  const Step step{doubt_ / (1 + doubt_), 1 + doubt_};
  doubt_ = memory_ * step.gain + push_;
  return step;
}

std::vector<double> wanders(Index length) {
  std::vector<double> values;
  for (int k = 0; k < 12 && std::pow(2.0, k) * 4 < static_cast<double>(length); ++k) {
    values.insert(values.begin(), std::pow(0.5, k));
  }
  return values;
}

Colour with_wander(Colour colour, double wander, Index length) {
  // A drift is as likely as none, and its sizes share that weight.
  const double log_share = -std::log(static_cast<double>(wanders(length).size()) + 1);
  colour.log_prior += (wander > 0 ? log_share : 0) - (colour.wander > 0 ? log_share : 0);
  colour.wander = wander;
  colour.persistence = 1 - 1 / static_cast<double>(length);
  return colour;
}

Autoregression autoregression(Vector forward, double floor) {
  const auto samples = static_cast<double>(forward.size() - forward.array().isNaN().count());
  double variance = forward.array().isNaN().select(0, forward).squaredNorm() / samples;
  double score = -samples / 2 * std::log(variance + floor);
  Autoregression best{{}, variance, score};
  // forward[t] and backward[t] are the errors of predicting sample t + order from the samples
  // between, and sample t from them. A hole spreads to every error that needs it.
  Vector backward = forward;
  Vector partial(highest_order);
  double log_prior = 0;
  for (Index order = 1; order <= highest_order; ++order) {
    const Index length = forward.size() - order;
    double cross = 0;
    double power = 0;
    double count = 0;
    for (Index t = 0; t < length; ++t) {
      const double product = forward[t + 1] * backward[t];
      if (std::isnan(product)) continue;
      cross += 2 * product;
      power += forward[t + 1] * forward[t + 1] + backward[t] * backward[t] + 2 * floor;
      ++count;
    }
    if (count < 5.0 * static_cast<double>(order) || power <= 0) break;
    const double k = partial[order - 1] = std::clamp(cross / power, -strongest, strongest);
    for (Index t = 0; t < length; ++t) {
      forward[t] = forward[t + 1] - k * backward[t];
      backward[t] -= k * forward[t + 1];
    }
    variance *= 1 - k * k;
    log_prior -= std::log(count) / 2;
    score -= count / 2 * std::log1p(-k * k);
    if (score + log_prior > best.score) {
      best = {
          {.partial = partial.head(order), .log_prior = log_prior}, variance, score + log_prior};
    }
  }
  return best;
}

Colour estimate_colour(const Vector& series, double floor, Index length) {
  Autoregression best = autoregression(series, floor);
  for (const double wander : wanders(length)) {
    Autoregression drifting = under_drift(series, floor, wander, length);
    if (drifting.score > best.score) best = std::move(drifting);
  }
  return best.colour;
}

std::pair<Vector, double> as_autoregression(const Colour& colour) {
  const Vector own = colour.ar();
  if (colour.wander == 0) return {own, 1};
  // Levinson's recursion on white noise plus drift, then the product of the two polynomials.
  constexpr Index order = 20;
  const double power = std::pow(colour.wander, 2) / (1 - std::pow(colour.persistence, 2));
  const Vector covariances =
      power * (Vector::LinSpaced(order, 1, order) * std::log(colour.persistence)).array().exp();
  double variance = 1 + power;
  Vector drift;
  for (Index m = 0; m < order; ++m) {
    const double k = (covariances[m] - drift.dot(covariances.head(m).reverse())) / variance;
    drift = extended(drift, k);
    variance *= 1 - k * k;
  }
  Vector ar = Vector::Zero(order + own.size());
  ar.head(order) = drift;
  for (Index k = 0; k < own.size(); ++k) {
    ar[k] += own[k];
    ar.segment(k + 1, order) -= own[k] * drift;
  }
  return {ar, variance};
}

}  // namespace ltlpc::runtime
