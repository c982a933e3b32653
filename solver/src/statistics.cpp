#include "ltlpc/solver/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace ltlpc::solver {

double normal_tail(double x) { return std::erfc(x / std::numbers::sqrt2) / 2; }

Estimate replicate_mean(const Eigen::Ref<const Vector>& replicates) {
  const auto count = static_cast<double>(replicates.size());
  const double mean = replicates.mean();
  return {mean, std::sqrt((replicates.array() - mean).square().sum() / (count * (count - 1)))};
}

std::array<double, 3> sample_quantiles(Vector sample) {
  const Index count = sample.size();
  if (count == 0 || sample.hasNaN()) return {NAN, NAN, NAN};
  std::sort(sample.data(), sample.data() + count);
  return {sample[count / 20], sample[count / 2], sample[count - 1 - count / 20]};
}

Rows row_quantiles(const Matrix& samples) {
  Rows bands(samples.rows(), 3);
  for (Index k = 0; k < bands.rows(); ++k)
    std::ranges::copy(sample_quantiles(samples.row(k)), bands.row(k).data());
  return bands;
}

std::size_t pick(std::span<const double> cumulative, double uniform) {
  return std::upper_bound(cumulative.begin(), cumulative.end() - 1, uniform * cumulative.back()) -
         cumulative.begin();
}

}  // namespace ltlpc::solver
