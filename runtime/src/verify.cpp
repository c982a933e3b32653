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

/// The checks that only a learned model needs. `dynamics` is that check's place.
void examine_learned(const Task& task, const Explorer& explorer, std::span<const Path> paths,
                     std::vector<Check>& checks, std::size_t dynamics, std::span<Doubt> doubts) {
  const compiler::Specification& spec = *task.data.spec;
  // A long series follows a sharp or late feature as a Fourier series follows an edge.
  const bool strained = checks[dynamics].status != Check::Status::ok ||
                        std::ranges::any_of(explorer.best(), [](const Channel& channel) {
                          return channel.order > Channel{}.order;
                        });
  for (std::size_t p = 0; p < doubts.size(); ++p) {
    if (strained && depends_on_response(spec.properties[p], task.output)) doubts[p].ripples = true;
  }
  const std::vector<Vector> residuals = residuals_by_segment(task, explorer.fit());
  weigh_late_responses(spec, task.output, late_responses(task, explorer, residuals), paths,
                       checks[dynamics], doubts);
  checks.push_back(feedback_check(task, explorer, residuals));
}

/// Summarises and checks one output. Returns its paths, and adds to each property's doubt.
std::vector<Path> examine(const Inference& inference, Index output, Verification& result,
                          std::span<Doubt> doubts) {
  const Task& task = inference.tasks[output];
  const Explorer& explorer = inference.searches[output].front();
  const Residuals residuals = examine_residuals(task, explorer);
  const std::size_t dynamics = result.checks.size();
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
  if (!task.data.spec->model) {
    examine_learned(task, explorer, paths, result.checks, dynamics, doubts);
  }
  return paths;
}

/// Withholds a verdict that the doubt could overturn, and a violation that only the learned prior's
/// spread gives.
void confirm(const compiler::Specification& spec, const compiler::Property& property,
             const Posterior& posterior, const VerifyOptions& options, const Doubt& doubt,
             Assessment& assessment) {
  const char* const late = "The late response that the model misses could overturn a verdict.";
  if (assessment.verdict == Verdict::undecided) return;
  const bool holds = assessment.verdict == Verdict::holds;
  const double room = 1 + doubt.share;
  if (doubt.share > 0 &&
      (!property.is_convex() || (holds && assessment.input_scale.value_or(room) < room))) {
    withhold(assessment, late);
  } else if (!holds && !spec.prior &&
             !definitely_violated(spec, property, posterior, options, doubt)) {
    withhold(assessment,
             doubt.share > 0
                 ? late
                 : "No definite input is shown to break it. The risk and the margin count "
                   "doubt about the response as swing, so they may be far too pessimistic. "
                   "Record for longer, with every input over its whole range and "
                   "switching fast as well as slowly.");
  }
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
  std::vector<Doubt> doubts(spec.properties.size());
  for (Index o = 0; o < std::ssize(spec.outputs); ++o) {
    paths.push_back(examine(inference, o, result, doubts));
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
  } else {
    for (std::size_t p = 0; p < doubts.size(); ++p) {
      confirm(spec, spec.properties[p], inference.posterior, options, doubts[p],
              result.properties[p]);
    }
  }
  result.posterior = std::move(inference.posterior);
  return result;
}

}  // namespace ltlpc::runtime
