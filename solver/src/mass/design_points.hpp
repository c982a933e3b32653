#pragma once

#include <cstdint>
#include <vector>

#include "mass/body.hpp"

// The points of a body and of its boundary that are nearest the origin: in the words of
// reliability analysis, its design points.

namespace ltlpc::solver {

struct Approach {
  enum class Outcome : std::uint8_t {
    reached,  ///< The point is in the body.
    nothing,  ///< No point is that deep inside.
    stopped,  ///< The steps ran out. No point that deep is nearer than this one.
  };
  Outcome outcome = Outcome::stopped;
  Vector point;
};

/// Moves from the origin to the nearest point that is `depth` behind every face met on the way.
/// The body must have a bound.
[[nodiscard]] Approach approach(const Body& body, double depth, Index steps);

/// For a body around the origin: the feet of faces that are locally nearest, nearest first, one for
/// each line. Those far less likely to be crossed than the first are left out.
[[nodiscard]] std::vector<Vector> design_points(const Body& body, std::uint64_t seed);

}  // namespace ltlpc::solver
