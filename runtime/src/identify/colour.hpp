#pragma once

#include <vector>

#include "ltlpc/solver/linear.hpp"

namespace ltlpc::runtime {

/// Noise e for which e(t) - Σ_k ar[k-1]·e(t-k) is white noise of variance 1, plus a slow drift.
struct Colour {
  /// The partial correlations of `ar`. Any inside (-1, 1) give stationary noise.
  Vector partial;
  /// drift(t) = persistence·drift(t-1) + white noise of deviation `wander`.
  double wander = 0;
  double persistence = 0;
  /// The logarithm of its prior weight, which falls with each number that it needs.
  double log_prior = 0;

  [[nodiscard]] Vector ar() const;
  [[nodiscard]] bool is_white() const { return partial.size() == 0 && wander == 0; }
  /// The covariances at lags 0 to partial.size() of the noise without its drift.
  [[nodiscard]] Vector autocovariances() const;
  /// The colour with these weights and no drift.
  [[nodiscard]] static Colour of_ar(Vector ar);
};

/// The Kalman filter that tells a colour's drift from its white noise.
class DriftFilter {
 public:
  struct Step {
    /// The next drift estimate is persistence·(estimate + gain·error).
    double gain;
    /// Of the error with which the estimate predicts the sample.
    double variance;
  };
  explicit DriftFilter(const Colour& colour);
  Step next();

 private:
  double push_;
  double memory_;
  double doubt_;
};

/// The drifts that a series of this length can tell from none, as values of `wander`, rising.
[[nodiscard]] std::vector<double> wanders(Index length);

/// The same colour with another drift, fit for series of this length; 0 for none.
[[nodiscard]] Colour with_wander(Colour colour, double wander, Index length);

struct Autoregression {
  Colour colour;
  /// Of its innovations.
  double variance = 0;
  /// The log likelihood, plus the log prior.
  double score = 0;
};

/// Burg's method up to order 10, with the order chosen by Schwarz's criterion. NaN marks a hole.
/// White noise of variance `floor` is taken to lie on top, so that rounding has no colour.
[[nodiscard]] Autoregression autoregression(Vector series, double floor);

/// The colour that a series supports, from its autoregression under each drift.
[[nodiscard]] Colour estimate_colour(const Vector& series, double floor, Index length);

/// A plain autoregression with nearly the same spectrum, and the variance of its innovations.
[[nodiscard]] std::pair<Vector, double> as_autoregression(const Colour& colour);

}  // namespace ltlpc::runtime
