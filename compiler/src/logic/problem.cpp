#include "logic/problem.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <tuple>

#include "ltlpc/solver/execution.hpp"
#include "scenario/input_limits.hpp"

namespace ltlpc::compiler::logic {
namespace {

/// The most numbers that all quantities may need for one plant.
constexpr Index max_weights = 20'000'000;

[[noreturn]] void too_many_terms() {
  throw solver::LimitError(
      fmt::format("over its horizon, the formula has more than {} terms", max_weights));
}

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

Problem::Problem(const Specification& specification, const ResponseLayout& response_layout,
                 std::shared_ptr<const Query> question, Index cap)
    : spec(specification),
      layout(response_layout),
      query(std::move(question)),
      circuit(unroll(*query, query->decisive(cap))),
      branches(circuit) {
  add_unknowns();
  add_thresholds();
  std::vector<Gate> order(thresholds.size());
  std::ranges::iota(order, 0);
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
  narrow_box();
  branches.take_work();
}

void Problem::add_unknowns() {
  if ((circuit.horizon + 1) * layout.inputs > max_weights) too_many_terms();
  const InputLimits limits(spec, query->premise, circuit.horizon);
  for (Index time = 0; time <= circuit.horizon; ++time) {
    for (Index input = 0; input < layout.inputs; ++input) {
      const bool held = limits.is_held(time, input);
      places_.push_back(held ? unknown_at(time - 1, input) : first_state());
      if (!held) runs.push_back({input, {time, time}});
      runs[places_.back()].times.last = time;
    }
  }
  box = {Vector(first_state() + layout.states), Vector(first_state() + layout.states)};
  for (Index k = 0; k < first_state(); ++k) {
    const auto& [input, times] = runs[k];
    box.lower[k] = limits.lower.col(input)(Eigen::seq(times.first, times.last)).maxCoeff();
    box.upper[k] = limits.upper.col(input)(Eigen::seq(times.first, times.last)).minCoeff();
  }
  for (const solver::Polytope::Factor& factor : spec.initial_set.factors) {
    for (Index k = 0; k < factor.vertices.cols(); ++k) {
      box.lower[first_state() + factor.axes[k]] = factor.vertices.col(k).minCoeff();
      box.upper[first_state() + factor.axes[k]] = factor.vertices.col(k).maxCoeff();
    }
  }
  if (limits.broken || (box.lower.array() > box.upper.array()).any()) branches.forbid({});
}

void Problem::add_thresholds() {
  std::map<std::vector<Term>, std::size_t> known;
  for (const Condition& condition : circuit.conditions) {
    const double factor = common_factor(condition.inequality);
    const Index lag = least_lag(condition.inequality.terms);
    Quantity shape{condition.inequality.terms, !condition.inequality.reads_output()};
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
        const Index unknown =
            is_bound && time >= 0 ? unknown_at(time, shape.terms.front().signal) : -1;
        // Bounds on one run are related, as if at one time.
        thresholds.push_back({entry->second, unknown < 0 ? time : runs[unknown].times.first,
                              std::copysign(1.0, factor),
                              condition.inequality.limit / std::abs(factor),
                              condition.inequality.strict, shape.of_inputs, unknown});
      }
      Index& horizon = quantities[entry->second].horizon;
      horizon = std::max(horizon, times.last - lag);
    }
  }
  Index weights = 0;
  for (const Quantity& quantity : quantities) {
    weights += (quantity.horizon + 1) * (layout.inputs + layout.states);
  }
  if (weights > max_weights) too_many_terms();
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

void Problem::narrow_box() {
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

Box Problem::ranges() const {
  Box declared = box;
  for (Index k = 0; k < first_state(); ++k) {
    declared.lower[k] = input_of(k).lower - input_of(k).rest;
    declared.upper[k] = input_of(k).upper - input_of(k).rest;
  }
  return declared;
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
