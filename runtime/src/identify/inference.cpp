#include "identify/inference.hpp"

#include <fmt/format.h>

#include <cmath>
#include <stdexcept>

namespace ltlpc::runtime {
namespace {

constexpr Index most_learned_inputs = 12;
constexpr Index most_weights = 1000;

/// The outputs first..first+count-1.
struct Outputs {
  Index first = 0;
  Index count = 0;
};

solver::Gaussian marginal_prior(const compiler::Specification& spec, Outputs outputs) {
  const Index each = spec.model->parameters_per_output();
  const auto rows = spec.prior->factor.middleRows(outputs.first * each, outputs.count * each);
  std::vector<Index> used;
  for (Index k = 0; k < rows.cols(); ++k) {
    if (!rows.col(k).isZero(0)) used.push_back(k);
  }
  return {spec.prior->mean.segment(outputs.first * each, rows.rows()), rows(Eigen::all, used)};
}

/// The shortest runs of outputs that the declared prior leaves independent of each other.
std::vector<Outputs> independent_runs(const compiler::Specification& spec) {
  const Index each = spec.model->parameters_per_output();
  const Matrix& factor = spec.prior->factor;
  const Vector sizes = factor.rowwise().norm();
  std::vector<Outputs> runs{{}};
  for (Index next = 1; next <= spec.model->outputs; ++next) {
    const Index begin = runs.back().first * each;
    const Index own = ++runs.back().count * each;
    const Index later = factor.rows() - begin - own;
    if (later == 0) break;
    const Matrix ties = factor.middleRows(begin, own) * factor.bottomRows(later).transpose();
    const Matrix rounding = 1e-13 * sizes.segment(begin, own) * sizes.tail(later).transpose();
    if ((ties.array().abs() <= rounding.array()).all()) runs.push_back({next, 0});
  }
  return runs;
}

compiler::Model model_for(compiler::Model model, Outputs outputs) {
  model.outputs = outputs.count;
  if (auto& D = model.feedthrough) D = D->middleRows(outputs.first, outputs.count).eval();
  if (auto& offset = model.offset) offset = offset->segment(outputs.first, outputs.count).eval();
  return model;
}

NoiseModel noise_of(const Task& task, const Explorer& explorer) {
  const auto [ar, factor] = as_autoregression(explorer.colour());
  const double variance = factor * explorer.best_setting().variance;
  const Index spacing = task.data.spacing[task.output];
  if (spacing == 1 || ar.size() == 0) return {ar, variance};
  // Nothing shows the noise between sparse measurements; take the simplest that agrees with them.
  const Vector covariances = Colour::of_ar(ar).autocovariances();
  const double first =
      std::pow(std::max(0.0, covariances[1] / covariances[0]), 1 / static_cast<double>(spacing));
  return {Vector::Constant(1, first), variance * covariances[0] * (1 - first * first)};
}

void require_within_limits(const compiler::Specification& spec) {
  if (!spec.model && std::ssize(spec.inputs) > most_learned_inputs) {
    throw solver::LimitError(fmt::format(
        "a model is learned for at most {} inputs; for more, declare one", most_learned_inputs));
  }
  if (spec.model && spec.model->parameters_per_output() > most_weights) {
    throw solver::LimitError(
        fmt::format("records are fitted with at most {} parameters an output", most_weights));
  }
}

}  // namespace

Inference make_inference(const Dataset& data, const solver::Execution& execution,
                         const Inference* similar) {
  const compiler::Specification& spec = *data.spec;
  require_within_limits(spec);
  if (const std::string fault = why_uninformative(data); !fault.empty()) {
    const std::string& file =
        data.segments.empty() ? spec.source.name : data.segments[0].record->name;
    throw UninformativeRecords(file, fault);
  }
  Inference result;
  const std::size_t outputs = spec.outputs.size();
  for (Index o = 0; o < std::ssize(spec.outputs); ++o) {
    result.tasks.push_back({data, o, execution, ModelSpace(data, o)});
    if (spec.prior) result.tasks.back().prior = marginal_prior(spec, {o, 1});
  }
  result.searches.resize(outputs);
  if (!spec.prior) result.posterior.blocks.resize(outputs);
  if (similar == nullptr) execution.report("learning from the records", 0);
  execution.for_each(outputs, [&](std::size_t o) {
    const Task& task = result.tasks[o];
    result.searches[o] = search(task, similar != nullptr ? &similar->searches[o].front() : nullptr);
    if (!spec.prior) result.posterior.blocks[o] = learned_block(task, result.searches[o]);
  });
  for (std::size_t o = 0; o < outputs; ++o) {
    result.posterior.noise.push_back(noise_of(result.tasks[o], result.searches[o].front()));
  }
  if (!spec.prior) return result;
  for (const Outputs run : independent_runs(spec)) {
    result.posterior.blocks.push_back(
        {{model_for(*spec.model, run)},
         declared_components(marginal_prior(spec, run),
                             std::span(result.searches).subspan(run.first, run.count),
                             result.conflicts)});
  }
  return result;
}

Posterior declared_prior(const compiler::Specification& spec) {
  if (!spec.model || !spec.prior) {
    throw std::invalid_argument(
        "nothing is known about the plant: give a record, or declare a model and a prior");
  }
  Posterior posterior;
  for (const Outputs run : independent_runs(spec)) {
    posterior.blocks.push_back(
        {{model_for(*spec.model, run)}, {{1, 0, marginal_prior(spec, run)}}});
  }
  if (spec.noise && spec.noise->variance) {
    for (const double variance : *spec.noise->variance) posterior.noise.push_back({{}, variance});
  }
  return posterior;
}

solver::Gaussian Identified::parameters() const {
  std::vector<solver::Gaussian> laws;
  Index rows = 0;
  Index columns = 0;
  for (const Block& block : blocks) {
    if (block.members.size() != 1) {
      throw std::invalid_argument("only a declared model has one list of parameters");
    }
    laws.push_back(merged(block.components));
    rows += laws.back().factor.rows();
    columns += laws.back().factor.cols();
  }
  solver::Gaussian joint{Vector(rows), Matrix::Zero(rows, columns)};
  rows = columns = 0;
  for (const auto& [mean, factor] : laws) {
    joint.mean.segment(rows, mean.size()) = mean;
    joint.factor.block(rows, columns, factor.rows(), factor.cols()) = factor;
    rows += factor.rows();
    columns += factor.cols();
  }
  return joint;
}

}  // namespace ltlpc::runtime
