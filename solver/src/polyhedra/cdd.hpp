#pragma once

#include <vector>

#include "polyhedra/rational.hpp"

/// cddlib in exact arithmetic. It keeps global state, so calls take turns.
namespace ltlpc::solver::cdd {

struct ExactGenerators {
  RationalRows vertices;
  RationalRows rays;
  RationalRows lines;
};

/// The generators of the set of x with h·x ≤ b for each row (h, b).
[[nodiscard]] ExactGenerators generators(const RationalRows& inequalities, Index dimension);

}  // namespace ltlpc::solver::cdd
