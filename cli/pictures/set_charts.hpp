#pragma once

#include "ltlpc/compiler/specification.hpp"
#include "ltlpc/solver/facets.hpp"
#include "pictures/chart.hpp"

namespace ltlpc::cli {

/// Slices of a convex property's feasible set through a point of it.
[[nodiscard]] std::vector<Chart> set_charts(const compiler::Specification& spec,
                                            const compiler::Property& property,
                                            const solver::Description& described);

/// Slices through a posterior's mean, with its contours.
[[nodiscard]] std::vector<Chart> posterior_charts(const compiler::Specification& spec,
                                                  const compiler::Property& property,
                                                  const solver::Gaussian& posterior);

}  // namespace ltlpc::cli
