#pragma once

#include "logic/arithmetic.hpp"

namespace ltlpc::compiler::logic {

/// Arithmetic::guess for thousands of long rows, by a small program. Its point is empty if that
/// would not stay small. The work is added to `work`, which is the arithmetic's own count.
[[nodiscard]] Guess guess_coarsely(Arithmetic& arithmetic, std::vector<Gate> rows, const Box& box,
                                   std::uint64_t budget, std::uint64_t& work);

}  // namespace ltlpc::compiler::logic
