#pragma once

#include <optional>

#include "decide/question.hpp"
#include "ltlpc/compiler/margins.hpp"
#include "ltlpc/runtime/assessment.hpp"

namespace ltlpc::runtime {

/// The mass, margins and input scale of a property, by integrating over its support set. Absent if
/// it has none.
[[nodiscard]] std::optional<Numbers> convex_numbers(const Question& question,
                                                    const VerifyOptions& options);

/// Each comparison's least slack for plants drawn from a law, one plant a row.
[[nodiscard]] Matrix drawn_slacks(const compiler::Margins& margins,
                                  const solver::Distribution& responses,
                                  const solver::Execution& execution);

/// Sets the margins of a convex property that has no support set, from such draws.
void add_drawn_margins(const Question& question, const solver::Execution& execution,
                       Numbers& numbers);

}  // namespace ltlpc::runtime
