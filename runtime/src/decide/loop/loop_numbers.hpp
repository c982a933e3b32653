#pragma once

#include "ltlpc/runtime/verify.hpp"

/// What a posterior says of a loop, from plants that are drawn and put in it one by one.
namespace ltlpc::runtime {

/// For a property that needs the loop. It gives the assessment its `sampling` and `loop`, and a
/// finding if the property is vacuous.
[[nodiscard]] Numbers loop_numbers(const compiler::Specification& spec,
                                   const compiler::Property& property, const Identified& plant,
                                   const VerifyOptions& options, Assessment& assessment);

/// The first plant drawn that some signals show to break such a property.
[[nodiscard]] std::optional<Counterexample> loop_counterexample(const compiler::Specification& spec,
                                                                const compiler::Property& property,
                                                                const Identified& plant,
                                                                const VerifyOptions& options);

/// For a specification with a controller.
[[nodiscard]] LoopSummary loop_summary(const compiler::Specification& spec, const Identified& plant,
                                       const VerifyOptions& options);

/// The chance that every property holds at once, for such a specification.
[[nodiscard]] solver::Mass joint_mass(const compiler::Specification& spec, const Identified& plant,
                                      const VerifyOptions& options);

}  // namespace ltlpc::runtime
