#include "premises.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "logic/search.hpp"
#include "ltlpc/compiler/decider.hpp"
#include "ltlpc/solver/execution.hpp"

namespace ltlpc::compiler {
namespace {

using logic::Search;

/// The work of building a search, for each gate.
constexpr std::uint64_t gate_cost = 1000;

/// Meeting a premise is breaking its negation, which is the implication's first child. With no
/// response, only what is the same for every plant is used.
Search::Outcome meet_premise(const Specification& spec, const Property& property,
                             const ResponseLayout& layout, const Obligation& negation,
                             std::span<const Vector> responses, std::uint64_t& budget) {
  Search search(std::make_shared<logic::Problem>(spec, property, layout,
                                                 logic::decisive({&negation, 1}, layout)));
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
    const Search::Outcome outcome = search.run(response, budget);
    budget -= std::min(budget, search.work());
    if (outcome != Search::Outcome::none) return outcome;
  }
  return Search::Outcome::none;
}

bool depends_on_plant(const Property& property, const Obligation& obligation) {
  return std::ranges::any_of(logic::times_read(property, {&obligation, 1}), [&](const auto& entry) {
    return logic::reads_output(property.nodes[entry.first].comparison);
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

/// The premises of a -> (b -> c) are a and b together.
bool is_unmet(const Specification& spec, const Property& property, const ResponseLayout& layout,
              std::span<const Vector> responses, std::uint64_t budget) {
  Node negation{.kind = Node::Kind::any};
  for (const Node* node = &property.nodes.back(); node->implication;
       node = &property.nodes[node->children[1]]) {
    negation.children.push_back(node->children[0]);
  }
  if (negation.children.empty()) return false;
  Property premises = property;
  premises.nodes.push_back(std::move(negation));
  try {
    return meet_premise(spec, premises, layout, {property.nodes.size(), {{0, 0}}}, responses,
                        budget) == Search::Outcome::none;
  } catch (const solver::LimitError&) {
    // The formula is too large to search, and its verdict says so.
    return false;
  }
}

}  // namespace

void check_premise(const Specification& spec, const Property& property) {
  const ResponseLayout layout{std::ssize(spec.inputs), std::ssize(spec.outputs),
                              spec.initial_set.dimension(), property.horizon + 1};
  if (!is_unmet(spec, property, layout, {}, default_budget / 100)) return;
  throw grammar::SourceError(
      spec.source, {property.definition.begin, property.nodes.back().span.end},
      fmt::format("no admissible input meets the premise of `{}`, so it would hold with nothing "
                  "tested; check the premise against the inputs' ranges and rest values",
                  property.name));
}

bool is_vacuous(const Specification& spec, const Property& property, const ResponseLayout& layout,
                std::span<const Vector> responses, std::uint64_t budget) {
  return is_unmet(spec, property, layout, responses, budget);
}

std::vector<std::string> unmet_premises(const Specification& spec, const Property& property,
                                        const ResponseLayout& layout,
                                        std::span<const Vector> responses, std::uint64_t budget) {
  constexpr std::size_t most_notes = 10;
  std::vector<std::string> notes;
  if (responses.empty()) return notes;
  bool complete = true;
  try {
    for (const auto& [index, times] : logic::times_read(property, property.choices)) {
      const Node& node = property.nodes[index];
      if (!node.implication) continue;
      complete = complete && budget > 0 && notes.size() < most_notes;
      if (!complete) break;
      const Obligation negation{node.children.front(), times};
      const Search::Outcome outcome =
          meet_premise(spec, property, layout, negation, responses, budget);
      complete = outcome == Search::Outcome::found || outcome == Search::Outcome::none;
      if (outcome != Search::Outcome::none) continue;
      const std::string plants =
          !depends_on_plant(property, negation) ? ""
          : responses.size() == 1               ? " for this plant"
                                  : fmt::format(" for any of {} probable plants", responses.size());
      notes.push_back(fmt::format(
          "No admissible input meets the premise {}{}, so the implication holds trivially "
          "(vacuously). Check the premise and the input ranges.",
          premise_name(spec, property, node), plants));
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
