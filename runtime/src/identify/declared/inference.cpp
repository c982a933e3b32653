#include "identify/declared/inference.hpp"

#include <stdexcept>

#include "ltlpc/compiler/physical_model.hpp"

namespace ltlpc::runtime {
namespace {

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
  return {spec.prior->mean.segment(outputs.first * each, rows.rows()),
          rows(Eigen::indexing::all, used)};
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

/// The components of a physical sample, over its parameters and then any theta.
std::vector<Identified::Component> with_values(const Identified::Block& sample) {
  std::vector<Identified::Component> joint = sample.components;
  for (auto& [weight, member, law] : joint) {
    const PhysicalPlant& plant = *sample.members[member].physical();
    const Index theta = plant.model->has_theta() ? law.mean.size() : 0;
    solver::Gaussian both{Vector(plant.values.size() + theta),
                          Matrix::Zero(plant.values.size() + theta, theta)};
    both.mean << plant.values, law.mean.head(theta);
    both.factor.bottomRows(theta) = law.factor.topLeftCorner(theta, theta);
    law = std::move(both);
  }
  return joint;
}

}  // namespace

Inference make_inference(const Dataset& data, const solver::Execution& execution) {
  const compiler::Specification& spec = *data.spec;
  Inference result{.colours = std::vector<std::vector<Weighed>>(spec.outputs.size())};
  execution.for_each(spec.outputs.size(), [&](std::size_t o) {
    const auto output = static_cast<Index>(o);
    std::optional<solver::Gaussian> prior;
    if (spec.prior) prior = marginal_prior(spec, {output, 1});
    result.colours[o] = weigh_colours(data, output, prior, execution);
  });
  if (!spec.prior) {
    for (Index o = 0; o < spec.model->outputs; ++o) {
      result.blocks.push_back({{spec.model->for_output(o)}, scaled_components(result.colours[o])});
    }
    return result;
  }
  for (const Outputs run : independent_runs(spec)) {
    result.blocks.push_back(
        {{model_for(*spec.model, run)},
         declared_components(marginal_prior(spec, run),
                             std::span(result.colours).subspan(run.first, run.count),
                             result.conflicts)});
  }
  return result;
}

Identified declared_prior(const compiler::Specification& spec) {
  if (spec.physical) {
    throw std::invalid_argument(
        "nothing is known about theta: give a record, or give the model its `C`");
  }
  if (!spec.model || !spec.prior) {
    throw std::invalid_argument(
        "nothing is known about the plant: give a record, or declare a model and a prior");
  }
  Identified posterior;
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
    if (block.members.front().learned() != nullptr) {
      throw std::invalid_argument("only a declared model has one list of parameters");
    }
    laws.push_back(merged(block.members.front().physical() != nullptr ? with_values(block)
                                                                      : block.components));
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
