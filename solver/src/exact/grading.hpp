#pragma once

#include <span>

#include "exact/table.hpp"
#include "exact/wide.hpp"

namespace ltlpc::solver::exact {

/// Changes coordinates, by column operations, so that the first r independent rows of the `guides`
/// are lower triangular and the last r, where they can be, upper triangular. Then scales each
/// column to a size of about 1. Returns r, the rank of the guides, past which their entries are 0.
///
/// For the rows A^j·b these coordinates are close to A's modes (for one repeated pole, to the
/// Bernstein polynomials). Rows that agree to hundreds of digits then differ in small entries, and
/// not in the far digits of large ones, so that doubles can tell them apart.
Index grade(Table<Wide>& table, std::span<const Index> guides);

}  // namespace ltlpc::solver::exact
