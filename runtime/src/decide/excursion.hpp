#pragma once

#include <optional>

#include "ltlpc/compiler/property.hpp"
#include "ltlpc/runtime/record.hpp"

/// Readings that pass a limit for longer and farther than white noise could take them.
namespace ltlpc::runtime {

/// White noise reaches this many deviations in one row of 30,000.
inline constexpr double far_score = 4;

/// An upper estimate of the deviation of an output's white noise, from its second differences. It
/// takes no model, and is infinite if there are too few readings.
[[nodiscard]] double white_level(const Record& record, Index output);

/// The plainest excursion in `scores`, which are excesses over a limit in deviations of white
/// noise; NaN does not count. One reading enters `smear` scores, and `rows` are searched in all.
[[nodiscard]] std::optional<compiler::Interval> excursion(const Vector& scores, Index smear,
                                                          Index rows);

}  // namespace ltlpc::runtime
