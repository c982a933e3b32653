#pragma once

#include <array>
#include <span>

#include "ltlpc/solver/linear.hpp"

namespace ltlpc::solver {

/// The chance that a standard normal number exceeds x. It keeps its digits far out.
[[nodiscard]] double normal_tail(double x);

/// A sampled value, and its standard error.
struct Estimate {
  double value = 0;
  double error = 0;
};

/// The mean of two or more independent replicates, with the error that their scatter shows. This is
/// the error bar of quasi-Monte Carlo, where each replicate is one scramble of the points.
[[nodiscard]] Estimate replicate_mean(const Eigen::Ref<const Vector>& replicates);

/// The 5%, 50% and 95% quantiles of a sample, as order statistics that leave out equally many on
/// each side. All are NaN if the sample is empty or holds a NaN.
[[nodiscard]] std::array<double, 3> sample_quantiles(Vector sample);
/// Those of each row, in three columns.
[[nodiscard]] Rows row_quantiles(const Matrix& samples);

/// The index that a uniform number in (0, 1) picks, given the running sums of some weights.
[[nodiscard]] std::size_t pick(std::span<const double> cumulative, double uniform);

}  // namespace ltlpc::solver
