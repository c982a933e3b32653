#pragma once

#include "ltlpc/runtime/identified.hpp"

namespace ltlpc::runtime::learned {

/// A plant's branches under these weights, each with its share of the swing. A lag's second weight
/// moves its pole, so its time constant is given as moved.
[[nodiscard]] std::vector<PathSummary::Mode> modes_of(const Plant& plant, const Vector& parameters);

/// Beyond the one sample that a held input takes to act.
[[nodiscard]] double dead_time(const Branch& branch);
/// The damping ratio of a resonance.
[[nodiscard]] double damping(const Branch& branch);

}  // namespace ltlpc::runtime::learned
