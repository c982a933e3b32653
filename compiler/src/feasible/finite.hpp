#pragma once

#include "ltlpc/compiler/specification.hpp"
#include "ltlpc/solver/facets.hpp"

namespace ltlpc::compiler {

/// The most samples by which any comparison of a property looks back.
[[nodiscard]] Index longest_lag(const Property& property);

/// The same comparisons, under other obligations that all end.
[[nodiscard]] Property with_obligations(Property property, std::vector<Obligation> obligations);

/// The feasible set of a convex property whose times all end.
[[nodiscard]] solver::Description finite_set(const Specification& spec, const Property& property,
                                             const solver::DescribeOptions& options);

}  // namespace ltlpc::compiler
