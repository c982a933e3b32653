#include "pictures/loop_charts.hpp"

#include <fmt/format.h>

#include <cmath>

#include "ltlpc/runtime/loop_portrait.hpp"
#include "pictures/signal_charts.hpp"

namespace ltlpc::cli {
namespace {

/// Of the places where `crossing` passes a whole number, the one where `distance` is least: its
/// row, with a fraction.
std::optional<double> nearest_crossing(const Eigen::ArrayXd& crossing,
                                       const Eigen::ArrayXd& distance) {
  std::optional<double> found;
  for (Index k = 1; k < crossing.size(); ++k) {
    if (std::floor(crossing[k]) == std::floor(crossing[k - 1])) continue;
    if (found && distance[k] >= distance[static_cast<Index>(*found)]) continue;
    const double level = std::floor(std::max(crossing[k], crossing[k - 1]));
    found = static_cast<double>(k) - (crossing[k] - level) / (crossing[k] - crossing[k - 1]);
  }
  return found;
}

double between_rows(const Signal& values, double row) {
  const Index before = std::min(static_cast<Index>(row), values.size() - 2);
  return std::lerp(values[before], values[before + 1], row - static_cast<double>(before));
}

}  // namespace

std::vector<Chart> loop_property_charts(const Job& job, const compiler::Property& property,
                                        const runtime::Identified& plant,
                                        const runtime::Assessment& assessment) {
  std::vector<runtime::Stress> stresses =
      runtime::loop_stress(job.spec, property, plant, assessment, job.execution);
  if (stresses.empty()) return {};
  const compiler::Clock clock =
      clock_for(plant.summary.period, stresses[0].band.rows(), property.clock);
  for (runtime::Stress& stress : stresses) stress.witness.clock = clock;
  std::vector<Chart> charts =
      input_charts(job.spec.seen(), stresses[0].witness.inputs, "Worst case", clock);
  for (const runtime::Stress& stress : stresses) charts.push_back(stress_chart(stress));
  return charts;
}

std::vector<Chart> loop_step_charts(const Job& job, Index free, const runtime::Identified& plant) {
  const compiler::Input& moved = job.spec.seen().inputs[free];
  std::vector<Chart> charts;
  for (runtime::Stress& stress : runtime::loop_step(job.spec, free, plant, job.execution)) {
    stress.witness.clock = clock_for(plant.summary.period, stress.band.rows(), job.clock);
    charts.push_back(
        stress_chart(stress, fmt::format("after a step of {} from {:g} to {:g}", moved.name,
                                         moved.rest, stress.witness.inputs(0, free))));
  }
  return charts;
}

std::vector<Chart> open_loop_charts(const Job& job, const runtime::Verification& verification) {
  const runtime::LoopSummary& loop = verification.loop.value();
  if (!loop.gain_margin) return {};
  const auto [frequencies, gain, phase] =
      runtime::open_loop(job.spec, verification.posterior, job.execution);
  const std::optional<double> period = verification.summary.period;
  const Vector places = (frequencies / period.value_or(1)).array().log10();
  Chart above = frequency_chart("Open loop: gain", period,
                                Axis::around("gain (dB)", std::min(gain.col(1).minCoeff(), 0.0),
                                             std::max(gain.col(1).maxCoeff(), 0.0)),
                                places, gain);
  Chart below = frequency_chart(
      "Open loop: phase", period,
      Axis::around("phase (degrees)", std::clamp(phase.col(1).minCoeff(), -360.0, -180.0),
                   std::max(phase.col(1).maxCoeff(), -180.0)),
      places, phase);
  above.level(0, {colour::grey, "gain of 1", 1, "4 4"});
  below.level(-180, {colour::grey, "-180\u00B0", 1, "4 4"});

  const Eigen::ArrayXd decibels = gain.col(1);
  const Eigen::ArrayXd turns = (phase.col(1).array() + 180) / 360;
  if (const auto row = nearest_crossing(turns, decibels.abs())) {
    const double place = between_rows(places, *row);
    const double height = between_rows(gain.col(1), *row);
    above.line(
        Rows{{place, 0}, {place, height}},
        {colour::vermilion,
         fmt::format("{}gain margin {:.2g}", height > 0 && loop.stable.inside > 0.5 ? "lower " : "",
                     std::pow(10, -height / 20)),
         2.6});
  }
  if (const auto row = nearest_crossing(decibels / 1000, (turns - turns.round()).abs())) {
    const double place = between_rows(places, *row);
    const double angle = between_rows(phase.col(1), *row);
    below.line(Rows{{place, angle - std::remainder(angle + 180, 360)}, {place, angle}},
               {colour::vermilion,
                fmt::format("phase margin {:.0f}\u00B0", loop.phase_margin.value()[1]), 2.6});
  }
  return {above, below};
}

}  // namespace ltlpc::cli
