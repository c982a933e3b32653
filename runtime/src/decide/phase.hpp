#pragma once

#include <cmath>
#include <complex>
#include <numbers>

#include "ltlpc/solver/linear.hpp"

namespace ltlpc::runtime {

/// A frequency response's phases, each within half a turn of the one before, and the first of
/// `start`.
[[nodiscard]] inline Vector unwrapped_degrees(const Eigen::VectorXcd& response, double start) {
  Vector phases(response.size());
  for (Index k = 0; k < response.size(); ++k)
    phases[k] = start +=
        std::remainder(std::arg(response[k]) * 180 / std::numbers::pi - start, 360);
  return phases;
}

}  // namespace ltlpc::runtime
