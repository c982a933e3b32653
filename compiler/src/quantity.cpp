#include "ltlpc/compiler/quantity.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

namespace ltlpc::compiler {
namespace {

void add_term(std::string& sum, double coefficient, const std::string& symbol) {
  if (coefficient == 0) return;
  if (!sum.empty() || coefficient < 0) sum += sum.empty() ? "-" : (coefficient < 0 ? " - " : " + ");
  if (std::abs(coefficient) != 1) sum += fmt::format("{:g} * ", std::abs(coefficient));
  sum += symbol;
}

/// An output's swing is y - rest(y), so what is left of its offset shows as rest(y).
std::string name_of(const Specification& spec, const std::vector<Term>& terms, const Clock& clock) {
  std::string sum;
  std::map<Index, double> rests;
  for (const bool outputs : {true, false}) {
    for (const Term& term : terms) {
      if ((term.kind != Term::Kind::input) != outputs) continue;
      if (outputs)
        rests[term.signal] +=
            term.kind == Term::Kind::offset ? term.coefficient : -term.coefficient;
      if (term.kind == Term::Kind::offset) continue;
      std::string symbol = outputs ? spec.outputs[term.signal].name : spec.inputs[term.signal].name;
      if (term.kind == Term::Kind::final) symbol = fmt::format("final({})", symbol);
      if (term.lag > 0)
        symbol = fmt::format("prev({}{})", symbol, term.lag > 1 ? ", " + clock(term.lag) : "");
      add_term(sum, term.coefficient, symbol);
    }
  }
  for (const auto& [output, coefficient] : rests) {
    // What is left of 1.1 - 1 - 0.1 is rounding.
    if (std::abs(coefficient) > 1e-14 * std::abs(terms.back().coefficient))
      add_term(sum, coefficient, fmt::format("rest({})", spec.outputs[output].name));
  }
  return sum;
}

bool is_on_output(const Term& term) { return term.kind != Term::Kind::input; }

}  // namespace

bool Quantity::involves_output() const { return std::ranges::any_of(terms, is_on_output); }

std::vector<Quantity> quantities(const Specification& spec, const Property& property) {
  std::vector<Quantity> found;
  std::map<std::vector<Term>, std::size_t> places;
  std::map<std::size_t, std::vector<Interval>> conjuncts;
  for (const Scenario& part : property.parts()) {
    for (const auto& [node, times] : part.convex) conjuncts[node].append_range(times);
  }
  for (std::size_t node = 0; node < property.nodes.size(); ++node) {
    const Comparison& comparison = property.nodes[node].comparison;
    if (comparison.terms.empty()) continue;
    std::vector<Term> terms = comparison.terms;
    const auto output = std::ranges::find_if(terms, is_on_output);
    const double sign = (output != terms.end() ? *output : terms.front()).coefficient > 0 ? 1 : -1;
    double shift = 0;
    for (Term& term : terms) {
      term.coefficient *= sign;
      if (!is_on_output(term)) shift += term.coefficient * spec.inputs[term.signal].rest;
    }
    const auto [place, fresh] = places.try_emplace(terms, found.size());
    if (fresh) found.push_back({name_of(spec, terms, property.clock), terms, shift, {}});
    found[place->second].limits.push_back(
        {sign > 0, shift + sign * comparison.limit, node, merged(conjuncts[node])});
  }
  return found;
}

}  // namespace ltlpc::compiler
