#pragma once

#include <string_view>

#include "ltlpc/solver/polyhedron.hpp"
#include "ltlpc/solver/polytope.hpp"
#include "reporter.hpp"

namespace ltlpc::compiler {

/// Half-spaces as a product of polytopes, one for each group of axes that they tie together.
/// Fails if the set is empty or unbounded, or has too many vertices; `what` names it.
[[nodiscard]] solver::Polytope product_of(const solver::Polyhedron& set, grammar::Span span,
                                          std::string_view what, const Reporter& reporter);

}  // namespace ltlpc::compiler
