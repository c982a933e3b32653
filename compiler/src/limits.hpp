#pragma once

#include "ltlpc/solver/linear.hpp"

namespace ltlpc::compiler {

inline constexpr Index max_signals = 64;
inline constexpr Index max_states = 1000;
/// Of a model with a known C. Above `max_states`, A is kept sparse.
inline constexpr Index max_sparse_states = 200'000;
/// Of a transfer function.
inline constexpr Index max_order = 64;
inline constexpr Index max_physical_parameters = 24;
inline constexpr Index max_matrix_entries = 16'000'000;
inline constexpr Index max_parameters = 2000;
inline constexpr Index max_horizon = 1'000'000;
inline constexpr Index max_response_entries = 60'000'000;

}  // namespace ltlpc::compiler
