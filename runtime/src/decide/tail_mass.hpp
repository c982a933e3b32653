#pragma once

#include <optional>

#include "decide/question.hpp"
#include "ltlpc/runtime/assessment.hpp"

namespace ltlpc::runtime {

/// The mass of a convex property whose set is known only through each plant's worst input, as
/// under a rate limit. It is for a declared model. Absent where neither side is rare or the work
/// would pass the budget, which leaves it to plain sampling.
[[nodiscard]] std::optional<solver::Mass> tail_mass(const Question& question,
                                                    const VerifyOptions& options);

}  // namespace ltlpc::runtime
