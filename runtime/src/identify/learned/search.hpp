#pragma once

#include "identify/learned/polish.hpp"
#include "ltlpc/solver/execution.hpp"

namespace ltlpc::runtime::learned {

struct Found {
  Polished best;
  /// Effects that the records speak for: the best hypothesis's, and those that nearly entered it.
  std::vector<Effect> suspects;
};

/// The noise and the branches that an earlier search found, and the deviation of its innovations.
struct Guess {
  Guess() = default;
  explicit Guess(const Fit& fit);

  Hypothesis hypothesis;
  double noise = 0;
};

/// The most probable hypothesis that adding and dropping one effect at a time can reach from a
/// guess. It revises the observations, which must outlive the result.
[[nodiscard]] Found search(Observations& seen, const solver::Execution& execution,
                           const Guess& guess = {});

}  // namespace ltlpc::runtime::learned
