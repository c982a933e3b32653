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

  /// For the first `count` rows of a span, less `shift`. The pointers are to row 0 of all spans.
  void whiten(const double* series, double shift, const Span& span, Index count,
              float* errors) const;
  /// The same for every row.
  void whiten(const double* series, double shift, float* errors) const;

  /// About the same noise from one measurement to the next, and the variance of that colour's white
  /// part, where the innovations have 1.
  [[nodiscard]] std::pair<Colour, double> colour() const;
  /// Of the noise's covariance.
  [[nodiscard]] double log_determinant() const { return log_determinant_; }
  /// The rows after which it has forgotten a value.
  [[nodiscard]] Index memory() const;
  /// About the variance that it gives white noise of variance 1.
  [[nodiscard]] double white_gain() const;
  /// Its squared gain at this angle, once it has settled.
  [[nodiscard]] double power(double angle) const;

 private:
  static constexpr Index page_rows = 512;
  using Page = Eigen::Matrix<float, page_rows, 3>;
  struct Drift {
    /// Its pole, and the variance of the white noise beside it.
    double persistence = 0;
    double white = 1;
    /// The three LevelGains, and each page of rows' place among them. Settled pages share one.
    std::vector<Page> gains;
    std::vector<std::size_t> pages;

    /// The variance that drives it, and makes that of the innovations settle at 1.
    [[nodiscard]] double push() const {
      return (1 - white * persistence * persistence) * (1 - white);
    }
    /// The pole of its settled filter.
    [[nodiscard]] double pole() const { return persistence * white; }
  };
  void add_drift(Drift drift);
  void add_autoregression(const Vector& partials);

  const Observations* seen_;
  Vector ar_;
  /// Row m weighs a value and the m before it, where no more are known.
  Eigen::MatrixXf short_errors_;
  /// The rows that have fewer before them than the autoregression reads, and how many; -1 if
  /// unused.
  std::vector<std::pair<Index, Index>> short_rows_;
  std::vector<Drift> drifts_;
  double log_determinant_ = 0;
};

}  // namespace ltlpc::runtime::learned
