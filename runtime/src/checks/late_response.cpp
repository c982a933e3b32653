#include <algorithm>
#include <cmath>
#include <numbers>

#include "checks/checks.hpp"
#include "inference/kernels.hpp"
#include "inference/whitener.hpp"

namespace ltlpc::runtime {
namespace {

/// Earlier lags are left to the regression of the residuals.
constexpr Index first_lag = 30;
constexpr Index last_lag = 2000;
constexpr std::array<Index, 4> windows{1, 4, 16, 64};

/// The prediction errors of a series, in their own rows; 0 where it is NaN.
Vector whitened(const Vector& series, const Colour& colour, Index spacing) {
  Whitener whitener(colour, padded(1), spacing);
  Rows rows = Rows::Zero(Regressors::block_rows, padded(1));
  Vector result = Vector::Zero(series.size());
  for (Index time = 0; time < series.size(); time += rows.rows()) {
    const Index count = std::min(rows.rows(), series.size() - time);
    rows.col(0).head(count) = series.segment(time, count);
    whitener.run(rows, count, 0);
    for (Index t = time, kept = 0; t < time + count; ++t) {
      if (!std::isnan(series[t])) result[t] = rows(kept++, 0);
    }
  }
  return result;
}

/// Sums over the rows, for each lag of one whitened input.
struct Correlation {
  explicit Correlation(Index lags)
      : products(Vector::Zero(lags)), powers(Matrix::Zero(lags, windows.size())) {}

  void add(const Vector& input, const Vector& errors) {
    const Index rows = input.size();
    // In pieces that stay in the cache.
    for (Index t = 0; t < rows; t += 2048) {
      for (Index lag = first_lag; lag < std::min(products.size(), rows - t); ++lag) {
        const Index count = std::min<Index>(2048, rows - t - lag);
        products[lag] += input.segment(t, count).dot(errors.segment(t + lag, count));
      }
    }
    for (Index w = 0; w < powers.cols(); ++w) {
      double sum = 0;
      double power = 0;
      for (Index t = 0; t < rows; ++t) {
        sum += input[t] - (t >= windows[w] ? input[t - windows[w]] : 0);
        power += sum * sum;
        if (rows - 1 - t < powers.rows()) powers(rows - 1 - t, w) += power;
      }
    }
  }

  /// With the whitened residuals.
  Vector products;
  /// The squares of its sums over each window that starts at the lag.
  Matrix powers;
};

/// The window that explains most, if chance would not give as much in any of `searches` searches.
std::optional<LateResponse> strongest(const Correlation& sums, double variance, double measured,
                                      double searches) {
  LateResponse best;
  double most = 0;
  double tests = 0;
  for (Index w = 0; w < sums.powers.cols(); ++w) {
    const Index width = windows[w];
    for (Index lag = first_lag; lag + width <= sums.products.size(); lag += (width + 3) / 4) {
      const double product = sums.products.segment(lag, width).sum();
      const double power = measured * sums.powers(lag, w);
      ++tests;
      if (!(power > 0) || product * product <= most * power) continue;
      most = product * product / power;
      best = {.lag = lag, .gain = static_cast<double>(width) * product / power};
    }
  }
  const double chance = std::erfc(std::sqrt(most / variance) / std::numbers::sqrt2);
  if (most == 0 || searches * tests * chance >= significance) return std::nullopt;
  return best;
}

}  // namespace

std::vector<LateResponse> late_responses(const Task& task, const Explorer& explorer,
                                         std::span<const Vector> residuals) {
  const Dataset& data = task.data;
  const auto count = static_cast<double>(data.outputs[task.output].count);
  std::vector<Vector> errors;
  double squares = 0;
  for (const Vector& series : residuals) {
    errors.push_back(whitened(series, explorer.colour(), data.spacing[task.output]));
    squares += errors.back().squaredNorm();
  }
  const double variance =
      std::max(squares / count, 10 * explorer.regression(explorer.best())->least_variance());
  std::vector<LateResponse> found;
  for (Index i = 0; i < std::ssize(data.inputs); ++i) {
    Correlation sums(std::min(last_lag, 2 * data.longest_segment / 3));
    for (std::size_t s = 0; s < errors.size(); ++s) {
      Vector values(errors[s].size());
      read_input(data, data.segments[s], i, data.segments[s].first, data.inputs[i].mean, values);
      sums.add(whitened(values, explorer.colour(), 1), errors[s]);
    }
    const double measured = count / static_cast<double>(data.inputs[i].count);
    if (auto late = strongest(sums, variance, measured, static_cast<double>(data.inputs.size()))) {
      late->input = i;
      found.push_back(*late);
    }
  }
  return found;
}

}  // namespace ltlpc::runtime
