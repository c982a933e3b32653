#pragma once

#include "ltlpc/runtime/portrait.hpp"
#include "ltlpc/runtime/summary.hpp"
#include "pictures/chart.hpp"

namespace ltlpc::cli {

/// Each input over time, between the ends of its range.
[[nodiscard]] std::vector<Chart> input_charts(const compiler::Specification& spec,
                                              const Rows& inputs, std::string_view title,
                                              const compiler::Clock& clock);

/// The band of a quantity under a hard input, against its limits.
[[nodiscard]] Chart stress_chart(const runtime::Stress& stress,
                                 std::string_view cause = "under that input");

/// A histogram of margins, against zero.
[[nodiscard]] Chart margin_chart(const Vector& margins, const std::array<double, 3>& quantiles);

/// One output of a record: measured and fitted, and then the residuals.
[[nodiscard]] std::vector<Chart> fit_charts(const std::string& name, const runtime::Record& record,
                                            const runtime::FittedRecord& fitted, Index output);

/// `band` holds three quantiles a row.
[[nodiscard]] Chart step_chart(const std::string& input, const std::string& output,
                               const Rows& band, const compiler::Clock& clock);

/// `history` has a row for each round: the experiments made, and each property's confidence.
[[nodiscard]] Chart history_chart(const compiler::Specification& spec, const Rows& history,
                                  double confidence);

}  // namespace ltlpc::cli
