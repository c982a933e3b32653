#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>

#include "ltlpc/runtime/identified.hpp"

namespace ltlpc::wording {

enum class Round { nearest, up, down };

/// A value to the second digit of `uncertainty`, and to at least three digits.
[[nodiscard]] std::string rounded(double value, double uncertainty,
                                  Round direction = Round::nearest);

/// The median of a 5%, 50% and 95% quantile, with the other two rounded outwards.
[[nodiscard]] std::string with_interval(const std::array<double, 3>& quantiles);

/// In a unit of time that suits it, or in samples if the period is not known.
[[nodiscard]] std::string time_of(double samples, std::optional<double> period);

/// In samples, and as a time too if the period is known.
[[nodiscard]] std::string duration(Index samples, std::optional<double> period);

/// "data rows 3, 7 to 9 of log.csv", for some spans of one record.
[[nodiscard]] std::string rows_of_one(const runtime::Identified& plant,
                                      std::span<const runtime::RowSpan> spans);

}  // namespace ltlpc::wording
