#pragma once

#include <optional>

#include "facets/sums.hpp"
#include "ltlpc/solver/facets.hpp"

namespace ltlpc::solver::facets {

/// The sums of a set, in an order that does not depend on the order of its bounds. Left out are
/// summands that are zero, negligible last steps, and sums that only repeat a tighter one. Absent
/// if a strict bound has the row 0 < 0.
[[nodiscard]] std::optional<Sums> gather(const SupportSet& set, const PowerMap& map,
                                         Index max_facets);

}  // namespace ltlpc::solver::facets
