#include "feasible/finite.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "ltlpc/compiler/lowering.hpp"

namespace ltlpc::compiler {
namespace {

using solver::Polytope;
using solver::PowerMap;

/// Makes symmetric a range that is so but for the rounding of its ends and of `rest`, such as
/// [0.1, 0.5] about 0.3. Otherwise some facets would come twice, a last digit apart.
void restore_symmetry(Specification& spec) {
  for (Polytope::Factor& factor : spec.input_set.factors) {
    if (factor.vertices.size() != 2 || factor.axes.size() != 1) continue;
    const double reach = factor.vertices.cwiseAbs().maxCoeff();
    const double size = std::abs(spec.inputs[factor.axes[0]].rest) + reach;
    const double rounding =
        std::min(4 * std::numeric_limits<double>::epsilon() * size, 1e-12 * reach);
    if (std::abs(factor.vertices.sum()) <= rounding) factor.vertices << -reach, reach;
  }
}

/// Writes x(0) = S·ξ, where the states that have one value share one coordinate of ξ, which is 1.
/// Replaces the initial set by that of ξ, and returns S.
Matrix factor_start(Specification& spec, Index states) {
  const Polytope start = std::exchange(spec.initial_set, {});
  Matrix seeds = Matrix::Zero(states, start.dimension() + 1);
  Vector point = Vector::Zero(states);
  Index used = 0;
  for (Polytope::Factor factor : start.factors) {
    if (factor.vertices.rows() == 1) {
      point(factor.axes) = factor.vertices.row(0);
      continue;
    }
    for (Index& axis : factor.axes) {
      seeds(axis, used) = 1;
      axis = used++;
    }
    spec.initial_set.factors.push_back(std::move(factor));
  }
  if (!point.isZero(0)) {
    seeds.col(used) = point;
    spec.initial_set.factors.push_back({{used++}, Rows::Ones(1, 1)});
  }
  return seeds.leftCols(used);
}

/// Model::response(), with the powers of A left as formulas. The free response starts from
/// `starts`.
PowerMap exact_response(const Model& model, const ResponseLayout& layout, const Matrix& starts) {
  PowerMap map{model.parameters(), model.basis.A,
               Matrix(model.states(), model.inputs() + starts.cols())};
  map.seeds.leftCols(model.inputs()) = model.basis.B;
  map.seeds.rightCols(starts.cols()) = starts;
  map.entry = [&model, layout](Index index) -> PowerMap::Entry {
    const Index output = index / layout.per_output();
    const Index first = output * model.parameters_per_output();
    if (index == layout.offset(output)) {
      if (model.offset) return {.constant = (*model.offset)[output]};
      return {.column = first + model.parameters_per_output() - 1};
    }
    if (const Index place = index - layout.free(output, 0, 0); place >= 0) {
      return {place / layout.states, layout.inputs + place % layout.states, first};
    }
    const Index place = index - layout.impulse(output, 0, 0);
    const Index age = place / layout.inputs - model.delay;
    const Index input = place % layout.inputs;
    if (age != 0) return age < 0 ? PowerMap::Entry{} : PowerMap::Entry{age - 1, input, first};
    if (model.feedthrough) return {.constant = (*model.feedthrough)(output, input)};
    return {.column = first + model.states() + input};
  };
  return map;
}

/// Drops the times by which a stable model has long settled, whose rows would repeat earlier ones
/// to 13 digits. A limit at rest keeps them all, since there the smallest rows count as much as
/// any.
Property without_settled_times(const Specification& spec, const Property& property) {
  const Model& model = *spec.model;
  if (property.horizon <= 4 * model.states() + model.delay + 16) return property;
  const bool from_rest = spec.initial_set.dimension() == 0;
  std::optional<Index> settled;
  try {
    settled = settling_length(model, 1e-13, !from_rest);
  } catch (const solver::LimitError&) {
    settled.reset();  // it settles past any horizon
  }
  if (!settled) return property;
  const Index span = *settled + model.states() + longest_lag(property);
  std::vector<Obligation> obligations = property.convex;
  for (auto& [node, times] : obligations) {
    const Comparison& comparison = property.nodes[node].comparison;
    double distance = comparison.limit;
    bool varies = false;
    for (const Term& term : comparison.terms) {
      if (term.kind != Term::Kind::offset) continue;
      varies = varies || !model.offset;
      distance -= model.offset ? term.coefficient * (*model.offset)[term.signal] : 0;
    }
    if (distance == 0 && !varies) continue;
    if (from_rest) times = {{std::min(times.back().last, span), std::min(times.back().last, span)}};
    for (Interval& interval : times) interval.last = std::min(interval.last, interval.first + span);
  }
  return with_obligations(property, std::move(obligations));
}

}  // namespace

Index longest_lag(const Property& property) {
  Index lag = 0;
  for (const Node& node : property.nodes) {
    for (const Term& term : node.comparison.terms) lag = std::max(lag, term.lag);
  }
  return lag;
}

Property with_obligations(Property property, std::vector<Obligation> obligations) {
  property.convex = std::move(obligations);
  property.endless = {};
  property.horizon = 0;
  for (const Obligation& obligation : property.convex) {
    property.horizon = std::max(property.horizon, obligation.times.back().last);
  }
  return property;
}

solver::Description finite_set(const Specification& spec, const Property& property,
                               const solver::DescribeOptions& options) {
  const Model& model = *spec.model;
  Specification plant{.source = spec.source,
                      .inputs = spec.inputs,
                      .outputs = spec.outputs,
                      .input_set = spec.input_set,
                      .model = model,
                      .initial_set = spec.initial_set};
  restore_symmetry(plant);
  const Matrix starts = factor_start(plant, model.states());
  const Property shortened = without_settled_times(plant, property);
  const ResponseLayout layout = response_layout(plant, shortened, std::nullopt);
  return solver::describe(lower(plant, shortened, layout), exact_response(model, layout, starts),
                          options);
}

}  // namespace ltlpc::compiler
