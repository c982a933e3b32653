#pragma once

#include <array>

#include "ltlpc/solver/gaussian.hpp"
#include "ltlpc/solver/polyhedron.hpp"
#include "ltlpc/solver/support_set.hpp"

namespace ltlpc::solver {

/// Two coordinates. If they are the same, the second is a dummy on which nothing depends.
using Plane = std::array<Index, 2>;

/// A set's cut with a plane, as fine as a picture needs.
struct Slice {
  /// A window that shows all of the cut, or all of its corners if it is unbounded.
  Vector lower;
  Vector upper;
  /// The polygon of the cut, ended just outside the window; none if it is empty.
  Rows corners;
  bool unbounded = false;
};

/// The cut through `point`, along two coordinates. The window also holds each row of `shown`.
[[nodiscard]] Slice slice(const SupportSet& set, const Vector& point, Plane plane,
                          const Rows& shown = {});

/// The same cut within a given window.
[[nodiscard]] Slice slice(const SupportSet& set, const Vector& point, Plane plane,
                          const Vector& lower, const Vector& upper);

/// A point well within a set that is not empty: the origin, if that is one.
[[nodiscard]] Vector central_point(const Polyhedron& set);

/// The ellipse that holds this probability of a Gaussian, given that its other coordinates are at
/// their means.
[[nodiscard]] Rows contour(const Gaussian& gaussian, Plane plane, double probability);

}  // namespace ltlpc::solver
