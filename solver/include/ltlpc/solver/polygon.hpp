#pragma once

#include <deque>
#include <functional>
#include <optional>

#include "ltlpc/solver/linear.hpp"

namespace ltlpc::solver {

/// The half-plane normal·z ≤ height, with a unit normal.
struct HalfPlane {
  Eigen::Vector2d normal;
  double height = 0;

  /// Where slope·z + constant ≤ 0. With no slope, that must be nowhere.
  [[nodiscard]] static HalfPlane below(const Eigen::Vector2d& slope, double constant);
  [[nodiscard]] Eigen::Vector2d along() const { return {-normal[1], normal[0]}; }
};

/// A polygon is its corners, anticlockwise, each with the edge that leaves it.
struct Corner {
  Eigen::Vector2d point;
  HalfPlane edge;
};
using Polygon = std::deque<Corner>;

/// For a point outside a convex set, a half-plane that holds the set and not the point.
using Separator = std::function<std::optional<HalfPlane>(const Eigen::Vector2d&)>;

/// The part of a convex set within a box; empty if it has no area. The box is cut down until every
/// corner is in the set, and corners are asked about in order along the boundary.
[[nodiscard]] Polygon carve(const Eigen::Vector2d& lower, const Eigen::Vector2d& upper,
                            const Separator& separate);

}  // namespace ltlpc::solver
