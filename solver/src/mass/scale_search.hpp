#pragma once

#include "ltlpc/solver/mass.hpp"

namespace ltlpc::solver {

/// The largest factor on the step set at which the mass reaches the level, found by integrating at
/// one factor after another, from a guess on: 0 if none does, and infinity if all do.
[[nodiscard]] double search_scale(SupportSet set, const Distribution& distribution, double level,
                                  double guess, const Execution& execution);

}  // namespace ltlpc::solver
