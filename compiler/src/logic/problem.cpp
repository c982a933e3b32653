#include "logic/problem.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <tuple>

#include "ltlpc/solver/execution.hpp"

namespace ltlpc::compiler::logic {
namespace {

/// The most numbers that all quantities may need for one plant.
constexpr Index max_weights = 20'000'000;

bool divides(double divisor, double value) {
  return value == 0 ||
         (std::isnormal(value / divisor) && std::fma(value / divisor, divisor, -value) == 0);
}

/// The first coefficient if dividing by it rounds nothing, and otherwise its sign.
double common_factor(const Comparison& inequality) {
  if (inequality.terms.empty()) return 1;
  const double first = inequality.terms.front().coefficient;
  const bool exact = divides(first, inequality.limit) &&
                     std::ranges::all_of(inequality.terms, [&](const Term& term) {
                       return divides(first, term.coefficient);
                     });
  return exact ? first : std::copysign(1.0, first);
}

Index least_lag(const std::vector<Term>& terms) {
  Index least = forever;
  for (const Term& term : terms) {
    if (term.kind != Term::Kind::offset) least = std::min(least, term.lag);
  }
  return least == forever ? 0 : least;
}

/// Whether no value meets two thresholds of opposite signs on one quantity.
bool exclude(const Threshold& one, const Threshold& other) {
  return one.limit < -other.limit || (one.limit == -other.limit && (one.strict || other.strict));
}

}  // namespace

void Box::narrow(const Threshold& bound) {
  if (bound.sign > 0) upper[bound.unknown] = std::min(upper[bound.unknown], bound.limit);
  if (bound.sign < 0) lower[bound.unknown] = std::max(lower[bound.unknown], 0 - bound.limit);
}

Problem::Problem(const Specification& specification, const Property& property,
                 const ResponseLayout& response_layout, std::span<const Obligation> obligations)
    : spec(specification),
      layout(response_layout),
      circuit(unroll(specification, property, obligations)),
      branches(circuit) {
  add_thresholds();
  std::vector<Gate> order(thresholds.size());
  std::iota(order.begin(), order.end(), 0);
  const auto place = [&](Gate leaf) {
    return std::pair(thresholds[leaf].quantity, thresholds[leaf].time);
  };
  std::ranges::sort(order, {}, [&](Gate leaf) {
    const Threshold& threshold = thresholds[leaf];
    return std::tuple(place(leaf), threshold.sign, threshold.limit, !threshold.strict, leaf);
  });
  for (auto first = order.begin(); first != order.end();) {
    const auto end =
        std::find_if(first, order.end(), [&](Gate leaf) { return place(leaf) != place(*first); });
    relate({first, end});
    first = end;
  }
  set_box();
  branches.take_work();
}

void Problem::add_thresholds() {
  std::map<std::vector<Term>, std::size_t> known;
  for (const Condition& condition : circuit.conditions) {
    const double factor = common_factor(condition.inequality);
    const Index lag = least_lag(condition.inequality.terms);
    Quantity shape{condition.inequality.terms, !reads_output(condition.inequality)};
    for (Term& term : shape.terms) {
      term.coefficient /= factor;
      term.lag = term.kind == Term::Kind::offset ? 0 : term.lag - lag;
    }
    const auto [entry, is_new] = known.try_emplace(shape.terms, quantities.size());
    if (is_new) quantities.push_back(shape);
    const bool is_bound =
        shape.of_inputs && shape.terms.size() == 1 && shape.terms.front().coefficient == 1;
    for (const Interval& times : condition.leaves.times()) {
      for (Index time = times.first - lag; time <= times.last - lag; ++time) {
        thresholds.push_back({entry->second, time, std::copysign(1.0, factor),
                              condition.inequality.limit / std::abs(factor),
                              condition.inequality.strict, shape.of_inputs,
                              is_bound ? time * layout.inputs + shape.terms.front().signal : -1});
      }
      Index& horizon = quantities[entry->second].horizon;
      horizon = std::max(horizon, times.last - lag);
    }
  }
  Index weights = 0;
  for (const Quantity& quantity : quantities) {
    weights += (quantity.horizon + 1) * (layout.inputs + layout.states);
  }
  if (weights > max_weights) {
    throw solver::LimitError(
        fmt::format("over its horizon, the formula has more than {} terms", max_weights));
  }
}

/// The leaves bound one quantity at one time: first from below, then from above, tightest first.
void Problem::relate(std::span<const Gate> leaves) {
  for (std::size_t i = 1; i < leaves.size(); ++i) {
    const Threshold& tighter = thresholds[leaves[i - 1]];
    const Threshold& looser = thresholds[leaves[i]];
    if (tighter.sign != looser.sign) continue;
    branches.imply(leaves[i - 1], leaves[i]);
    if (tighter.limit == looser.limit && tighter.strict == looser.strict) {
      branches.imply(leaves[i], leaves[i - 1]);
    }
  }
  const auto above =
      std::ranges::partition_point(leaves, [&](Gate leaf) { return thresholds[leaf].sign < 0; });
  for (const Gate leaf : std::span(above, leaves.end())) {
    const auto end = std::partition_point(leaves.begin(), above, [&](Gate below) {
      return exclude(thresholds[leaf], thresholds[below]);
    });
    if (end != leaves.begin()) branches.forbid(std::array{leaf, *(end - 1)});
  }
}

void Problem::set_box() {
  box = {Vector(first_state() + layout.states), Vector(first_state() + layout.states)};
  for (Index unknown = 0; unknown < first_state(); ++unknown) {
    const Input& input = spec.inputs[unknown % layout.inputs];
    box.lower[unknown] = input.lower - input.rest;
    box.upper[unknown] = input.upper - input.rest;
  }
  for (const solver::Polytope::Factor& factor : spec.initial_set.factors) {
    for (Index k = 0; k < factor.vertices.cols(); ++k) {
      box.lower[first_state() + factor.axes[k]] = factor.vertices.col(k).minCoeff();
      box.upper[first_state() + factor.axes[k]] = factor.vertices.col(k).maxCoeff();
    }
  }
  for (Gate leaf = 0; leaf < circuit.leaf_count(); ++leaf) {
    const Threshold& bound = thresholds[leaf];
    if (!bound.is_bound()) continue;
    const double least = bound.sign > 0 ? box.lower[bound.unknown] : -box.upper[bound.unknown];
    if (!bound.allows(bound.limit - least)) branches.forbid(std::array{leaf});
  }
  for (Gate leaf = 0; leaf < circuit.leaf_count() && !branches.exhausted(); ++leaf) {
    if (thresholds[leaf].is_bound() && branches.is_forced(leaf)) box.narrow(thresholds[leaf]);
  }
}

Box Problem::box_of(std::span<const Gate> leaves) const {
  Box narrowed = box;
  for (const Gate leaf : leaves) {
    if (thresholds[leaf].is_bound()) narrowed.narrow(thresholds[leaf]);
  }
  return narrowed;
}

solver::MarginProgram Problem::start_program(const Box& within) const {
  solver::MarginProgram program{{within.lower.begin(), within.lower.end()},
                                {within.upper.begin(), within.upper.end()}};
  for (const solver::Polytope::Factor& factor : spec.initial_set.factors) {
    if (factor.axes.size() == 1) continue;
    const Index first = std::ssize(program.lower);
    for (Index vertex = 0; vertex < factor.vertices.rows(); ++vertex) {
      program.entries.push_back({program.add_column(0, 1), 1});
    }
    program.end_equality(1);
    for (Index k = 0; k < factor.vertices.cols(); ++k) {
      program.entries.push_back({first_state() + factor.axes[k], -1});
      for (Index vertex = 0; vertex < factor.vertices.rows(); ++vertex) {
        program.entries.push_back({first + vertex, factor.vertices(vertex, k)});
      }
      program.end_equality(0);
    }
  }
  return program;
}

Vector Problem::unknowns_in(const Vector& solution) const {
  Vector point = solution.head(unknowns());
  Index first = unknowns();
  for (const solver::Polytope::Factor& factor : spec.initial_set.factors) {
    if (factor.axes.size() == 1) continue;
    const auto weights = solution.segment(first, factor.vertices.rows());
    for (Index k = 0; k < factor.vertices.cols(); ++k) {
      point[first_state() + factor.axes[k]] = factor.vertices.col(k).dot(weights) / weights.sum();
    }
    first += weights.size();
  }
  return point;
}

}  // namespace ltlpc::compiler::logic
