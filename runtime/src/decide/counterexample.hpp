#pragma once

#include <optional>

#include "decide/question.hpp"
#include "ltlpc/runtime/assessment.hpp"
#include "ltlpc/solver/sampling.hpp"

namespace ltlpc::runtime {

/// Looks for the most probable plant that violates the property, however small the risk.
/// `violator` is one that is known to violate it.
[[nodiscard]] std::optional<Counterexample> find_counterexample(
    const Question& question, const std::optional<solver::Draw>& violator,
    const VerifyOptions& options);

}  // namespace ltlpc::runtime
