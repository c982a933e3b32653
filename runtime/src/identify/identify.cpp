#include <algorithm>
#include <cmath>
#include <set>

#include "identify/checks.hpp"
#include "identify/step_response.hpp"

namespace ltlpc::runtime {
namespace {

/// The same noise counted twice would look like twice the evidence.
std::vector<Repeat> drop_repeats(std::vector<Record>& records) {
  std::vector<Repeat> repeats;
  std::vector<Record> kept;
  for (Record& record : records) {
    const auto twin = std::ranges::find_if(
        kept, [&](const Record& earlier) { return same_numbers(record, earlier); });
    if (twin == kept.end()) {
      kept.push_back(std::move(record));
    } else {
      repeats.push_back({record.name, twin->name});
    }
  }
  records = std::move(kept);
  return repeats;
}

TestedRange tested_range(const Dataset& data, Index input) {
  std::set<double> levels;
  if (data.from_rest) levels.insert(data.spec->inputs[input].rest);
  for (const Segment& segment : data.segments) {
    for (Index t = segment.first; t < segment.end && std::ssize(levels) < many_levels; ++t) {
      levels.insert(segment.record->inputs(t, input));
    }
  }
  return {std::min(data.inputs[input].lowest, *levels.begin()),
          std::max(data.inputs[input].highest, *levels.rbegin()), std::ssize(levels)};
}

OutputSummary summarise(const Identified& plant, const Task& task, const ResidualSums& sums) {
  const Dataset& data = task.data;
  const SignalStatistics& values = data.outputs[task.output];
  OutputSummary summary{.lowest = values.lowest, .highest = values.highest};
  // Under drift, an unknown offset need not lie at the residuals' mean.
  const bool free_level = !data.spec->model || !data.spec->model->offset;
  const auto count = static_cast<double>(values.count);
  const double mean = free_level ? sums.total / count : 0;
  summary.noise_level = std::sqrt(std::max(0.0, sums.squares / count - mean * mean));
  if (values.deviation > summary.noise_level) {
    summary.fit = 1 - summary.noise_level / values.deviation;
  }
  for (Index i = 0; i < std::ssize(data.inputs); ++i) {
    summary.paths.push_back(path_of(plant, task.output, i));
  }
  return summary;
}

/// Summarises and checks one output.
void examine(const Inference& inference, Index output, Identified& plant) {
  const Task& task = inference.tasks[output];
  const Explorer& explorer = inference.searches[output].front();
  const Residuals residuals = examine_residuals(task, explorer);
  const double fit = plant.summary.outputs.emplace_back(summarise(plant, task, residuals.sums)).fit;
  const auto found = std::back_inserter(plant.findings);
  std::ranges::move(residual_checks(task, explorer, residuals, fit, *plant.records), found);
  if (task.prior) {
    plant.findings.push_back(prior_check(output, inference.conflicts[output]));
  } else {
    std::ranges::move(excitation_checks(task, explorer), found);
  }
  plant.findings.push_back(clipping_check(task.data, output));
  if (!task.data.spec->model) plant.findings.push_back(feedback_check(task, explorer));
}

}  // namespace

Identified identify(const compiler::Specification& spec, std::vector<Record> records,
                    const solver::Execution& execution) {
  const std::optional<double> period = common_period(records, spec.records.period);
  if (records.empty()) {
    Identified plant = declared_prior(spec);
    plant.summary.period = period;
    return plant;
  }
  std::vector<Repeat> repeats = drop_repeats(records);
  auto used = std::make_shared<const std::vector<Record>>(std::move(records));
  const Dataset data = make_dataset(spec, *used);
  Inference inference = make_inference(data, execution);

  Identified plant = std::move(inference.posterior);
  plant.records = std::move(used);
  plant.repeats = std::move(repeats);
  plant.summary.period = period;
  for (Index i = 0; i < std::ssize(spec.inputs); ++i) {
    plant.summary.inputs.push_back(tested_range(data, i));
  }
  for (Index o = 0; o < std::ssize(spec.outputs); ++o) examine(inference, o, plant);
  return plant;
}

Posterior infer(const compiler::Specification& spec, std::span<const Record> records,
                const solver::Execution& execution) {
  return identify(spec, {records.begin(), records.end()}, execution);
}

}  // namespace ltlpc::runtime
