#pragma once

#include "identify/explorer.hpp"

namespace ltlpc::runtime {

/// Sums over residuals that are not whitened.
struct ResidualSums {
  double total = 0;
  double squares = 0;
  /// Of neighbours, and how many there are.
  double products = 0;
  double pairs = 0;
  /// The residual of greatest size, and where it is.
  double largest = 0;
  std::size_t segment = 0;
  Index row = 0;

  void operator+=(const ResidualSums& other);
};

/// What is left of one output after its most probable plant.
struct Residuals {
  /// What some regressors explain of the whitened residuals, beyond those before them.
  struct Share {
    double before = 0;
    double after = 0;
    /// The number of those regressors, and of measurements less all regressors so far.
    double terms = 0;
    double freedom = 0;
  };
  /// The model's own regressors.
  Share own;
  /// The fitted output's square and cube, and the plant's response to each input's square.
  Share curves;
  /// A constant, and each input's lags.
  Share lags;
  ResidualSums sums;
};

/// Eliminates columns first..end-1 of a Gram matrix whose last row is the regressand's, and takes
/// their rank from `freedom`.
Residuals::Share take_share(Rows& gram, Index first, Index end, double& freedom);

/// For each segment, the residuals from its first used row on; NaN where there is no measurement.
[[nodiscard]] std::vector<Vector> residuals_by_segment(const Task& task, const Fit& fit);

/// Regresses the residuals on all that a right model would have left no trace of.
[[nodiscard]] Residuals examine_residuals(const Task& task, const Explorer& explorer);

}  // namespace ltlpc::runtime
