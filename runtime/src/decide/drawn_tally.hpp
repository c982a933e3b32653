#pragma once

#include <functional>

#include "decide/drawn_slack.hpp"
#include "ltlpc/runtime/assessment.hpp"

/// Numbers from plants that are drawn from any posterior, and judged one by one.
namespace ltlpc::runtime {

/// Plant k is judged in lane k mod `tally_lanes`, after the earlier ones of that lane. What a judge
/// keeps for each lane apart needs no lock, and does not depend on threads.
inline constexpr Index tally_lanes = learned::chains * learned::batches_a_chain;

/// What a judge finds of one plant.
struct Outcome {
  /// The shares of its draws; they sum to less than 1 where it is in doubt.
  double holds = 0;
  double fails = 0;
  /// A row for each comparison that has a margin, if any has. `scale` may be empty.
  Slacks slacks;
  /// In steps of the budget.
  std::uint64_t work = 0;
  /// Why more work would be needed to judge it, as a clause.
  std::string obstacle;
  /// The same plant may fare otherwise in another run of the noise.
  bool is_random = false;
};

using Judge = std::function<Outcome(const DrawnPlant&, std::size_t lane)>;

/// Judges plants until the error asked for is reached, or the budget or a learned sample is used
/// up. `nodes` are the comparisons that the slacks' rows stand for. `least_slacks`, if given, gets
/// each draw's margin.
[[nodiscard]] Numbers tally(const Identified& plant, const VerifyOptions& options,
                            std::span<const std::size_t> nodes, Sampling& sampling,
                            const Judge& judge, Vector* least_slacks = nullptr);

}  // namespace ltlpc::runtime
