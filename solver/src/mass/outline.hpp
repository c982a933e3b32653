#pragma once

#include "ltlpc/solver/polygon.hpp"
#include "mass/body.hpp"

namespace ltlpc::solver {

/// The mass beyond this many deviations underflows.
inline constexpr double edge_of_plane = 40;

/// A planar body, as far as the edge of the plane. Empty if it has no area.
[[nodiscard]] Polygon outline(const Body& body);

}  // namespace ltlpc::solver
