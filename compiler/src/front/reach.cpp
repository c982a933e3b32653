// How far a formula looks in time, and where it may look with no end.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "limits.hpp"
#include "obligations.hpp"

namespace ltlpc::compiler {
namespace {

/// What a node needs of time, relative to the time at which it is asked.
struct Reach {
  static constexpr Index nowhere = -4 * max_horizon;

  Index ahead = 0;
  Index behind = 0;
  /// How far back it reads an output, and the comparison that does.
  Index output_behind = nowhere;
  const Node* looks_behind = nullptr;
  /// An always with no end; and a negated one that is not yet known to be in a premise.
  const Node* endless = nullptr;
  const Node* denied = nullptr;
  bool has_choice = false;
  bool reads_output = false;
  /// Of its negation, which is what it stands for in a premise: whether that has a choice, ties
  /// times together other than by rates, and does so with no end.
  bool negation_has_choice = false;
  bool tangled = false;
  bool endlessly_tangled = false;
  Index crossing = 0;

  void include(const Reach& child, Interval asked) {
    if (child.endless != nullptr) endless = child.endless;
    if (child.denied != nullptr) denied = child.denied;
    has_choice |= child.has_choice;
    reads_output |= child.reads_output;
    negation_has_choice |= child.negation_has_choice;
    tangled |= child.tangled;
    endlessly_tangled |= child.endlessly_tangled;
    crossing = std::max(crossing, child.crossing);
    if (asked.last < asked.first) return;
    ahead = std::max(ahead, child.ahead + (asked.last == forever ? asked.first : asked.last));
    behind = std::max(behind, child.behind - asked.first);
    if (child.looks_behind == nullptr || child.output_behind - asked.first <= output_behind) return;
    output_behind = child.output_behind - asked.first;
    looks_behind = child.looks_behind;
  }
};

Reach comparison_reach(const Specification& spec, const Node& node) {
  Reach reach{.reads_output = node.comparison.reads_output(),
              .tangled = is_tangled(node.comparison),
              .crossing = crossing_time(spec, node.comparison)};
  for (const Term& term : node.comparison.terms) {
    reach.behind = std::max(reach.behind, term.lag);
    if (term.kind != Term::Kind::swing) continue;
    reach.output_behind = std::max(reach.output_behind, term.lag);
    reach.looks_behind = &node;
  }
  return reach;
}

[[noreturn]] void misplaced(const Node& node, const Reporter& reporter) {
  if (node.period > 0) {
    reporter.fail(node.span, "this may stand only in a premise, as in `step(u) -> G y <= 1`");
  }
  reporter.fail(node.span,
                "a `G` with no end may stand only under and, next and always, in a conclusion, or "
                "on inputs alone in a premise; give it bounds, such as G[0,100]");
}

void check_implication(Node& node, const Reach& premise, const Reach& conclusion,
                       const Reporter& reporter) {
  node.narrows_inputs = !premise.reads_output && !premise.negation_has_choice;
  if (premise.endless != nullptr) misplaced(*premise.endless, reporter);
  if (conclusion.endless != nullptr && premise.endlessly_tangled) {
    reporter.fail(conclusion.endless->span,
                  "this `G` has no end, and nor has a premise that ties samples together other "
                  "than by steps, holds and rate limits; give it bounds, such as G[0,100]");
  }
}

Reach reach_of(const Specification& spec, Node& node, const std::vector<Reach>& earlier,
               const Reporter& reporter) {
  using enum Node::Kind;
  Reach reach = comparison_reach(spec, node);
  for (std::size_t i = 0; i < node.children.size(); ++i)
    reach.include(earlier[node.children[i]], node.asks(i));
  const bool is_choice = node.kind != comparison && node.kind != all && node.kind != always;
  if (node.implication) {
    check_implication(node, earlier[node.children[0]], earlier[node.children[1]], reporter);
    reach.denied = earlier[node.children[1]].denied;
  } else if (is_choice && reach.endless != nullptr) {
    misplaced(*reach.endless, reporter);
  }
  if (node.window.last == forever && node.kind == always) {
    if (node.period > 0) misplaced(node, reporter);
    if (reach.has_choice && spec.initial_set.dimension() > 0) {
      reporter.fail(node.span,
                    "with `initial`, a `G` with no end needs a convex body, with no or, implies, "
                    "eventually or until; give it bounds, such as G[0,100]");
    }
    reach.endless = &node;
  } else if (node.window.last == forever) {
    if (reach.reads_output) misplaced(node, reporter);
    reach.denied = &node;
    reach.endlessly_tangled |=
        reach.tangled || (reach.negation_has_choice && reach.ahead + reach.behind > 0);
  }
  reach.has_choice |= is_choice;
  reach.negation_has_choice |= node.kind == all || node.kind == until || node.kind == release ||
                               (node.kind == always && node.window.first < node.window.last);
  if (const Index most = std::max(reach.ahead, reach.behind); most > max_horizon) {
    reporter.fail(node.span, "the formula looks {} samples {}, past the horizon limit of {}", most,
                  most == reach.ahead ? "ahead" : "back", max_horizon);
  }
  return reach;
}

}  // namespace

Index crossing_time(const Specification& spec, const Comparison& comparison) {
  if (!comparison.is_rate() || comparison.limit == 0) return 0;
  const Term& term = comparison.terms.front();
  const double range = spec.inputs[term.signal].upper - spec.inputs[term.signal].lower;
  return static_cast<Index>(std::min<double>(
      std::ceil(std::abs(range * term.coefficient / comparison.limit)), max_horizon + 1));
}

bool is_tangled(const Comparison& comparison) {
  return !comparison.is_rate() && std::ranges::any_of(comparison.terms, [&](const Term& term) {
    return term.lag != comparison.terms.front().lag;
  });
}

Index common_cycle(Index cycle, Index period) {
  return period == 0 || period == forever ? cycle
                                          : std::min(std::lcm(cycle, period), max_horizon + 1);
}

void measure_reach(const Specification& spec, Property& property, const Reporter& reporter) {
  std::vector<Reach> reaches;
  Index crossing = 0;
  Index cycle = 1;
  for (Node& node : property.nodes) {
    const Reach& reach = reaches.emplace_back(reach_of(spec, node, reaches, reporter));
    property.behind = std::max(property.behind, reach.behind);
    if (reach.denied == &node) crossing = std::max(crossing, reach.crossing);
    cycle = common_cycle(cycle, node.period);
  }
  const Reach& whole = reaches.back();
  if (whole.denied != nullptr) misplaced(*whole.denied, reporter);
  if (whole.output_behind > 0 && spec.initial_set.dimension() > 0) {
    reporter.fail(whole.looks_behind->span,
                  "`{}` would read an output before t = 0, which `initial` leaves unknown; start "
                  "{} later, as in G[{},...]",
                  property.name, whole.output_behind == 1 ? "a sample" : "some samples",
                  whole.output_behind);
  }
  property.horizon = whole.ahead;
  property.transit = (crossing + 1) * cycle;
  if (whole.endless != nullptr) property.endless = whole.endless->span;
}

}  // namespace ltlpc::compiler
