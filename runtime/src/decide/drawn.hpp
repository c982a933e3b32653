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

}  // namespace ltlpc::runtime
