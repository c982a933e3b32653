#pragma once

#include "identify/colour.hpp"

namespace ltlpc::runtime {

/// How many samples of the noise lie between two measurements `rows` apart, when the noise is
/// sampled every `spacing` rows.
[[nodiscard]] constexpr Index noise_steps(Index rows, Index spacing) {
  return rows < spacing ? 1 : (rows + spacing / 2) / spacing;
}

/// Turns a regression with coloured noise into one with white noise, by
/// replacing each row with its scaled prediction error. It is a Kalman
/// filter on the last few noise samples, so first rows and missed rows are treated exactly; a
/// second filter then takes out the drift.
class Whitener {
 public:
  /// For rows of `width` numbers, a multiple of 8. The noise is sampled every `spacing` rows.
  Whitener(const Colour& colour, Index width, Index spacing = 1);

  /// Forgets the rows so far.
  void restart();

  /// Whitens the next `count` rows in place. A row with NaN in column `key` was not measured: it
  /// keeps its place in time, and is removed. Returns how many rows are left, at the top.
  Index run(Rows& rows, Index count, Index key);

  /// What the rows since the last call add to log det of the noise's covariance.
  double take_log_determinant();

 private:
  /// Moves on by one sample of the noise, which `row` measures unless it is null.
  void step(double* row);
  void run_consecutive(double* rows, Index count);
  void remove_drift(Rows& rows, Index count);

  Colour colour_;
  Vector ar_;
  Index spacing_;
  Matrix stationary_;
  /// Estimates of the last rows, oldest first, and after them room to work in.
  Rows history_;
  /// The covariance of those estimates.
  Matrix doubt_;
  Vector gain_;
  /// How many more measurements in a row it takes to leave no doubt.
  Index unsure_ = 0;
  /// Rows since the last measurement; negative before the first.
  Index idle_ = -1;
  DriftFilter drift_;
  Eigen::RowVectorXd level_;
  double log_determinant_ = 0;
};

}  // namespace ltlpc::runtime
