#include "pictures/record_charts.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <ranges>

#include "pictures/signal_charts.hpp"

namespace ltlpc::cli {
namespace {

/// A line would hardly show among missed measurements.
void draw_measured(Chart& chart, const Signal& values) {
  const bool sparse = values.size() < 3000 && 20 * values.array().isNaN().count() > values.size();
  chart.signal(values, {colour::orange, "measured", sparse ? 2.6 : 1.6});
}

}  // namespace

RecordCharts::RecordCharts(const runtime::Record& record, std::optional<double> period)
    : record_(record) {
  const compiler::Clock clock = clock_for(period, record.rows());
  time_ = time_axis(record.rows() - 1, clock);
  time_.origin = period ? record.start_time / *period * clock.period
                        : static_cast<double>(record.file_row(0) + 1);
  // Rows that were resampled are no longer the file's.
  const bool own_rows =
      record.file_row(record.rows() - 1) - record.file_row(0) == record.rows() - 1;
  if (!period) time_.name = own_rows ? "data row" : "sample";
  if (!record.breaks.empty()) time_.name += ", with the gaps closed up";
}

Chart RecordCharts::chart(std::string title, const Axis& y, double height) const {
  Chart chart(std::move(title), time_, y, full_width, height);
  constexpr std::size_t most_gaps = 300;
  for (const Index row : record_.breaks | std::views::take(most_gaps)) {
    const double x = static_cast<double>(row) - 0.5;
    chart.line(Rows{{x, y.lower}, {x, y.upper}}, {colour::purple, "gap", 1, "2 3"});
  }
  return chart;
}

Chart RecordCharts::input(const compiler::Input& input, Index column, bool from_rest) const {
  const std::string before = from_rest ? fmt::format(", from rest at {:g}", input.rest) : "";
  Extent extent = Extent{}.add(record_.inputs.col(column));
  if (from_rest) extent.add(input.rest);
  // A range that is far wider than the moves would flatten them.
  const bool with_range = input.upper - input.lower < 4 * (extent.upper - extent.lower);
  if (with_range) extent.add(input.lower).add(input.upper);
  Chart drawn = chart("Logged input: " + input.name + before, extent.axis(input.name), low_height);
  for (const double end : {input.lower, input.upper}) {
    if (with_range) drawn.level(end, {colour::grey, "declared range", 1, "4 4"});
  }
  drawn.held_signal(record_.inputs.col(column), {colour::green, "input", 1.3});
  return drawn;
}

Chart RecordCharts::output(const std::string& name, Index column, const Rows& modelled,
                           const std::string& label,
                           std::span<const runtime::RowSpan> set_aside) const {
  const auto measured = record_.outputs.col(column);
  Chart drawn = chart(fmt::format("Measured and {}: {}", label, name),
                      Extent{}.add(measured).add(modelled.col(column)).axis(name), 270);
  draw_measured(drawn, measured);
  drawn.signal(modelled.col(column), {colour::blue, label, 1.1});
  for (const runtime::RowSpan& rows : set_aside | std::views::take(300))
    drawn.dots(Rows{{static_cast<double>(rows.first), measured[rows.first]}},
               {colour::black, "set aside"});
  return drawn;
}

Chart RecordCharts::residuals(const std::string& name, const Signal& values) const {
  Chart drawn =
      chart("Residuals of " + name, Extent{0, 0}.add(values).axis("residual"), low_height);
  drawn.signal(values, {colour::grey, "measured minus fitted", 1});
  drawn.level(0, {colour::black, "", 1});
  return drawn;
}

Chart RecordCharts::limits(const runtime::MeasuredQuantity& measured,
                           const compiler::Property& property,
                           const std::optional<runtime::Refutation>& refutation) const {
  const auto limits = measured.quantity.limits | std::views::take(200);
  Extent extent = Extent{}.add(measured.values);
  for (const auto& limit : limits) extent.add(limit.value);
  const Axis y = extent.axis(measured.quantity.name);
  Chart drawn = chart(fmt::format("{} as measured in {}", measured.quantity.name,
                                  std::filesystem::path(record_.name).filename().string()),
                      y, 240);
  for (const auto& limit : limits) {
    if (!refutation || refutation->rows.record != measured.record || refutation->node != limit.node)
      continue;
    const double wider = 0.5 + time_.upper / 400;
    const double from = static_cast<double>(refutation->rows.first) - wider;
    const double to = static_cast<double>(refutation->rows.last) + wider;
    drawn.area(Rows{{from, y.lower}, {from, y.upper}, {to, y.upper}, {to, y.lower}},
               {colour::vermilion, "refutes it", 0});
  }
  draw_measured(drawn, measured.values);
  for (const auto& limit : limits) {
    const bool plain =
        std::ranges::contains(property.convex, limit.node, &compiler::Obligation::node);
    drawn.level(limit.value, plain
                                 ? Style{colour::vermilion, "limit", 2.2}
                                 : Style{colour::vermilion, "limit under a condition", 1.6, "5 5"});
  }
  return drawn;
}

Chart correlation_chart(std::string title, const runtime::Correlation& correlation,
                        const runtime::Correlation* coloured, Index first,
                        const compiler::Clock& clock) {
  const auto& [values, bounds] = correlation;
  const Index count = values.size() - first;
  Extent extent = Extent{}.add(values.tail(count)).add(bounds).add(-bounds);
  Vector before = coloured != nullptr ? coloured->values : Vector();
  if (coloured != nullptr) extent.add(before);
  Axis lag = time_axis(values.size() - 1, clock);
  lag.name.replace(0, 4, "lag");
  lag.lower = -0.5;
  lag.upper += 0.5;
  Chart chart(std::move(title), lag, extent.axis("correlation"), full_width / 2, 230);
  chart.band(-bounds, bounds, {colour::grey, "99%"});
  if (coloured != nullptr) chart.signal(before, {colour::orange, "as is", 1.2});
  for (Index k = first; k < values.size(); ++k) {
    const auto x = static_cast<double>(k);
    chart.line(Rows{{x, 0}, {x, values[k]}}, std::abs(values[k]) > bounds[k]
                                                 ? Style{colour::vermilion, "", 3}
                                                 : Style{colour::blue, "whitened", 3});
  }
  return chart;
}

}  // namespace ltlpc::cli
