#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ltlpc/runtime/tune.hpp"

/// The part of wording.hpp that is about loops.
namespace ltlpc::wording {

/// How the plants drawn fared in the loop, for an assessment that has its numbers.
[[nodiscard]] std::vector<std::string> loop_notes(const runtime::Assessment& assessment);

/// The chance of stability, and the margins.
[[nodiscard]] std::vector<std::string> stability(const runtime::LoopSummary& loop);

/// A `const` statement for each tunable, to stand in its place.
[[nodiscard]] std::vector<std::string> tuned_lines(const runtime::Tuning& tuning);
/// How likely all properties hold at once, and what stands in the way.
[[nodiscard]] std::vector<std::string> outlook(const runtime::Tuning& tuning);
[[nodiscard]] std::string_view code(runtime::Tuning::Obstacle obstacle);

}  // namespace ltlpc::wording
