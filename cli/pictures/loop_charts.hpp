#pragma once

#include "job.hpp"
#include "ltlpc/runtime/verify.hpp"
#include "pictures/chart.hpp"

namespace ltlpc::cli {

/// The free signals that are worst for a property; then what it limits, and the controlled inputs.
[[nodiscard]] std::vector<Chart> loop_property_charts(const Job& job,
                                                      const compiler::Property& property,
                                                      const runtime::Identified& plant,
                                                      const runtime::Assessment& assessment);

/// The outputs and the controlled inputs after a step of one free signal.
[[nodiscard]] std::vector<Chart> loop_step_charts(const Job& job, Index free,
                                                  const runtime::Identified& plant);

/// The gain and the phase of a single loop, with its margins.
[[nodiscard]] std::vector<Chart> open_loop_charts(const Job& job,
                                                  const runtime::Verification& verification);

}  // namespace ltlpc::cli
