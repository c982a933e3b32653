#pragma once

#include <string>
#include <vector>

#include "ltlpc/runtime/assessment.hpp"

namespace ltlpc::cli {

/// Sentences that name a witness's time, comparison and initial state, and show its input.
[[nodiscard]] std::vector<std::string> describe(const compiler::Specification& spec,
                                                const compiler::Witness& witness, bool violated);

/// The same, after the plant that the witness breaks.
[[nodiscard]] std::vector<std::string> describe(const compiler::Specification& spec,
                                                const runtime::Counterexample& example);

/// Each line indented, and ended.
[[nodiscard]] std::string indented(const std::vector<std::string>& lines);

}  // namespace ltlpc::cli
