#include "ltlpc/runtime/verify.hpp"

#include <algorithm>
#include <cmath>

#include "checks/checks.hpp"

namespace ltlpc::runtime {
namespace {

std::vector<TestedRange> tested_ranges(const Dataset& data) {
  std::vector<TestedRange> ranges;
  for (std::size_t i = 0; i < data.inputs.size(); ++i) {
    const SignalStatistics& values = data.inputs[i];
    const double also = data.from_rest ? data.spec->inputs[i].rest : values.lowest;
    ranges.push_back({std::min(values.lowest, also), std::max(values.highest, also)});
  }
  return ranges;
}

/// Summarises and checks one output. Returns its paths.
std::vector<Path> examine(const Inference& inference, Index output, Verification& result) {
  const Task& task = inference.tasks[output];
  const Explorer& explorer = inference.searches[output].front();
  const Residuals residuals = examine_residuals(task, explorer);
  std::ranges::move(residual_checks(task, explorer, residuals), std::back_inserter(result.checks));
  if (task.prior) {
    result.checks.push_back(
        prior_check(task.data.spec->outputs[output].name, inference.conflicts[output]));
  } else {
    result.checks.push_back(excitation_check(task, explorer, result.properties));
  }
  result.checks.push_back(clipping_check(task.data, output));

  OutputSummary& summary = result.summary.outputs.emplace_back();
  const double deviation = task.data.outputs[output].deviation;
  // Under drift, an unknown offset need not lie at the residuals' mean.
  const bool free_level = !task.data.spec->model || !task.data.spec->model->offset;
  const auto count = static_cast<double>(task.data.outputs[output].count);
  const double mean = free_level ? residuals.sums.total / count : 0;
  summary.noise_level = std::sqrt(std::max(0.0, residuals.sums.squares / count - mean * mean));
  summary.fit = deviation > summary.noise_level ? 1 - summary.noise_level / deviation : 0;
  std::vector<Path> paths;
  for (Index i = 0; i < std::ssize(task.data.inputs); ++i) {
    summary.paths.push_back(paths.emplace_back(path_of(inference.posterior, output, i)).summary);
  }
  return paths;
}

void assess_all(const compiler::Specification& spec, const Posterior& posterior,
                const VerifyOptions& options, Verification& result) {
  for (const compiler::Property& property : spec.properties) {
    result.properties.push_back(assess(spec, property, posterior, options));
  }
}

}  // namespace

Verification verify(const compiler::Specification& spec, std::span<const Record> records,
                    const VerifyOptions& options) {
  options.validate();
  Verification result{.summary = {.period = common_period(records, spec.records.period)}};
  if (records.empty()) {
    result.posterior = infer(spec, records, options.execution);
    assess_all(spec, result.posterior, options, result);
    return result;
  }
  const Dataset data = make_dataset(spec, records);
  Inference inference = make_inference(data, options.execution);
  assess_all(spec, inference.posterior, options, result);

  std::vector<std::vector<Path>> paths;
  for (Index o = 0; o < std::ssize(spec.outputs); ++o) {
    paths.push_back(examine(inference, o, result));
  }
  std::ranges::move(agreement_checks(data, inference, options, result.properties),
                    std::back_inserter(result.checks));
  result.summary.inputs = tested_ranges(data);
  for (std::size_t i = 0; i < spec.inputs.size(); ++i) {
    result.checks.push_back(range_check(spec.inputs[i], result.summary.inputs[i]));
  }
  for (const compiler::Property& property : spec.properties) {
    result.checks.push_back(horizon_check(spec, property, paths));
  }
  if (std::ranges::count(result.checks, Check::Status::misfit, &Check::status) > 0) {
    for (Assessment& assessment : result.properties) assessment.verdict = Verdict::misfit;
  }
  result.posterior = std::move(inference.posterior);
  return result;
}

}  // namespace ltlpc::runtime
