#pragma once

#include "ltlpc/runtime/summary.hpp"

namespace ltlpc::runtime {

[[nodiscard]] PathSummary path_of(const Posterior& posterior, Index output, Index input);

/// The block of a posterior that holds an output, and the output's place in it. Throws
/// std::invalid_argument if there is none.
[[nodiscard]] std::pair<const Posterior::Block*, Index> block_of(const Posterior& posterior,
                                                                 Index output);

}  // namespace ltlpc::runtime
