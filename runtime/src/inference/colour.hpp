#pragma once

#include "ltlpc/solver/linear.hpp"

/// The colour of noise e, as the weights for which e(t) - Σ_k ar[k-1]·e(t-k) is white, or as its
/// partial correlations. Any partial correlations inside (-1, 1) give stationary noise.
namespace ltlpc::runtime {

/// The weights that belong to these partial correlations.
[[nodiscard]] Vector ar_weights(const Vector& partial);

/// The covariances at lags 0 to ar.size(), for innovations of variance 1.
[[nodiscard]] Vector autocovariances(const Vector& ar);

struct Colour {
  Vector partial;
  /// The logarithm of its prior weight, which falls with the order.
  double log_prior = 0;
};

/// Burg's estimate, of the order up to 10 that the series supports. NaN marks a hole in the series.
/// White noise of variance `floor` is taken to lie on top, so that rounding error has no colour.
[[nodiscard]] Colour estimate_colour(Vector series, double floor);

}  // namespace ltlpc::runtime
