#pragma once

#include "identify/learned/search.hpp"
#include "ltlpc/runtime/identified.hpp"

namespace ltlpc::runtime::learned {

/// The posterior, by reversible-jump Metropolis chains from what the search found.
[[nodiscard]] Identified::Block sample(const Found& found, std::uint64_t seed,
                                       const solver::Execution& execution);

}  // namespace ltlpc::runtime::learned
