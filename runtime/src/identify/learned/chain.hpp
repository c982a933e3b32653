#pragma once

#include "identify/learned/search.hpp"
#include "ltlpc/runtime/identified.hpp"

namespace ltlpc::runtime::learned {

/// The posterior, by reversible-jump Metropolis chains from what the search found. Its
/// progress is reported as `task`.
[[nodiscard]] Identified::Block sample(const Found& found, std::uint64_t seed,
                                       std::string_view task, const solver::Execution& execution);

}  // namespace ltlpc::runtime::learned
