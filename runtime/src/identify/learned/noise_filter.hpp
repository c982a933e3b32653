#pragma once

#include <vector>

#include "identify/colour.hpp"
#include "identify/learned/observations.hpp"

namespace ltlpc::runtime::learned {

/// Turns a series into the scaled errors of predicting it, which are white if it is a hypothesis's
/// noise. For each drift comes the Kalman filter of white noise plus that drift, which passes over
/// unused rows, and then an autoregression, which starts afresh after them. The gains are found
/// once, and serve every column.
class NoiseFilter {
 public:
  /// The observations must outlive it.
  NoiseFilter(const Observations& seen, const Hypothesis& hypothesis);

  /// For the first `count` rows of a span, less `shift`. It spoils those rows of the series.
  void whiten(Columns& series, const Eigen::Vector2d& shift, const Span& span, Index count,
              Pair& errors) const;
  /// The same for every row.
  [[nodiscard]] Pair whitened(Columns series, const Eigen::Vector2d& shift = {0, 0}) const;

  /// About the same noise from one measurement to the next, and the variance of that colour's white
  /// part, where the innovations have 1.
  [[nodiscard]] std::pair<Colour, double> colour() const;
  /// Of the noise's covariance.
  [[nodiscard]] double log_determinant() const { return log_determinant_; }
  /// The share of the rows in which a drift has not settled. They cost about twice as much.
  [[nodiscard]] double unsettled() const;
  /// The rows after which it has forgotten a value.
  [[nodiscard]] Index memory() const;
  /// About the variance that it gives white noise of variance 1.
  [[nodiscard]] double white_gain() const;
  /// Its squared gain at this angle, once it has settled.
  [[nodiscard]] double power(double angle) const;

 private:
  /// Rows of one span, and where their gains are listed; -1 if the filter has settled.
  struct Stretch {
    Index end = 0;
    Index place = -1;
  };
  struct Drift {
    /// Its pole, and the variance of the white noise beside it.
    double persistence = 0;
    double white = 1;
    std::vector<Stretch> stretches;
    std::vector<double> gains;
    std::vector<float> scales;

    /// The variance that drives it, and makes that of the innovations settle at 1.
    [[nodiscard]] double push() const {
      return (1 - white * persistence * persistence) * (1 - white);
    }
    /// The pole of its settled filter.
    [[nodiscard]] double pole() const { return persistence * white; }
  };
  void add_drift(Drift drift);
  void add_autoregression(const Vector& partials);
  /// The rows at the start of a span that are among the short ones.
  [[nodiscard]] Index lead_in() const;

  const Observations* seen_;
  Vector ar_;
  /// Column m weighs a value and the m before it, where no more are known.
  Eigen::MatrixXf short_errors_;
  std::vector<float> weights_;
  /// The rows that begin a span or have fewer before them than the autoregression reads, by the
  /// number of values that they weigh. An unused row weighs none.
  std::vector<std::vector<Index>> short_rows_;
  std::vector<Drift> drifts_;
  double log_determinant_ = 0;
};

}  // namespace ltlpc::runtime::learned
