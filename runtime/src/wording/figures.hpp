#pragma once

#include <array>
#include <optional>
#include <string>

#include "ltlpc/solver/linear.hpp"

namespace ltlpc::wording {

enum class Round { nearest, up, down };

/// A value to the second digit of `uncertainty`, and to at least three digits.
[[nodiscard]] std::string rounded(double value, double uncertainty,
                                  Round direction = Round::nearest);

/// The median of a 5%, 50% and 95% quantile, with the other two rounded outwards.
[[nodiscard]] std::string with_interval(const std::array<double, 3>& quantiles);

/// In samples, and in seconds if the period is known.
[[nodiscard]] std::string duration(Index samples, std::optional<double> period);

}  // namespace ltlpc::wording
