#pragma once

#include "ltlpc/compiler/check.hpp"
#include "ltlpc/solver/support_set.hpp"

namespace ltlpc::compiler::logic {

/// The input and initial state that give the least slack of a property's convex conjuncts, at the
/// earliest time that has that slack. `worst` is a bound of `set`, their lowered form.
[[nodiscard]] Witness worst_case(const Specification& spec, const Property& property,
                                 const solver::SupportSet& set, const solver::Tightest& worst,
                                 const Vector& response);

}  // namespace ltlpc::compiler::logic
