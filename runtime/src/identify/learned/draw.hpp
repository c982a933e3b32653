#pragma once

#include <utility>

#include "identify/learned/fit.hpp"

namespace ltlpc::runtime::learned {

/// A fit's plant in the specification's terms, and the law of its parameters. The noise level and
/// the departures from linearity are drawn; without `random` they take their likeliest values.
[[nodiscard]] std::pair<Plant, solver::Gaussian> plant_of(const Fit& fit, std::mt19937_64* random);

}  // namespace ltlpc::runtime::learned
