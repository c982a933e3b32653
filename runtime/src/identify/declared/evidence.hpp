#pragma once

#include <span>
#include <vector>

#include "identify/declared/regression.hpp"

/// A regression under a prior. Given the sizes of the prior and of the noise the posterior is
/// Gaussian, so where those are unsaid they form a grid that is weighed by evidence.
namespace ltlpc::runtime {

/// A point of that grid.
struct Setting {
  /// ρ and τ of the Structure's prior; τ is in units of the noise's deviation.
  double decay = 1;
  double size = 1;
  /// The noise's innovation variance is variance·freedom / χ²(freedom), or just this if that is 0.
  double variance = 0;
  double freedom = 0;
  /// The logarithm of evidence × prior weight, up to a constant that all structures share.
  double log_weight = 0;

  [[nodiscard]] Vector start_deviations(const Structure& structure) const {
    return size * structure.start_deviations(decay);
  }
};

/// The settings of the scaled prior that carry weight.
[[nodiscard]] std::vector<Setting> scaled_settings(const Regression& regression);

/// The weights in plant units under the scaled prior, at the setting's own variance.
[[nodiscard]] solver::Gaussian scaled_posterior(const Regression& regression,
                                                const Setting& setting);

/// The settings under a declared prior on the weights: evenly spaced in log variance, rising.
[[nodiscard]] std::vector<Setting> declared_settings(const Regression& regression,
                                                     const solver::Gaussian& prior);

struct Update {
  solver::Gaussian belief;
  /// Of the measurements' covariance, in units of the noise variance.
  double log_determinant = 0;
  /// The whitened sum of squares about the prior's prediction, and what the best weights leave.
  double surprise = 0;
  double least_squares = 0;
  /// The number of directions that the measurements see.
  Index rank = 0;
};

/// Bayes' rule for a Gaussian belief whose entries from `first` on are the regression's weights.
[[nodiscard]] Update condition(const Regression& regression, const Setting& setting,
                               const solver::Gaussian& belief, Index first);

[[nodiscard]] const Setting& heaviest(std::span<const Setting> settings);

/// log Σ exp(log_weight).
[[nodiscard]] double log_total(std::span<const Setting> settings);

}  // namespace ltlpc::runtime
