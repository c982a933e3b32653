#include "pictures/signal_charts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "ltlpc/grammar/syntax_tree.hpp"

namespace ltlpc::cli {
namespace {

void draw_quantiles(Chart& chart, const Rows& band) {
  chart.band(band.col(0), band.col(2), {colour::blue, "90% of plants"});
  chart.signal(band.col(1), {colour::blue, "median"});
}

}  // namespace

compiler::Clock clock_for(std::optional<double> period, Index length,
                          const compiler::Clock& chosen) {
  if (!chosen.unit.empty() || !period) return chosen;
  // The longest unit of which the axis holds a good few.
  const grammar::TimeUnit* unit = grammar::time_units.data();
  for (const grammar::TimeUnit& other : grammar::time_units) {
    if (other.in_seconds(other.in_seconds(1) > 1 ? 20 : 2) <= *period * static_cast<double>(length))
      unit = &other;
  }
  return {*period / unit->in_seconds(1), std::string(unit->name)};
}

Axis time_axis(Index last, const compiler::Clock& clock) {
  return {fmt::format("time ({})", clock.unit.empty() ? "samples" : clock.unit),
          0,
          static_cast<double>(std::max<Index>(last, 1)),
          true,
          true,
          clock.period};
}

std::vector<Chart> input_charts(const compiler::Specification& spec, const Rows& inputs,
                                std::string_view title, const compiler::Clock& clock) {
  std::vector<Chart> charts;
  for (Index i = 0; i < inputs.cols(); ++i) {
    const compiler::Input& input = spec.inputs[i];
    Chart& chart = charts.emplace_back(
        fmt::format("{}: {}", title, input.name), time_axis(inputs.rows(), clock),
        Extent{input.lower, input.upper}.add(inputs.col(i)).axis(input.name), full_width,
        low_height);
    for (const double end : {input.lower, input.upper})
      chart.level(end, {colour::grey, "declared range", 1, "4 4"});
    chart.held_signal(inputs.col(i), {colour::blue, "input"});
  }
  return charts;
}

Chart stress_chart(const runtime::Stress& stress, std::string_view cause) {
  constexpr std::size_t most_limits = 200;
  const Index rows = stress.band.rows();
  Extent extent = Extent{}.add(stress.band.col(0)).add(stress.band.col(2));
  std::vector<std::pair<Rows, bool>> limits;
  for (const compiler::Quantity::Limit& limit : stress.quantity.limits) {
    const bool conditional = limit.times.empty();
    for (const auto& [first, last] :
         conditional ? std::vector<compiler::Interval>{{0, rows}} : limit.times) {
      if (first >= rows || limits.size() == most_limits) break;
      limits.emplace_back(Rows{{static_cast<double>(first) - 0.2, limit.value},
                               {static_cast<double>(std::min(last, rows)) + 0.2, limit.value}},
                          conditional);
      extent.add(limit.value);
    }
  }
  Chart chart(fmt::format("{} {}", stress.quantity.name, cause),
              time_axis(rows, stress.witness.clock), extent.axis(stress.quantity.name));
  for (const auto& [ends, conditional] : limits) {
    chart.line(ends, conditional ? Style{colour::vermilion, "threshold in the formula", 1.6, "5 5"}
                                 : Style{colour::vermilion, "limit", 2.2});
  }
  draw_quantiles(chart, stress.band);
  return chart;
}

Chart margin_chart(const Vector& margins, const std::array<double, 3>& quantiles) {
  std::vector<double> sorted(margins.begin(), margins.end());
  std::erase_if(sorted, [](double margin) { return !std::isfinite(margin); });
  std::ranges::sort(sorted);
  // A few wild draws would squeeze the rest into one bar.
  const std::size_t wild = sorted.size() / 500;
  const double lowest = sorted[wild];
  const double highest = sorted[sorted.size() - 1 - wild];
  const Axis x = Extent{lowest, highest}.add(0).axis("margin: the room left under the worst input");
  const double bar = std::max((highest - lowest) / 36, (x.upper - x.lower) / 250);
  // One edge is at zero, so that no bar is on both sides.
  const double first = std::floor(lowest / bar);
  Vector shares = Vector::Zero(static_cast<Index>(std::floor(highest / bar) - first) + 1);
  for (const double margin : sorted) {
    const double place = std::floor(margin / bar) - first;
    if (place >= 0 && place < static_cast<double>(shares.size()))
      shares[static_cast<Index>(place)] += 100.0 / static_cast<double>(sorted.size());
  }
  const double tallest = 1.1 * shares.maxCoeff();
  Chart chart("Margin of the plants that may be the true one", x, {"% of plants", 0, tallest},
              full_width, 230);
  for (Index i = 0; i < shares.size(); ++i) {
    const double left = (first + static_cast<double>(i)) * bar;
    if (shares[i] == 0) continue;
    chart.area(Rows{{left, 0}, {left, shares[i]}, {left + bar, shares[i]}, {left + bar, 0}},
               left < 0 ? Style{colour::vermilion, "violate it", 0.8}
                        : Style{colour::blue, "satisfy it", 0.8});
  }
  chart.line(Rows{{0, 0}, {0, tallest}}, {colour::black, "zero margin", 2});
  chart.line(Rows{{quantiles[0], 0}, {quantiles[0], tallest}},
             {colour::black, "5% quantile", 1.2, "4 4"});
  return chart;
}

Chart step_chart(const std::string& input, const std::string& output, const Rows& band,
                 const compiler::Clock& clock) {
  Chart chart(
      fmt::format("{} after a unit step of {}", output, input), time_axis(band.rows() - 1, clock),
      Extent{0, 0}.add(band.col(0)).add(band.col(2)).axis("change of " + output), full_width, 240);
  draw_quantiles(chart, band);
  return chart;
}

Chart frequency_chart(std::string title, std::optional<double> period, Axis y, const Vector& places,
                      const Rows& band, double width) {
  const Axis x{.name = period ? "frequency (rad/s)" : "frequency (rad/sample)",
               .lower = places.minCoeff(),
               .upper = places.maxCoeff(),
               .logarithmic = true};
  Chart chart(std::move(title), x, std::move(y), width);
  Rows around(2 * places.size(), 2);
  around << places, band.col(0), places.reverse(), band.col(2).reverse();
  chart.area(around, {colour::blue, "90% of plants", 0});
  Rows median(places.size(), 2);
  median << places, band.col(1);
  chart.line(median, {colour::blue, "median"});
  return chart;
}

std::vector<Chart> bode_charts(const std::string& input, const std::string& output,
                               const Vector& decades, const runtime::FrequencyResponse& response,
                               std::optional<double> period) {
  const Vector places = decades.array() + std::log10(2 * std::numbers::pi / period.value_or(1));
  // 80 dB below the peak, or a turn and a half behind, nothing is left to read.
  const Rows decibels = 20 * response.gain.cwiseMax(1e-300).array().log10();
  const double peak = decibels.maxCoeff();
  const Axis gain =
      Axis::around("gain (dB)", std::clamp(decibels.minCoeff(), peak - 80, peak - 10), peak);
  const double start = response.phase(0, 1);
  Axis phase = Axis::around("phase (degrees)",
                            std::clamp(response.phase.minCoeff(), start - 540, start - 90),
                            std::min(response.phase.maxCoeff(), start + 360));
  phase.step = 45;
  const std::string path = fmt::format(" from {} to {}", input, output);
  return {frequency_chart("Gain" + path, period, gain, places, decibels, full_width / 2),
          frequency_chart("Phase" + path, period, phase, places, response.phase, full_width / 2)};
}

Chart history_chart(const compiler::Specification& spec, const Rows& history, double confidence) {
  constexpr std::array colours{colour::blue, colour::vermilion, colour::green, colour::purple};
  constexpr std::array<std::string_view, 4> dashes{"", "7 4", "2 4", "9 4 2 4"};
  Chart chart("Confidence by experiment",
              {"experiments made", -0.2, std::max(history.col(0).maxCoeff(), 1.0) + 0.2, true},
              {"confidence (%)", -4, 104});
  for (const double level : {confidence, 1 - confidence})
    chart.level(100 * level, {colour::grey, "decided beyond", 1, "4 4"});
  for (Index i = 0; i + 1 < history.cols(); ++i) {
    Rows points(history.rows(), 2);
    points << history.col(0), 100 * history.col(i + 1);
    const std::size_t look = i % colours.size();
    chart.line(points, {colours[look], spec.properties[i].name, 1.8,
                        dashes[(look + i / colours.size()) % dashes.size()]});
    chart.dots(points, {colours[look]});
  }
  return chart;
}

}  // namespace ltlpc::cli
