#pragma once

#include <vector>

#include "identify/dataset.hpp"

/// What the raw signals tell of dead times, before any model is fitted.
namespace ltlpc::runtime {

/// For each input and output, the earliest lag up to `longest` at which their changes correlate
/// strongly and beyond doubt, if there is one.
[[nodiscard]] std::vector<Index> correlated_lags(const Dataset& data, Index longest);

/// The moves across its whole range that the busiest input makes in a row, on average.
[[nodiscard]] double switching_rate(const Dataset& data);

}  // namespace ltlpc::runtime
