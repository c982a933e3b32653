#pragma once

#include "facets/rounding.hpp"
#include "ltlpc/solver/facets.hpp"

namespace ltlpc::solver::facets {

/// A quick upper bound on the vertices of a sum in so many dimensions.
[[nodiscard]] double most_vertices(const Sums& sums, const Sum& sum, Index dimension);

/// Says that a set has up to `bound` facets, which may be too many.
[[nodiscard]] LimitError too_many_facets(double bound, Index max_facets);

/// The facets of a cone that has an interior, as rows (h, b).
///
/// A sum whose vertices are all facets is listed as it stands. For the others there are two ways.
/// Sifting gives each of their vertices a small linear program, and is the quicker when a fair
/// share are facets. A Walk never meets the rest, but pays for each vertex of each facet. So it
/// goes first, with part of the work that sifting would take.
[[nodiscard]] RowStore list_facets(const Cone& cone, const DescribeOptions& options);

}  // namespace ltlpc::solver::facets
