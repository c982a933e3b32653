#pragma once

#include <cstddef>
#include <vector>

#include "ltlpc/runtime/verify.hpp"

namespace ltlpc::runtime {

/// The values that `tune` chose, and how they fare.
struct Tuning {
  /// What stands in the way, where not every property holds.
  enum class Obstacle {
    none,       ///< All hold, or a check of the records decides.
    more_data,  ///< Many probable plants have values that serve, but not the same ones.
    conflict,   ///< Most have none that meet the properties in `conflict` together.
    open,       ///< Few plants fail, but too many count for neither side.
    unstable    ///< No values were found that keep most loops stable and inside their limits.
  };

  /// The specification with those values set.
  compiler::Specification spec;
  /// One for each of its tunables; a duration is in seconds.
  Vector values;
  /// What verify() says of it. The search saw none of the plants that this is judged by.
  Verification verification;
  /// That all properties hold at once; NaN if some property has no numbers.
  solver::Mass joint;
  Obstacle obstacle = Obstacle::none;
  /// The share of the probable plants for which some values meet every property; NaN if not needed.
  double attainable = NAN;
  /// Properties that were not met together, though they are without any one of them.
  std::vector<std::size_t> conflict;
};

/// Chooses the tunables that have no value yet, so that all properties most likely hold at once.
/// Where that is all but certain, it takes the values with the most room. Throws a SourceError if
/// there is nothing to choose.
[[nodiscard]] Tuning tune(const compiler::Specification& spec, Identified plant,
                          const VerifyOptions& options = {});

/// Throws that error, if it is due.
void require_tunables(const compiler::Specification& spec);

}  // namespace ltlpc::runtime
