#include "ltlpc/runtime/portrait.hpp"

#include <algorithm>
#include <limits>

#include "decide/convex.hpp"
#include "decide/drawn.hpp"
#include "ltlpc/compiler/lowering.hpp"
#include "ltlpc/solver/sampling.hpp"
#include "ltlpc/solver/statistics.hpp"

namespace ltlpc::runtime {
namespace {

using compiler::Quantity;
using compiler::Term;

/// As many draws as `most`, or fewer if each takes many operations.
Index affordable(Index most, Index operations) {
  constexpr Index budget = 400'000'000;
  return std::clamp<Index>(budget / operations, 40, most);
}

Vector mean_response(const solver::Distribution& responses, Index size) {
  Vector mean = Vector::Zero(size);
  Index first = 0;
  for (const solver::GaussianMixture& block : responses) {
    const Index length = block.components.front().map->shift.size();
    for (const auto& [weight, gaussian, map] : block.components) {
      mean.segment(first, length) += weight * (*map)(gaussian.mean);
    }
    first += length;
  }
  return mean;
}

/// The worst input of the mean response, and the node that it stresses. An endless always is cut
/// where the picture would not change.
std::pair<std::optional<compiler::Witness>, std::size_t> worst_case(
    const compiler::Specification& spec, const compiler::Property& property,
    compiler::ResponseLayout layout, const Posterior& posterior) {
  const Vector mean = mean_response(posterior.responses(layout), layout.size());
  if (!property.is_plain()) {
    const auto witness = compiler::Margins(spec, property, layout).worst_case(mean);
    return {witness, witness ? witness->failures.front().node : 0};
  }
  const solver::SupportSet set = compiler::lower(spec, property, layout);
  const solver::Tightest worst = solver::tightest(set, mean);
  if (worst.bound == nullptr) return {};
  if (property.is_endless() && layout.states == 0) {
    const Vector weights = solver::tangent(set, worst, mean);
    const Vector shares = weights.cwiseProduct(set.rows * mean + set.constants)
                              .segment(worst.chain->first_row, worst.bound->length * layout.inputs);
    Index kept = shares.size();
    for (double spare = 1e-3 * shares.sum(); kept > 0 && spare >= shares[kept - 1]; --kept)
      spare -= shares[kept - 1];
    layout.length = std::min(layout.length, std::max(property.horizon, kept / layout.inputs) + 1);
  }
  const Vector response = mean_response(posterior.responses(layout), layout.size());
  return {compiler::decide(spec, property, layout, response).witness, worst.bound->label};
}

/// A quantity over time, for one plant of the posterior.
Vector trace(const compiler::Specification& spec, const Posterior& posterior,
             const solver::Draw& draw, const Rows& gains, const Stress& stress) {
  const Rows& inputs = stress.witness.inputs;
  const Vector rest = spec.rest();
  Rows outputs(inputs.rows(), std::ssize(spec.outputs));
  Rows offsets(1, outputs.cols());
  for (Index first = 0, b = 0; b < std::ssize(posterior.blocks); ++b) {
    const Posterior::Block& block = posterior.blocks[b];
    const Member& model = block.members[block.components[draw.components[b]].member];
    outputs.middleCols(first, model.outputs()) =
        model.outputs(draw.parameters[b], inputs, rest, stress.witness.initial_state);
    offsets.middleCols(first, model.outputs()) =
        model.outputs(draw.parameters[b], rest.transpose(), rest, {});
    first += model.outputs();
  }
  Vector values = Vector::Constant(inputs.rows(), stress.quantity.shift);
  for (const auto& [kind, signal, lag, coefficient] : stress.quantity.terms) {
    const Index count = std::max<Index>(values.size() - lag, 0);
    if (kind == Term::Kind::swing && spec.initial_set.dimension() > 0)
      values.head(values.size() - count).setConstant(std::numeric_limits<double>::quiet_NaN());
    auto reached = values.tail(count).array();
    if (kind == Term::Kind::input)
      reached += coefficient * (inputs.col(signal).head(count).array() - rest[signal]);
    if (kind == Term::Kind::swing)
      reached += coefficient * (outputs.col(signal).head(count).array() - offsets(0, signal));
    if (kind == Term::Kind::final)
      reached += coefficient * (inputs.topRows(count).rowwise() - rest.transpose())
                                   .lazyProduct(gains.row(signal).transpose())
                                   .array();
    if (kind == Term::Kind::offset) reached += coefficient * offsets(0, signal);
  }
  return values;
}

}  // namespace

Vector sampled_margins(const compiler::Specification& spec, const compiler::Property& property,
                       const Posterior& posterior, const solver::Execution& execution) {
  if (posterior.is_sample()) return drawn_margins(spec, property, posterior, execution);
  const compiler::ResponseLayout layout = posterior.layout(spec, property);
  const solver::Distribution responses = posterior.responses(layout);
  if (!property.is_plain())
    return drawn_slacks({spec, property, layout}, responses, execution).rowwise().minCoeff();
  const solver::SupportSet set = compiler::lower(spec, property, layout);
  const Index parameters = posterior.blocks.front().members.front().parameters();
  const std::vector<solver::Draw> draws =
      solver::draw(responses, execution.seed, 0,
                   affordable(4096, layout.size() * parameters + 8 * set.rows.rows()));
  Vector margins(draws.size());
  execution.for_each(draws.size(), [&](std::size_t i) {
    margins[static_cast<Index>(i)] = solver::tightest(set, draws[i].point(responses)).slack;
  });
  return margins;
}

std::optional<Stress> stress(const compiler::Specification& spec,
                             const compiler::Property& property, const Posterior& posterior,
                             const Assessment& assessment, const solver::Execution& execution) {
  std::vector<Quantity> candidates = compiler::quantities(spec, property);
  std::erase_if(candidates, [](const Quantity& quantity) { return !quantity.involves_output(); });
  if (candidates.empty()) return std::nullopt;
  Stress result{.quantity = candidates.back()};
  const compiler::ResponseLayout layout = posterior.layout(spec, property);
  if (property.is_convex()) {
    auto [witness, node] = worst_case(spec, property, layout, posterior);
    if (!witness) return std::nullopt;
    result.witness = std::move(*witness);
    for (const Quantity& quantity : candidates) {
      if (std::ranges::contains(quantity.limits, node, &Quantity::Limit::node))
        result.quantity = quantity;
    }
  } else if (assessment.counterexample) {
    result.witness = assessment.counterexample->witness;
  } else {
    return std::nullopt;
  }

  const Index length = result.witness.inputs.rows();
  const Index states = posterior.blocks.front().members.front().parameters();
  const Index count = affordable(512, length * layout.outputs * (states * states + 100));
  const compiler::ResponseLayout levels{layout.inputs, layout.outputs, 0, 0, false, layout.gains};
  const solver::Distribution responses = posterior.responses(levels);
  const std::vector<solver::Draw> draws = solver::draw(responses, execution.seed, 0, count);
  Rows traces(length, count);
  execution.for_each(draws.size(), [&](std::size_t i) {
    const Rows gains = draws[i]
                           .point(responses)
                           .reshaped<Eigen::RowMajor>(levels.outputs, levels.per_output())
                           .leftCols(levels.per_output() - 1);
    traces.col(static_cast<Index>(i)) = trace(spec, posterior, draws[i], gains, result);
  });
  result.band = solver::row_quantiles(traces);
  return result;
}

}  // namespace ltlpc::runtime
