#pragma once

#include <deque>

#include "mass/body.hpp"

namespace ltlpc::solver {

/// The mass beyond this many deviations underflows.
inline constexpr double edge_of_plane = 40;

/// The half-plane normal·z ≤ height, with a unit normal.
struct HalfPlane {
  Eigen::Vector2d normal;
  double height = 0;

  [[nodiscard]] Eigen::Vector2d along() const { return {-normal[1], normal[0]}; }
};

/// A polygon is its corners, anticlockwise, each with the edge that leaves it.
struct Corner {
  Eigen::Vector2d point;
  HalfPlane edge;
  /// It is known to be in the body.
  bool settled = false;
};
using Polygon = std::deque<Corner>;

/// A planar body, as far as the edge of the plane. Empty if it has no area.
[[nodiscard]] Polygon outline(const Body& body);

}  // namespace ltlpc::solver
