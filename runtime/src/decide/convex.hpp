#pragma once

#include "decide/question.hpp"
#include "ltlpc/runtime/assessment.hpp"

namespace ltlpc::runtime {

/// A convex property's numbers, by integrating the responses' Gaussians over its feasible set.
[[nodiscard]] Numbers convex_numbers(const Question& question, const VerifyOptions& options);

}  // namespace ltlpc::runtime
