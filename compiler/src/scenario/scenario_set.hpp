#pragma once

#include <optional>

#include "ltlpc/compiler/specification.hpp"
#include "ltlpc/solver/support_set.hpp"

namespace ltlpc::compiler {

/// support_set, for a convex property that has scenarios.
[[nodiscard]] std::optional<solver::SupportSet> scenario_set(const Specification& spec,
                                                             const Property& property,
                                                             const ResponseLayout& layout);

}  // namespace ltlpc::compiler
