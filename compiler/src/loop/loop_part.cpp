#include "loop/loop_part.hpp"

#include <algorithm>

#include "limits.hpp"
#include "scenario/sequences.hpp"

namespace ltlpc::compiler {
namespace {

/// The property with these conjuncts alone, under the scenario's premise.
Property reduced_to(Property property, Scenario scenario, std::vector<Obligation> convex,
                    std::vector<Obligation> choices) {
  property.convex.clear();
  property.choices.clear();
  property.scenarios.clear();
  const bool plain = scenario.premise.empty();
  (plain ? property.convex : scenario.convex) = std::move(convex);
  (plain ? property.choices : scenario.choices) = std::move(choices);
  if (!plain) property.scenarios.push_back(std::move(scenario));
  return property;
}

Property guard_of(const Specification& spec, Property property, const Scenario& scenario) {
  const Loop& loop = *spec.loop;
  std::vector<Term::Kind> kinds{Term::Kind::swing};
  // `final` is the linear loop's only where the input that it needs is inside the limits.
  if (property.reads_final()) kinds.push_back(Term::Kind::final);
  // Its first signals have the noise, if the property takes that.
  std::vector<Index> firsts{std::ssize(spec.outputs)};
  if (loop.measured_in(property) != nullptr)
    firsts.insert(firsts.begin(), firsts[0] + loop.signals);
  property.nodes.clear();
  std::vector<Obligation> limits;
  for (const Term::Kind kind : kinds) {
    for (const Index first : firsts) {
      for (Index k = 0; k < std::ssize(loop.controlled); ++k) {
        const Input& input = spec.inputs[loop.controlled[k]];
        for (const auto& [sign, limit] : {std::pair{1.0, input.upper}, {-1.0, -input.lower}}) {
          std::vector<Term> terms{{kind, first + k, 0, sign},
                                  {Term::Kind::offset, first + k, 0, sign}};
          std::ranges::sort(terms);
          limits.push_back(
              {property.nodes.size(), {{0, property.is_endless() ? forever : property.horizon}}});
          property.nodes.push_back({.kind = Node::Kind::comparison,
                                    .comparison = {std::move(terms), limit},
                                    .span = loop.spans[k]});
        }
      }
    }
  }
  return reduced_to(std::move(property), scenario, std::move(limits), {});
}

}  // namespace

LoopPart::LoopPart(const Specification& spec, const Property& property, Scenario whole)
    : scenario(std::move(whole)),
      premise(with_assumptions(spec.seen(), scenario.premise)),
      convex(reduced_to(property, scenario, scenario.convex, {})),
      choices(reduced_to(property, scenario, {}, scenario.choices)),
      guard(guard_of(spec, property, scenario)) {
  const Index last = property.is_endless() ? 4 * max_horizon : property.horizon;
  const Index end = std::min(std::min(scenario.steady, last) + scenario.cycle, last);
  const Sequences sequences(spec.seen(), premise, scenario.cycle, end);
  lowest = sequences.limits().lower;
  highest = sequences.limits().upper;
  // A limit such as 3·r == 1 is rounded outwards.
  const Rows rounding = 1e-12 * lowest.cwiseAbs().colwise().maxCoeff().replicate(end + 1, 1);
  is_fixed =
      ((highest - lowest).array() <= rounding.array()).all() && spec.initial_set.dimension() == 0;
}

}  // namespace ltlpc::compiler
