#pragma once

#include "identify/learned/polish.hpp"
#include "ltlpc/solver/execution.hpp"

namespace ltlpc::runtime::learned {

struct Found {
  Polished best;
  /// Effects that the records speak for: the best hypothesis's, and those that nearly entered it.
  std::vector<Effect> suspects;
};

/// The most probable hypothesis that adding and dropping one effect at a time can reach. It revises
/// the observations, which must outlive the result.
[[nodiscard]] Found search(Observations& seen, const solver::Execution& execution);

}  // namespace ltlpc::runtime::learned
