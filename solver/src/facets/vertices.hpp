#pragma once

#include "facets/cone.hpp"
#include "ltlpc/solver/facets.hpp"

namespace ltlpc::solver::facets {

/// The vertices, rays and lines of a cone's set, which is known to have so many facets.
[[nodiscard]] Generators list_generators(const Cone& cone, Index facets,
                                         const DescribeOptions& options);

}  // namespace ltlpc::solver::facets
