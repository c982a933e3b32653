#pragma once

#include "design/knowledge.hpp"
#include "design/limits.hpp"

namespace ltlpc::runtime {

/// The share of an input that is random where the model is learned, so that the checks can catch a
/// wrong one. The best input for a decision is often a constant, on which every model fits.
inline constexpr double learned_probe = 0.25;

/// The input for when there is nothing to design against.
[[nodiscard]] Rows random_input(const InputLimits& limits, const DesignOptions& options);

/// The best input that the search finds. With free samples, the first `probe` of it is random.
[[nodiscard]] Rows chosen_input(const compiler::Specification& spec, const Questions& questions,
                                const InputLimits& limits, const DesignOptions& options,
                                double probe);

/// Why this input can tell nothing of the plant, if it cannot. `questions` may be null.
[[nodiscard]] std::optional<Remark> why_futile(const compiler::Specification& spec,
                                               const Questions* questions, const Rows& inputs);

}  // namespace ltlpc::runtime
