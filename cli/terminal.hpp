#pragma once

#include <string>
#include <string_view>

#include "ltlpc/compiler/check.hpp"

namespace ltlpc::cli {

/// The verdict's name, in colour if standard output is a terminal and NO_COLOR is not set.
[[nodiscard]] std::string styled(compiler::Verdict verdict);

/// Shows one line of progress on standard error, if that is a terminal and the work is long.
void show_progress(std::string_view task, double fraction);

/// Removes that line. Call it before printing anything.
void clear_progress();

/// Prints a line on standard error.
void tell(std::string_view message);

}  // namespace ltlpc::cli
