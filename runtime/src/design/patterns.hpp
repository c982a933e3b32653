#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "design/limits.hpp"

/// Simple inputs, made of the corners of the limits.
namespace ltlpc::runtime {

/// Switches at random, spending about as long at each time scale from the hold up to an eighth of
/// the rows, and has one hold of `longest` rows besides. Every third level lies inside the limits.
/// It suits a plant whose speed is not known, and gives the checks something to work on.
[[nodiscard]] Rows broad_input(const InputLimits& limits, Index rows, Index longest,
                               std::uint64_t seed);

/// Takes a random corner every `hold` rows.
[[nodiscard]] Rows white_input(const InputLimits& limits, Index rows, std::uint64_t seed);

/// Makes an input when it is asked for.
using Pattern = std::function<Rows()>;

/// Constants first; then square waves, and each worst-case input over and over. They may break the
/// hold. The arguments must outlive them.
[[nodiscard]] std::vector<Pattern> periodic_inputs(const InputLimits& limits, Index rows,
                                                   const std::vector<Rows>& worst_cases,
                                                   std::uint64_t seed);

}  // namespace ltlpc::runtime
