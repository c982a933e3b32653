#pragma once

#include "ltlpc/compiler/plant.hpp"

namespace ltlpc::compiler {

/// The states that no output reads, directly or by way of others. With their rows of A at 0 the
/// outputs stay the same from any start, and an angle beside a measured speed lets a plant settle.
[[nodiscard]] std::vector<Index> unseen_states(const Plant::Part& part);

}  // namespace ltlpc::compiler
