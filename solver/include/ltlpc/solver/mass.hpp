#pragma once

#include <array>
#include <optional>

#include "ltlpc/solver/execution.hpp"
#include "ltlpc/solver/gaussian.hpp"
#include "ltlpc/solver/support_set.hpp"

namespace ltlpc::solver {

/// The probability of a set and of its complement. Each is computed directly, so 1e-19 survives.
struct Mass {
  double inside = 0;
  double outside = 0;
  /// The standard error of both; 0 when they are exact.
  double error = 0;
  /// The smaller of the two is only an upper bound.
  bool bound = false;
  /// False when the work ran out before the error asked for was reached.
  bool converged = true;
};

/// The mass of a set, to a standard error below `error` and below 5% of the smaller side.
[[nodiscard]] Mass mass(const SupportSet& set, const Distribution& distribution, double error,
                        const Execution& execution);

/// How far inside a set a random point lies.
struct Slack {
  /// The 5%, 50% and 95% quantiles of the least slack, good to 1% of its spread.
  std::array<double, 3> quantiles{};
  /// The largest factor on the step set at which the mass reaches the level, good to 0.3%:
  /// 0 if none does, and absent if all do.
  std::optional<double> scale;
};

[[nodiscard]] Slack slack(const SupportSet& set, const Distribution& distribution, double level,
                          const Execution& execution);

/// Those quantiles alone.
[[nodiscard]] std::array<double, 3> slack_quantiles(const SupportSet& set,
                                                    const Distribution& distribution,
                                                    const Execution& execution);

}  // namespace ltlpc::solver
