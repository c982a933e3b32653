#pragma once

#include <optional>
#include <span>

#include "ltlpc/compiler/plant.hpp"
#include "ltlpc/compiler/specification.hpp"
#include "ltlpc/solver/support_set.hpp"

namespace ltlpc::compiler {

/// Plant::settling of the outputs that a property sees. Integrators that cancel in them, to within
/// rounding, do not count.
[[nodiscard]] std::optional<Index> settling_seen(const Specification& spec,
                                                 const Property& property, Plant plant,
                                                 double tolerance, std::optional<Index> longest);

/// The response that a property sees of plants whose own is negligible from the lag `settling` on.
/// With no such lag, an always with no end is a SourceError.
[[nodiscard]] ResponseLayout response_layout(const Specification& spec, const Property& property,
                                             std::optional<Index> settling);

/// The same for any of these models. Where it is cut, the rest is provably below rounding error.
[[nodiscard]] ResponseLayout response_layout(const Specification& spec, const Property& property,
                                             std::span<const Model* const> models);

/// The responses that satisfy a property's convex conjuncts with no premise, for every input and
/// initial state.
///
/// Step j of a chain weighs the input j samples before the comparison's time, which is a bound's
/// length - 1. A bound's label is its comparison's index in property.nodes. Bounds that never have
/// the least slack, at any scale of the input set, are left out.
[[nodiscard]] solver::SupportSet lower(const Specification& spec, const Property& property,
                                       const ResponseLayout& layout);

/// Whether a property is convex with no premise, over inputs that may rest. Its set is then the one
/// that `lower` gives, and grows with the scale of the input set.
[[nodiscard]] bool has_plain_set(const Specification& spec, const Property& property);

/// All the responses that satisfy a property, for a layout that was made from models. Under a
/// premise a step is one free value of an input, and the step set's scale means nothing.
///
/// Absent if it is not convex; if a premise ties more than a few values together other than by
/// holding them; if it takes `final` of a model that does not settle; or if the set is too large.
[[nodiscard]] std::optional<solver::SupportSet> support_set(const Specification& spec,
                                                            const Property& property,
                                                            const ResponseLayout& layout);

/// That set over the declared model's parameters. Throws a SourceError if there is none.
[[nodiscard]] solver::SupportSet parameter_set(const Specification& spec, const Property& property);

}  // namespace ltlpc::compiler
