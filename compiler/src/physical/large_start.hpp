#pragma once

#include "ltlpc/compiler/check.hpp"
#include "ltlpc/compiler/plant.hpp"

namespace ltlpc::compiler {

/// Decides a convex property for a plant with many initial states, and never holds its free
/// response. All that a comparison needs of that is the range that it adds at each time, which an
/// output with two states, one fixed at 1 and one free in [-1, 1], adds as well.
[[nodiscard]] Decision decide_large_start(const Specification& spec, const Property& property,
                                          const Plant& plant, std::optional<Index> settling,
                                          std::uint64_t budget);

}  // namespace ltlpc::compiler
