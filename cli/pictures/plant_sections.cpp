#include "pictures/plant_sections.hpp"

#include <fmt/format.h>

#include <numbers>

#include "ltlpc/runtime/record_wording.hpp"
#include "ltlpc/runtime/summary.hpp"
#include "ltlpc/runtime/wording.hpp"
#include "pictures/record_charts.hpp"
#include "pictures/signal_charts.hpp"

namespace ltlpc::cli {
namespace {

constexpr std::size_t most_signals = 6;

/// Inputs above outputs, on one axis of time.
void add_record(Html& page, const compiler::Specification& spec, const RecordCharts& charts,
                const runtime::Record& record, const auto& draw_output) {
  page.element("h3", record.name);
  page.list(wording::reading(record));
  page.some_of(spec.inputs.size(), most_signals, "input", "", [&](std::size_t i) {
    page.figure(charts.input(spec.inputs[i], static_cast<Index>(i), record.starts_at_rest(spec)));
  });
  page.some_of(spec.outputs.size(), most_signals, "output", "",
               [&](std::size_t o) { draw_output(spec.outputs[o].name, static_cast<Index>(o)); });
}

void add_correlations(Html& page, const compiler::Specification& spec,
                      const runtime::Identified& plant, std::span<const Rows> residuals) {
  page.element("h2", "What the model leaves unexplained");
  page.element(
      "p",
      "Where the model is right, the bars stay within the band but for about one in a "
      "hundred. Bars beyond it against an input point to dynamics that were missed. "
      "Against the residuals' own past, they point to noise that the model does not have.");
  const Index longest =
      std::ranges::max(residuals, {}, [](const Rows& own) { return own.rows(); }).rows();
  const Index lags = std::clamp<Index>(longest / 4, 2, 41);
  const compiler::Clock clock = clock_for(plant.summary.period, lags);
  page.some_of(spec.outputs.size(), most_signals, "output", "", [&](std::size_t o) {
    const auto found =
        runtime::residual_correlations(plant, residuals, static_cast<Index>(o), lags);
    const std::string& name = spec.outputs[o].name;
    const bool coloured = !plant.noise.empty() && plant.noise[o].ar.size() > 0;
    page.figure(correlation_chart(fmt::format("Residuals of {} against their past", name),
                                  found.whitened, coloured ? &found.own : nullptr, 1, clock));
    page.some_of(spec.inputs.size(), most_signals, "input", "", [&](std::size_t i) {
      // An input that never moves correlates with nothing.
      if (found.inputs[i].values.array().isNaN().all()) return;
      page.figure(
          correlation_chart(fmt::format("Residuals of {} against {}", name, spec.inputs[i].name),
                            found.inputs[i], nullptr, 0, clock));
    });
  });
}

/// Long enough to see a path settle.
Index step_length(const compiler::Specification& spec, const runtime::Identified& plant,
                  Index output, Index input) {
  Index length = 0;
  if (!plant.summary.outputs.empty())
    length = 2 * plant.summary.outputs[output].paths[input].settling_time.value_or(0);
  if (length > 0) return std::clamp<Index>(length, 20, 100'000) + 1;
  for (const compiler::Property& property : spec.properties)
    length = std::max(length, property.horizon);
  for (const runtime::Record& record : *plant.records)
    length = std::max(length, record.rows() / 10);
  return std::clamp<Index>(length, 20, 5000) + 1;
}

}  // namespace

void add_records(Html& page, const Job& job, const Outcome& outcome) {
  const compiler::Specification& spec = job.spec;
  const runtime::Identified& plant = outcome.verification.posterior;
  const std::vector<runtime::Record>& records = outcome.records();
  if (!outcome.validations.empty()) {
    page.element("h2", "Validation");
    page.element(
        "p", "The plant was not learned from these records. It predicts them from their inputs.");
  }
  page.some_of(outcome.validations.size(), 6, "record", "", [&](std::size_t i) {
    const runtime::Validation& own = outcome.validations[i];
    const RecordCharts charts(own.record, plant.summary.period);
    add_record(page, spec, charts, own.record, [&](const std::string& name, Index o) {
      page.figure(charts.output(name, o, own.predicted, "predicted", {}));
    });
    page.list(wording::validation(spec, own));
  });

  page.element("h2", "How the model fits the records");
  std::vector<Rows> residuals;
  page.some_of(records.size(), 6, "record", "", [&](std::size_t r) {
    const RecordCharts charts(records[r], plant.summary.period);
    runtime::FittedRecord fitted = runtime::fitted_record(spec, plant, records[r]);
    residuals.push_back(std::move(fitted.residuals));
    add_record(page, spec, charts, records[r], [&](const std::string& name, Index o) {
      std::vector<runtime::RowSpan> wild = plant.summary.outputs[o].set_aside;
      std::erase_if(wild, [&](const runtime::RowSpan& rows) { return rows.record != r; });
      page.figure(charts.output(name, o, fitted.outputs, "fitted", wild));
      page.figure(charts.residuals(name, residuals[r].col(o)));
    });
  });
  while (residuals.size() < records.size())
    residuals.push_back(runtime::fitted_record(spec, plant, records[residuals.size()]).residuals);
  for (std::size_t o = 0; o < spec.outputs.size(); ++o) {
    for (const auto& [record, first, last] : plant.summary.outputs[o].set_aside)
      residuals[record].col(static_cast<Index>(o))(Eigen::seq(first, last)).setConstant(NAN);
  }
  add_correlations(page, spec, plant, residuals);
}

void add_responses(Html& page, const Job& job, const Outcome& outcome) {
  const compiler::Specification& spec = job.spec;
  const runtime::Identified& plant = outcome.verification.posterior;
  page.element("h2", "Step and frequency response");
  const std::size_t inputs = spec.inputs.size();
  page.some_of(spec.outputs.size() * inputs, 16, "input and output", "", [&](std::size_t path) {
    const auto o = static_cast<Index>(path / inputs);
    const auto i = static_cast<Index>(path % inputs);
    const Index length = step_length(spec, plant, o, i);
    const Index stride = 1 + length / 2000;
    const std::optional<double> period = plant.summary.period;
    compiler::Clock clock = clock_for(period, length, job.clock);
    clock.period *= static_cast<double>(stride);
    page.figure(step_chart(spec.inputs[i].name, spec.outputs[o].name,
                           runtime::step_response(plant, o, i, length, stride), clock));
    // From well below the slowest corner up to half the sampling rate, evenly in the logarithm.
    const Vector decades =
        Vector::LinSpaced(300, std::log10(0.1 / static_cast<double>(length)), std::log10(0.4999));
    const runtime::FrequencyResponse response = runtime::frequency_response(
        spec, plant, o, i, (decades * std::numbers::ln10).array().exp(), job.execution.seed);
    if (response.gain.rows() == 0)
      return page.element("p", "The model has too many states to draw its frequency response.");
    page.figures(bode_charts(spec.inputs[i].name, spec.outputs[o].name, decades, response, period));
  });
}

}  // namespace ltlpc::cli
