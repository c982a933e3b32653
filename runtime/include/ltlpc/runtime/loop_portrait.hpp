#pragma once

#include <vector>

#include "ltlpc/runtime/portrait.hpp"

/// What pictures of a loop show. Each Stress is of probable plants in the loop with its limits,
/// under one sequence of the free signals. Unstable loops are left out, and with most of them, all.
namespace ltlpc::runtime {

/// Under the signals that are worst for the most probable plant: each quantity that a property
/// limits, and then each controlled input with its limits.
[[nodiscard]] std::vector<Stress> loop_stress(const compiler::Specification& spec,
                                              const compiler::Property& property,
                                              const Identified& plant, const Assessment& assessment,
                                              const solver::Execution& execution = {});

/// After a step of one free signal to the farther end of its range: each output, and then each
/// controlled input with its limits.
[[nodiscard]] std::vector<Stress> loop_step(const compiler::Specification& spec, Index free,
                                            const Identified& plant,
                                            const solver::Execution& execution = {});

/// The open loop of one controlled input, broken there, over the decades around its crossover.
struct OpenLoop {
  /// In radians a sample, evenly spaced in their logarithm.
  Vector frequencies;
  /// The 5%, 50% and 95% quantiles at each, in decibels and degrees. Unstable loops count too.
  Rows gain;
  Rows phase;
};
[[nodiscard]] OpenLoop open_loop(const compiler::Specification& spec, const Identified& plant,
                                 const solver::Execution& execution = {});

}  // namespace ltlpc::runtime
