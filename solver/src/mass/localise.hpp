#pragma once

#include "mass/body.hpp"
#include "mass/expand.hpp"

namespace ltlpc::solver {

/// Where, and how closely, a simpler body must agree with the one it stands for.
struct Locality {
  /// Wherever each row is within this many deviations of its value at the centre.
  double radius = 0;
  /// To this share of a bound's own spread.
  double tolerance = 0;
  Keep keep = Keep::points;
  /// Empty for the origin.
  Vector centre;
};

/// A body that holds the given one and agrees with it near a centre. Kinks that are out of reach
/// or too small to matter become affine, and bounds that never decide are left out.
[[nodiscard]] Body localise(const Body& body, const Locality& locality);

/// Whether a bound that does not depend on the point fails, strictness included.
[[nodiscard]] bool fails_outright(const Body& body);

/// An upper bound on the chance that a standard normal point breaks the bound in a piece.
struct FailureBound {
  std::size_t piece = 0;
  double chance = 0;
};

/// One for each bound, by the concentration of a convex Lipschitz function about its mean.
[[nodiscard]] std::vector<FailureBound> failure_bounds(const Body& body);

}  // namespace ltlpc::solver
