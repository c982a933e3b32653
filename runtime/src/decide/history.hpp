#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <vector>

#include "ltlpc/runtime/identified.hpp"

/// What came before a row of a record, and how much of that the plant still shows there.
namespace ltlpc::runtime {

/// The age of a row whose whole past is admissible, back to a start at rest.
inline constexpr std::int32_t since_rest = std::numeric_limits<std::int32_t>::max();

/// For each row, how many rows up to it have known and admissible inputs.
[[nodiscard]] std::vector<std::int32_t> admissible_ages(const compiler::Specification& spec,
                                                        const Record& record);

/// The inputs are at rest from row `known`, and meet a premise from `begin` to before `end`.
struct Enactment {
  Index known = 0;
  Index begin = 0;
  Index end = 0;
};

/// Runs of at most `longest` rows, from `first` to before `end`, that enact a scenario.
[[nodiscard]] std::vector<Enactment> enactments(const compiler::Specification& spec,
                                                const Record& record,
                                                const compiler::Scenario& scenario, Index first,
                                                Index end, Index longest);

/// The ends between which a steady-state gain surely lies; NaN if the plant does not settle.
[[nodiscard]] std::array<double, 2> gain_range(const Identified& plant, Index output, Index input);

/// Which response counts as the plant's memory.
enum class Recall {
  none,
  mean,  ///< The posterior's mean.
  sure   ///< Only what it is sure of, since a model may take drift for a slow mode. This is costly.
};

/// Entry k bounds what inputs k or more rows old add to a logged output that rests at `rest`; the
/// last entry serves for all later ages.
[[nodiscard]] Vector memory(const Identified& plant, Index output, double rest, Recall recall);

/// Probable values of rest(y), one output a column. The first row holds the medians.
[[nodiscard]] Rows rest_levels(const compiler::Specification& spec, const Identified& plant,
                               std::uint64_t seed);

}  // namespace ltlpc::runtime
