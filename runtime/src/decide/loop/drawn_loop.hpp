#pragma once

#include <vector>

#include "decide/drawn_plant.hpp"
#include "ltlpc/compiler/loop_decider.hpp"

namespace ltlpc::runtime {

/// The last plants of a sample are kept for the search of `tune`, and no verdict on a loop sees
/// them. So its answer is the one that `verify` gives for the same values.
inline constexpr Index searched_plants = 256;

/// A posterior without those.
[[nodiscard]] Identified for_verdicts(Identified posterior);
/// Those; of a mixture, other draws than a verdict takes.
[[nodiscard]] DrawnPlant for_search(const Identified& posterior, Index number, std::uint64_t seed);

/// Any plant by its number; a sample that has too few is gone through again.
[[nodiscard]] DrawnPlant numbered_plant(const Identified& posterior, Index number,
                                        std::uint64_t seed);
/// The first of those, with straight curves and gains of 1.
[[nodiscard]] std::vector<compiler::Plant> probable_plants(const Identified& posterior, Index count,
                                                           std::uint64_t seed);

/// The linear plants that one draw stands for: for each run, those that its curves lie between.
using Runs = std::vector<std::vector<compiler::Plant>>;
[[nodiscard]] Runs runs_of(const compiler::Specification& spec, const DrawnPlant& drawn,
                           Index draw = 0);

/// Each of those in the loop.
struct DrawnLoop {
  /// The specification and the controller must outlive it.
  DrawnLoop(const compiler::Specification& spec, const compiler::Controller& controller,
            const Runs& plants);

  /// A property has to hold in every run, and is open in one whose faces differ on it.
  [[nodiscard]] compiler::LoopOutcome decide(compiler::LoopDecider& decider,
                                             const Rows& noise = {}) const;

  std::vector<std::vector<compiler::ClosedLoop>> runs;
};

}  // namespace ltlpc::runtime
