#include "premises.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "logic/search.hpp"
#include "ltlpc/compiler/decider.hpp"
#include "ltlpc/solver/execution.hpp"
#include "scenario/sequences.hpp"

namespace ltlpc::compiler {
namespace {

using logic::Search;

/// The work of building a search, for each gate.
constexpr std::uint64_t gate_cost = 1000;

/// Meeting a premise is breaking its negation, which is the implication's first child. With no
/// response, only what is the same for every plant is used.
Search::Outcome meet_premise(const Specification& spec, const ResponseLayout& layout,
                             logic::Query query, std::span<const Vector> responses,
                             std::uint64_t& budget) {
  Search search(std::make_shared<logic::Problem>(spec, layout,
                                                 std::make_shared<logic::Query>(std::move(query))));
  const logic::Problem& problem = search.problem();
  budget -= std::min(budget, gate_cost * problem.circuit.size() + 20 * problem.unknowns());
  if (search.is_hopeless()) return Search::Outcome::none;
  if (std::ranges::all_of(problem.quantities, &logic::Quantity::of_inputs)) {
    const Search::Outcome outcome = search.run({}, budget);
    budget -= std::min(budget, search.work());
    return outcome;
  }
  if (responses.empty()) return Search::Outcome::found;
  for (const Vector& response : responses) {
    // A plant that does not settle fails, whatever its premises.
    if (response.hasNaN()) return Search::Outcome::found;
    const Search::Outcome outcome = search.run(response, budget);
    budget -= std::min(budget, search.work());
    if (outcome != Search::Outcome::none) return outcome;
  }
  return Search::Outcome::none;
}

bool depends_on_plant(const Property& property, std::size_t node) {
  const Obligation once{node, {{0, 0}}};
  return std::ranges::any_of(logic::times_read(property.nodes, {&once, 1}), [&](const auto& entry) {
    return property.nodes[entry.first].comparison.reads_output();
  });
}

/// A comparison by its text, and any other premise by the place of its implication.
std::string premise_name(const Specification& spec, const Property& property,
                         const Node& implication) {
  const Node& premise = property.nodes[implication.children.front()];
  if (premise.kind == Node::Kind::comparison && premise.negated) {
    return fmt::format("`{}`", spec.source.excerpt(premise.span));
  }
  const grammar::SourceError place(spec.source, implication.span, "");
  return fmt::format("of the `{}` at line {}, column {}", spec.source.excerpt(implication.span),
                     place.line(), place.column());
}

bool is_unmet(const Specification& spec, const ResponseLayout& layout, const logic::Query& query,
              std::span<const Vector> responses, std::uint64_t budget) {
  try {
    return meet_premise(spec, layout, query, responses, budget) == Search::Outcome::none;
  } catch (const solver::LimitError&) {
    // The formula is too large to search, and its verdict says so.
    return false;
  }
}

/// Convex restrictions can be met for ever only if a constant input meets them, such as the mean of
/// one that does.
std::vector<Restriction> on_constants(std::vector<Restriction> premise) {
  std::erase_if(premise, [](const Restriction& restriction) {
    return restriction.times.back().last != forever || restriction.period > 0;
  });
  for (Restriction& restriction : premise) {
    std::map<Index, double> sums;
    for (const Term& term : restriction.comparison.terms) sums[term.signal] += term.coefficient;
    restriction = {{{}, restriction.comparison.limit, false}, {{0, 0}}};
    for (const auto& [input, sum] : sums) {
      if (sum != 0) restriction.comparison.terms.push_back({Term::Kind::input, input, 0, sum});
    }
  }
  return premise;
}

}  // namespace

void check_premises(const Specification& spec, const Property& property) {
  constexpr std::uint64_t budget = default_budget / 100;
  const ResponseLayout layout{std::ssize(spec.inputs), std::ssize(spec.outputs),
                              spec.initial_set.dimension(), 1};
  for (const Scenario& scenario : property.scenarios) {
    for (const Scenario& part : {scenario, Scenario{on_constants(scenario.premise)}}) {
      const logic::Query query{.premise = with_assumptions(spec, part.premise),
                               .premise_horizon = part.premise_horizon()};
      if (is_unmet(spec, layout, query, {}, budget)) throw empty_premise(spec, scenario.span);
    }
  }
  if (is_vacuous(spec, property, layout, {}, budget))
    throw empty_premise(spec, property.nodes.back().span);
}

// The premises of a -> (b -> c) are a and b together.
bool is_vacuous(const Specification& spec, const Property& property, const ResponseLayout& layout,
                std::span<const Vector> responses, std::uint64_t budget) {
  Node negation{.kind = Node::Kind::any};
  bool is_scenario = true;
  for (const Node* node = &property.nodes.back(); node->implication;
       node = &property.nodes[node->children[1]]) {
    negation.children.push_back(node->children[0]);
    is_scenario = is_scenario && node->narrows_inputs;
  }
  if (is_scenario) return false;
  logic::Query query{
      property.nodes, with_assumptions(spec, {}), {{property.nodes.size(), {{0, 0}}}}};
  query.nodes.push_back(std::move(negation));
  return is_unmet(spec, layout, query, responses, budget);
}

std::vector<std::string> unmet_premises(const Specification& spec, const Property& property,
                                        const ResponseLayout& layout,
                                        std::span<const Vector> responses, std::uint64_t budget) {
  constexpr std::size_t most_notes = 10;
  std::vector<std::string> notes;
  if (responses.empty() || std::ranges::none_of(property.nodes, &Node::implication)) return notes;
  bool complete = true;
  try {
    for (const Scenario& part : property.parts()) {
      logic::Query query = logic::query_of(spec, property, layout, part, part.choices);
      for (const auto& [index, times] : logic::times_read(query.nodes, query.obligations)) {
        const Node& node = property.nodes[index];
        if (!node.implication) continue;
        complete = complete && budget > 0 && notes.size() < most_notes;
        if (!complete) break;
        query.obligations = {{node.children.front(), times}};
        const Search::Outcome outcome = meet_premise(spec, layout, query, responses, budget);
        complete = outcome == Search::Outcome::found || outcome == Search::Outcome::none;
        if (outcome != Search::Outcome::none) continue;
        const std::string plants =
            !depends_on_plant(property, node.children.front()) ? ""
            : responses.size() == 1
                ? " for this plant"
                : fmt::format(" for any of {} probable plants", responses.size());
        notes.push_back(fmt::format(
            "No admissible input meets the premise {}{}, so the implication holds trivially "
            "(vacuously). Check the premise and the input ranges.",
            premise_name(spec, property, node), plants));
      }
    }
  } catch (const solver::LimitError&) {
    // The formula is too large to search, and its verdict says so.
    return notes;
  }
  if (!complete)
    notes.emplace_back("Not every premise was checked for whether an input can meet it.");
  return notes;
}

}  // namespace ltlpc::compiler
