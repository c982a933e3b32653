#pragma once

#include <optional>

#include "ltlpc/compiler/quantity.hpp"
#include "ltlpc/runtime/assessment.hpp"

/// What a picture of an assessment shows.
namespace ltlpc::runtime {

/// The margins of plants drawn from the posterior, for a convex property with a comparison.
[[nodiscard]] Vector sampled_margins(const compiler::Specification& spec,
                                     const compiler::Property& property, const Posterior& posterior,
                                     const solver::Execution& execution = {});

/// One hard input, and what the plants of the posterior do under it.
struct Stress {
  compiler::Witness witness;
  /// The quantity that comes closest to its limit.
  compiler::Quantity quantity;
  /// Its 5%, 50% and 95% quantiles at each time; NaN where it looks before t = 0.
  Rows band;
};

/// For a convex property, the worst case of the posterior's mean response; for another, the
/// assessment's counterexample. Absent if there is none, or no output is limited.
[[nodiscard]] std::optional<Stress> stress(const compiler::Specification& spec,
                                           const compiler::Property& property,
                                           const Posterior& posterior, const Assessment& assessment,
                                           const solver::Execution& execution = {});

}  // namespace ltlpc::runtime
