#pragma once

#include <string>
#include <vector>

#include "ltlpc/compiler/check.hpp"

namespace ltlpc::cli {

/// Numbers as --theta and --initial-state take them, with every digit.
[[nodiscard]] std::string flag_value(const Vector& values);

/// Sentences that name a witness's time, comparison and initial state, and show its input.
[[nodiscard]] std::vector<std::string> describe(const compiler::Specification& spec,
                                                const compiler::Witness& witness, bool violated);

/// Each line indented, and ended.
[[nodiscard]] std::string indented(const std::vector<std::string>& lines);

}  // namespace ltlpc::cli
