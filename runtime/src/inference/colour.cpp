#include "inference/colour.hpp"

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

}  // namespace

Vector ar_weights(const Vector& partial) {
  Vector ar;
  for (const double k : partial) ar = extended(ar, k);
  return ar;
}

Vector autocovariances(const Vector& ar) {
  const Index order = ar.size();
  Vector partial(order);
  Vector shorter = ar;
  for (Index m = order; m-- > 0;) {
    const double k = partial[m] = std::clamp(shorter[m], -strongest, strongest);
    shorter = ((shorter.head(m) + k * shorter.head(m).reverse()) / (1 - k * k)).eval();
  }
  Vector covariances(order + 1);
  covariances[0] = 1 / (1 - partial.array().square()).prod();
  for (Index m = 1; m <= order; ++m) {
    shorter = extended(shorter, partial[m - 1]);
    covariances[m] = shorter.dot(covariances.head(m).reverse());
  }
  return covariances;
}

Colour estimate_colour(Vector series, double floor) {
  // forward[t] and backward[t] are the errors of predicting sample t + order from the samples
  // between, and sample t from them. A hole spreads to every error that needs it.
  Vector backward = series;
  Vector& forward = series;
  Vector partial(highest_order);
  Colour best;
  double score = 0;
  double best_score = 0;
  double log_prior = 0;
  for (Index order = 1; order <= highest_order; ++order) {
    const Index length = series.size() - order;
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
    // Schwarz's criterion.
    log_prior -= std::log(count) / 2;
    score -= count / 2 * std::log1p(-k * k);
    if (score + log_prior > best_score) {
      best_score = score + log_prior;
      best = {partial.head(order), log_prior};
    }
  }
  return best;
}

}  // namespace ltlpc::runtime
