#pragma once

#include "identify/account.hpp"

namespace ltlpc::runtime {

/// Sums over residuals that are not whitened.
struct ResidualSums {
  double count = 0;
  double total = 0;
  double squares = 0;
  /// The same for the measurements in those rows, about their mean in all rows.
  double measured = 0;
  double measured_squares = 0;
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
  /// A gain and a delay of their own for each record, or for each quarter of the one.
  Share parts;
  ResidualSums sums;
  /// The deviations of the residuals and of the measurements.
  double deviation = 0;
  double output_deviation = 0;

  [[nodiscard]] double fit() const {
    return deviation < output_deviation ? 1 - deviation / output_deviation : 0;
  }
};

/// Eliminates columns first..end-1 of a Gram matrix whose last row is the regressand's, and takes
/// their rank from `freedom`.
Residuals::Share take_share(Rows& gram, Index first, Index end, double& freedom);

/// Regresses the residuals on all that a right model would have left no trace of. An input that is
/// `controlled` may answer the residual in its own row, so only its past counts.
[[nodiscard]] Residuals examine_residuals(const Account& account,
                                          const std::vector<bool>& controlled,
                                          const solver::Execution& execution);

}  // namespace ltlpc::runtime
