#pragma once

#include "ltlpc/solver/mass.hpp"

namespace ltlpc::solver {

/// The standard error to reach: both in itself, and as a share of the smaller side.
struct Accuracy {
  double absolute = 0;
  double relative = 0;
};

/// mass(), to any accuracy.
[[nodiscard]] Mass integrate(const SupportSet& set, const Distribution& distribution,
                             Accuracy accuracy, const Execution& execution);

}  // namespace ltlpc::solver
