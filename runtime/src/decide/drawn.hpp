#pragma once

#include "ltlpc/runtime/assessment.hpp"

/// A property's numbers under a posterior that is a sample of plants, learned or physical.
namespace ltlpc::runtime {

/// For a convex property with a comparison, the margin of each draw.
[[nodiscard]] Vector drawn_margins(const compiler::Specification& spec,
                                   const compiler::Property& property, const Identified& plant,
                                   const solver::Execution& execution);

/// `sampling` is filled for a property that is not convex.
[[nodiscard]] Numbers drawn_numbers(const compiler::Specification& spec,
                                    const compiler::Property& property, const Identified& plant,
                                    const VerifyOptions& options, Sampling& sampling);

/// The first plant of a physical sample that breaks a property. A physical plant is not linear in
/// its parameters, so no descent finds one.
[[nodiscard]] std::optional<Counterexample> first_breaker(const compiler::Specification& spec,
                                                          const compiler::Property& property,
                                                          const Identified& plant,
                                                          const VerifyOptions& options);

}  // namespace ltlpc::runtime
