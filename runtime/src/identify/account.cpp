#include "identify/account.hpp"

#include <algorithm>
#include <cmath>

namespace ltlpc::runtime {

Vector Account::residuals(const Stretch& stretch) const {
  Vector series(stretch.to - stretch.from);
  run(stretch, false, [&](const Block& block) {
    series.segment(block.time - stretch.from, block.residuals.size()) = block.residuals;
  });
  return series;
}

NoiseModel Account::noise() const {
  const auto [ar, factor] = as_autoregression(colour);
  const Index spacing = data->spacing[output];
  if (spacing == 1 || ar.size() == 0) return {ar, factor * variance};
  // Nothing shows the noise between sparse measurements; take the simplest that agrees with them.
  const Vector covariances = Colour::of_ar(ar).autocovariances();
  const double first =
      std::pow(std::max(0.0, covariances[1] / covariances[0]), 1 / static_cast<double>(spacing));
  return {Vector::Constant(1, first), factor * variance * covariances[0] * (1 - first * first)};
}

}  // namespace ltlpc::runtime
