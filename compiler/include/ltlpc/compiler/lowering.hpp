#pragma once

#include <span>

#include "ltlpc/compiler/specification.hpp"
#include "ltlpc/solver/support_set.hpp"

namespace ltlpc::compiler {

/// The response that a property sees of any of these models. For an always with no end it is long
/// enough that the rest is provably below rounding error; an unstable model is then a SourceError.
[[nodiscard]] ResponseLayout response_layout(const Specification& spec, const Property& property,
                                             std::span<const Model* const> models);

/// The responses that satisfy a property's convex conjuncts for every input and initial state.
///
/// Step j of a chain weighs the input j samples before the comparison's time, which is a bound's
/// length - 1. A bound's label is its comparison's index in property.nodes. Bounds that never have
/// the least slack, at any scale of the input set, are left out.
[[nodiscard]] solver::SupportSet lower(const Specification& spec, const Property& property,
                                       const ResponseLayout& layout);

/// The same set over the declared model's parameters.
[[nodiscard]] solver::SupportSet parameter_set(const Specification& spec, const Property& property);

}  // namespace ltlpc::compiler
