#include "ltlpc/compiler/margins.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>

#include "limits.hpp"
#include "logic/plant_units.hpp"
#include "ltlpc/solver/execution.hpp"
#include "scenario/sequences.hpp"

namespace ltlpc::compiler {
namespace {

constexpr double no_slack = -std::numeric_limits<double>::infinity();
/// As shares of how far a comparison's left side can move: the error of a gain less the sum of its
/// impulse response; and slacks that a witness's room, or a linear program's tolerance, could use
/// up.
constexpr double gain_rounding = 1e-11;
constexpr double closed_form_doubt = 1e-9;
constexpr double program_doubt = 1e-6;

/// One comparison for one plant, as weights on the inputs.
class Conjunct {
 public:
  Conjunct(const Specification& spec, const ResponseLayout& layout, const Comparison& comparison,
           const Vector& response)
      : spec_(spec),
        layout_(layout),
        comparison_(comparison),
        response_(response),
        room_(comparison.limit) {
    Index depth = 1;
    for (const Term& term : comparison.terms)
      depth = std::max(depth, term.lag + (term.kind == Term::Kind::swing ? layout.length : 1));
    weights.setZero(depth, layout.inputs);
    for (const auto& [kind, signal, lag, coefficient] : comparison.terms) {
      const auto part = [&, factor = coefficient](Index first, Index rows) {
        return factor * Rows::Map(&response[first], rows, layout.inputs);
      };
      if (kind == Term::Kind::input) weights(lag, signal) += coefficient;
      if (kind == Term::Kind::offset) room_ -= coefficient * response[layout.offset(signal)];
      if (kind == Term::Kind::swing)
        weights.middleRows(lag, layout.length) += part(layout.impulse(signal, 0, 0), layout.length);
      if (kind == Term::Kind::final) weights.row(lag) += part(layout.gain(signal, 0), 1);
    }
    for (Index i = 0; i < layout.inputs; ++i)
      scale += weights.col(i).lpNorm<1>() * (spec.inputs[i].upper - spec.inputs[i].lower);
  }

  /// The weights on the initial state.
  [[nodiscard]] Vector start_weights(Index time) const {
    Vector sum = Vector::Zero(layout_.states);
    for (const auto& [kind, signal, lag, coefficient] : comparison_.terms) {
      if (kind != Term::Kind::swing || time < lag || time - lag >= layout_.length ||
          layout_.states == 0)
        continue;
      sum += coefficient * response_.segment(layout_.free(signal, time - lag, 0), layout_.states);
    }
    return sum;
  }

  [[nodiscard]] double slack(const Sequences& sequences, Index time) {
    return room(time) - sequences.support(weights, time, work);
  }

  /// The least slack at these times, and the first at which it is reached. The segments bound each
  /// from below, so most need no more.
  std::pair<double, Index> least(const Sequences& sequences, const std::vector<Interval>& times) {
    if (std::isnan(scale) && comparison_.reads_final()) return {no_slack, 0};
    std::pair best{-no_slack, Index{0}};
    std::vector<std::pair<double, Index>> bounds;
    for (const auto& [first, last] : times) {
      if (first == last) {
        best = std::min(best, {slack(sequences, first), first});
        continue;
      }
      const Vector outer = sequences.outer_support(weights, {first, last}, work);
      for (Index t = first; t <= last; ++t) {
        const double bound = room(t) - outer[t - first];
        if (!sequences.has_closed_form()) {
          bounds.emplace_back(bound, t);
        } else if (bound < best.first) {
          best = {bound, t};
        }
      }
    }
    std::ranges::sort(bounds);
    for (const auto& [bound, time] : bounds) {
      if (bound < best.first - 1e-14 * scale) best = std::min(best, {slack(sequences, time), time});
    }
    if (!std::isfinite(best.first + scale)) {
      throw solver::LimitError("the signals overflow; use smaller numbers or a shorter horizon");
    }
    // An output that creeps up to its final value never passes it.
    if (comparison_.reads_final() && std::abs(best.first) <= gain_rounding * scale) best.first = 0;
    return best;
  }

  Matrix weights;
  /// How far the inputs can move the left side, at most.
  double scale = 0;
  std::uint64_t work = 200;

 private:
  [[nodiscard]] double room(Index time) const {
    return layout_.states == 0 ? room_ : room_ - spec_.initial_set.support(start_weights(time));
  }

  const Specification& spec_;
  const ResponseLayout& layout_;
  const Comparison& comparison_;
  const Vector& response_;
  double room_;
};

/// The sequences that meet a premise with room enough to survive rounding, where it leaves any.
Sequences with_room(const Specification& spec, const ConvexScenario& part) {
  const std::vector<Restriction> exact = with_assumptions(spec, part.scenario.premise);
  const double share =
      (part.sequences.limits().others.empty() ? closed_form_doubt / 1000 : program_doubt / 100);
  std::vector<Restriction> tighter = exact;
  for (Restriction& restriction : tighter) {
    auto& [terms, limit, strict] = restriction.comparison;
    const bool is_exact = terms.size() == 1 ? std::abs(terms[0].coefficient) == 1
                                            : limit == 0 && restriction.comparison.is_rate();
    if ((is_exact && !strict) || is_equality(restriction, exact)) continue;
    for (const Term& term : terms) {
      const Input& input = spec.inputs[term.signal];
      limit -= share * std::abs(term.coefficient) * (std::abs(input.lower) + std::abs(input.upper));
    }
  }
  Sequences inner(spec, tighter, part.scenario.cycle, part.horizon);
  return inner.is_empty() ? part.sequences : inner;
}

/// Where only the last times were tried, the first that is as bad to 9 digits.
Index first_as_bad(Conjunct& conjunct, const ConvexScenario& part,
                   const std::vector<Interval>& times, double least, Index time) {
  const double enough = least + 1e-9 * std::min(std::abs(least), conjunct.scale);
  const Index cycle = part.scenario.cycle;
  const Index first = std::ranges::lower_bound(times, time, {}, &Interval::last)->first;
  for (Index cycles = (time - first) / cycle; cycles > 0; cycles /= 2) {
    while (time - cycles * cycle >= first &&
           conjunct.slack(part.sequences, time - cycles * cycle) <= enough)
      time -= cycles * cycle;
  }
  return time;
}

}  // namespace

Margins::Margins(const Specification& spec, const Property& property, const ResponseLayout& layout)
    : spec_(&spec), property_(&property), layout_(layout) {
  for (Scenario& part : property.parts()) {
    if (part.convex.empty()) continue;
    for (const Obligation& obligation : part.convex) nodes_.push_back(obligation.node);
    parts_.push_back(std::make_shared<ConvexScenario>(spec, std::move(part), layout));
  }
  std::ranges::sort(nodes_);
  nodes_.erase(std::unique(nodes_.begin(), nodes_.end()), nodes_.end());
}

Vector Margins::operator()(const Vector& response) const {
  Vector slacks = Vector::Constant(std::ssize(nodes_), -no_slack);
  for (const auto& part : parts_) {
    for (const auto& [node, times] : part->decisive) {
      double& slack = slacks[std::ranges::lower_bound(nodes_, node) - nodes_.begin()];
      Conjunct conjunct(*spec_, layout_, property_->nodes[node].comparison, response);
      slack = std::min(slack, conjunct.least(part->sequences, times).first);
    }
  }
  return slacks;
}

Margins::Summary Margins::summary(const Vector& response) const {
  Summary result{.least = -no_slack};
  for (const auto& part : parts_) {
    const bool by_program = !part->sequences.limits().others.empty();
    for (const auto& [node, times] : part->decisive) {
      const Comparison& comparison = property_->nodes[node].comparison;
      Conjunct conjunct(*spec_, layout_, comparison, response);
      const double slack = conjunct.least(part->sequences, times).first;
      result.least = std::min(result.least, slack);
      result.work += conjunct.work;
      if (slack == 0 && !comparison.strict && !by_program) continue;
      const double doubt = (by_program ? program_doubt : closed_form_doubt) * conjunct.scale;
      if (slack == no_slack || slack < -doubt) result.verdict = Verdict::violated;
      if (slack <= doubt && result.verdict == Verdict::holds) result.verdict = Verdict::undecided;
    }
  }
  return result;
}

std::optional<Witness> Margins::worst_case(const Vector& response,
                                           std::optional<std::size_t> only) const {
  // The slack, its time, its part, and its place there.
  std::tuple<double, Index, std::size_t, std::size_t> worst{-no_slack, 0, 0, 0};
  for (std::size_t p = 0; p < parts_.size(); ++p) {
    for (std::size_t k = 0; k < parts_[p]->decisive.size(); ++k) {
      const auto& [node, times] = parts_[p]->decisive[k];
      if (only && node != *only) continue;
      const auto [slack, time] =
          Conjunct(*spec_, layout_, property_->nodes[node].comparison, response)
              .least(parts_[p]->sequences, times);
      worst = std::min(worst, {slack, time, p, k});
    }
  }
  auto [least, time, owner, place] = worst;
  if (std::isinf(least)) return std::nullopt;
  const ConvexScenario& part = *parts_[owner];
  const std::size_t node = part.decisive[place].node;
  Conjunct conjunct(*spec_, layout_, property_->nodes[node].comparison, response);
  time = first_as_bad(conjunct, part, part.scenario.convex[place].times, least, time);

  const Interval shown{0, std::max(time, part.scenario.premise_horizon())};
  Witness witness{
      .inputs = with_room(*spec_, part).farthest(conjunct.weights, time, shown, conjunct.work),
      .initial_state = spec_->initial_set.farthest(conjunct.start_weights(time)),
      .time = time,
      .comparison = logic::comparison_text(*spec_, property_->nodes[node]),
      .failures = {{node, time}},
      .clock = property_->clock};
  for (Index i = 0; i < layout_.inputs; ++i) {
    for (double& value : witness.inputs.col(i)) value = logic::input_value(spec_->inputs[i], value);
  }
  return witness;
}

InputReach input_reach(const Specification& spec, std::span<const Property> properties) {
  const Index inputs = std::ssize(spec.inputs);
  Vector lower = Vector::Constant(inputs, properties.empty() ? no_slack : 0);
  Vector upper = -lower;
  for (const Property& property : properties) {
    for (const Scenario& part : property.parts()) {
      const Index end =
          property.is_endless() && part.steady != forever ? std::min(part.steady, max_horizon) : 0;
      const Sequences sequences(spec, part.premise, part.cycle,
                                part.premise.empty() ? 0 : std::max(property.horizon, end));
      lower = lower.cwiseMin(sequences.limits().lower.colwise().minCoeff().transpose());
      upper = upper.cwiseMax(sequences.limits().upper.colwise().maxCoeff().transpose());
    }
  }
  for (Index i = 0; i < inputs; ++i) {
    lower[i] = std::max(lower[i], -spec.input_set.support(-Vector::Unit(inputs, i)));
    upper[i] = std::min(upper[i], spec.input_set.support(Vector::Unit(inputs, i)));
  }
  return {spec.rest() + lower, spec.rest() + upper};
}

}  // namespace ltlpc::compiler
