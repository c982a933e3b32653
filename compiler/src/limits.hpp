#pragma once

#include "ltlpc/solver/linear.hpp"

namespace ltlpc::compiler {

inline constexpr Index max_signals = 64;
inline constexpr Index max_states = 1000;
inline constexpr Index max_parameters = 2000;
inline constexpr Index max_horizon = 1'000'000;
inline constexpr Index max_response_entries = 60'000'000;

}  // namespace ltlpc::compiler
