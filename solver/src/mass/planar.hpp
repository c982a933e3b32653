#pragma once

#include "ltlpc/solver/mass.hpp"
#include "mass/body.hpp"

namespace ltlpc::solver {

/// The standard normal mass of a body with at most two dimensions, to rounding in either tail.
[[nodiscard]] Mass planar_mass(const Body& body);

}  // namespace ltlpc::solver
