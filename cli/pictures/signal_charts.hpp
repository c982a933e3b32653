#pragma once

#include <cmath>

#include "ltlpc/runtime/diagnostics.hpp"
#include "ltlpc/runtime/portrait.hpp"
#include "pictures/chart.hpp"

namespace ltlpc::cli {

inline constexpr double full_width = 760;
inline constexpr double low_height = 190;

/// The least and greatest of some numbers, NaN aside.
struct Extent {
  double lower = HUGE_VAL;
  double upper = -HUGE_VAL;

  Extent& add(double value) {
    lower = std::fmin(lower, value);
    upper = std::fmax(upper, value);
    return *this;
  }
  Extent& add(const Signal& values) {
    for (const double value : values) add(value);
    return *this;
  }
  [[nodiscard]] Axis axis(std::string name) const {
    return Axis::around(std::move(name), lower, upper);
  }
};

/// The chosen clock if it has a unit; else, if the period is known, one that suits so many samples.
[[nodiscard]] compiler::Clock clock_for(std::optional<double> period, Index length,
                                        const compiler::Clock& chosen = {});
[[nodiscard]] Axis time_axis(Index last, const compiler::Clock& clock);

/// Each input over time, between the ends of its range.
[[nodiscard]] std::vector<Chart> input_charts(const compiler::Specification& spec,
                                              const Rows& inputs, std::string_view title,
                                              const compiler::Clock& clock);

/// The band of a quantity under a hard input, against its limits.
[[nodiscard]] Chart stress_chart(const runtime::Stress& stress,
                                 std::string_view cause = "under that input");

/// A histogram of margins, against zero.
[[nodiscard]] Chart margin_chart(const Vector& margins, const std::array<double, 3>& quantiles);

/// `band` holds three quantiles a row.
[[nodiscard]] Chart step_chart(const std::string& input, const std::string& output,
                               const Rows& band, const compiler::Clock& clock);

/// Quantiles against the logarithm of the frequency.
[[nodiscard]] Chart frequency_chart(std::string title, std::optional<double> period, Axis y,
                                    const Vector& places, const Rows& band,
                                    double width = full_width);

/// Gain and phase. `decades` are the logarithms of the frequencies, in cycles a sample.
[[nodiscard]] std::vector<Chart> bode_charts(const std::string& input, const std::string& output,
                                             const Vector& decades,
                                             const runtime::FrequencyResponse& response,
                                             std::optional<double> period);

/// `history` has a row for each round: the experiments made, and each property's confidence.
[[nodiscard]] Chart history_chart(const compiler::Specification& spec, const Rows& history,
                                  double confidence);

}  // namespace ltlpc::cli
