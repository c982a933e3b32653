#include "support/formulas.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "ltlpc/runtime/simulate.hpp"

namespace ltlpc::testing {
namespace {

/// Three values: -1 false, 1 true, and 0 where the samples have ended.
struct TraceLogic {
  const Rows& inputs;
  Rows outputs;
  Statics rest;
  Index end = inputs.rows();

  [[nodiscard]] double value(const Formula::Term& term, Index time) const {
    if (time < 0) return (term.output ? rest.outputs : rest.inputs)[term.signal];
    if (!term.final) return (term.output ? outputs : inputs)(time, term.signal);
    return rest.outputs[term.signal] +
           rest.gains.row(term.signal).dot(inputs.row(time) - rest.inputs.transpose());
  }
  int compare(const Formula& formula, Index time) const {
    if (time >= end) return 0;
    double sum = 0;
    for (const Formula::Term& term : formula.terms)
      sum += term.coefficient * value(term, time - term.lag);
    if (formula.absolute) sum = std::abs(sum);
    const double limit = formula.limit;
    const std::array truths{(sum < limit), sum <= limit, sum == limit, sum >= limit, (sum > limit)};
    return truths.at(static_cast<std::size_t>(formula.relation)) ? 1 : -1;
  }
  static int all(const std::vector<int>& values) {
    return values.empty() ? 1 : std::ranges::min(values);
  }
  static int any(const std::vector<int>& values) { return std::ranges::max(values); }
  static int negate(int value) { return -value; }
};

}  // namespace

std::string Formula::text() const {
  using enum Kind;
  if (kind == compare) {
    std::vector<std::string> sum;
    for (const auto& [coefficient, output, signal, lag, final] : terms) {
      std::string name = fmt::format("{}{}", output ? 'y' : 'u', signal);
      if (final) name = fmt::format("final({})", name);
      if (lag > 0)
        name = lag == 1 ? fmt::format("prev({})", name) : fmt::format("prev({}, {})", name, lag);
      sum.push_back(fmt::format("({})*{}", coefficient, name));
    }
    constexpr std::array relations{"<", "<=", "==", ">=", ">"};
    return fmt::format("({}({}) {} {})", absolute ? "abs" : "", fmt::join(sum, " + "),
                       relations.at(static_cast<std::size_t>(relation)), limit);
  }
  if (kind == held) {
    const Index input = parts[0].terms[0].signal;
    return last == 0 ? fmt::format("step(u{})", input) : fmt::format("held(u{}, {})", input, last);
  }
  constexpr std::array signs{"",      "!", "&",   "|",   "->",   "G",
                             "F",     "U", "iff", "xor", "once", "historically",
                             "since", "",  "G"};
  std::string sign = signs.at(static_cast<std::size_t>(kind));
  if ((kind >= always && kind <= until) || (kind >= once && kind <= since))
    sign += fmt::format("[{},{}]", first, last);
  if (parts.size() == 1) return fmt::format("({} {})", sign, parts[0].text());
  return fmt::format("({} {} {})", parts[0].text(), sign, parts[1].text());
}

Index Formula::horizon() const {
  Index longest = 0;
  for (const Formula& part : parts) longest = std::max(longest, part.horizon());
  return longest + (kind >= Kind::once && kind <= Kind::held ? 0 : last);
}

Formula formula_of(const compiler::Property& property, Index end) {
  using enum Formula::Kind;
  using Node = compiler::Node::Kind;
  std::vector<Formula> built;
  for (const auto& node : property.nodes) {
    std::vector<Formula> parts;
    for (const std::size_t child : node.children) parts.push_back(built[child]);
    const auto [first, last] = node.window;
    Formula formula{
        .relation = node.comparison.strict ? Formula::Relation::less : Formula::Relation::at_most,
        .limit = node.comparison.limit};
    for (const auto& [kind, signal, lag, coefficient] : node.comparison.terms) {
      if (kind == compiler::Term::Kind::offset) continue;
      formula.terms.push_back({coefficient, kind != compiler::Term::Kind::input, signal, lag,
                               kind == compiler::Term::Kind::final});
    }
    if (node.kind == Node::all || node.kind == Node::any) {
      for (std::size_t i = 0; i < parts.size(); ++i) {
        formula =
            i == 0 ? parts[i] : join(node.kind == Node::all ? both : either, {formula, parts[i]});
      }
    } else if (last == compiler::forever && node.kind == Node::eventually) {
      formula = join(negate, {join(node.period > 0 ? held : endless, {join(negate, parts)}, 0,
                                   node.period % compiler::forever)});
    } else if (first < 0) {
      formula = join(node.kind == Node::always ? historically : once, parts, -last, -first);
    } else if (node.kind == Node::release) {
      formula = join(
          negate, {join(until, {join(negate, {parts[0]}), join(negate, {parts[1]})}, first, last)});
    } else if (node.kind != Node::comparison) {
      formula =
          join(node.kind == Node::always ? always : (node.kind == Node::until ? until : eventually),
               parts, first, last == compiler::forever ? end : last);
    }
    built.push_back(formula);
  }
  return built.back();
}

Statics::Statics(const compiler::Specification& spec, const Vector& theta)
    : inputs(spec.rest()), gains(spec.outputs.size(), inputs.size()) {
  constexpr Index settled = 400;
  outputs = replay(spec, theta, {inputs.transpose()}).row(0);
  for (Index i = 0; i < inputs.size(); ++i) {
    const Vector step = inputs + Vector::Unit(inputs.size(), i);
    gains.col(i) =
        replay(spec, theta, {step.transpose().replicate(settled, 1)}).row(settled - 1).transpose() -
        outputs;
  }
}

bool broken_by(const Formula& formula, const compiler::Specification& spec, const Vector& theta,
               const compiler::Witness& witness) {
  for (const auto& u : witness.inputs.rowwise()) {
    for (Index i = 0; i < u.size(); ++i) {
      if (u[i] < spec.inputs[i].lower || u[i] > spec.inputs[i].upper) return false;
    }
    for (Index k = 0; k < spec.assumptions.b.size(); ++k) {
      if (spec.assumptions.H.row(k).dot(u) > spec.assumptions.b[k]) return false;
    }
  }
  TraceLogic logic{witness.inputs, replay(spec, theta, witness), {spec, theta}};
  return meaning(formula, 0, logic) < 0;
}

Rows replay(const compiler::Specification& spec, const Vector& theta,
            const compiler::Witness& witness) {
  return runtime::simulate(spec, theta, witness.inputs, {.initial_state = witness.initial_state})
      .outputs;
}

Formula join(Formula::Kind kind, std::vector<Formula> parts, Index first, Index last) {
  return {kind, std::move(parts), first, last};
}

Formula FormulaMaker::comparison(bool on_inputs) {
  Formula formula;
  for (Index count = below(3) == 0 ? 2 : 1; count > 0; --count) {
    const bool output = !on_inputs && (formula.terms.empty() || below(2) == 0);
    constexpr std::array coefficients{1.0, 1.0, 1.0, -1.0, -1.0, 2.0, 3.0, -0.5};
    formula.terms.push_back({coefficients.at(below(8)), output, below(output ? outputs : inputs),
                             formula.terms.empty() ? Index{below(8) == 0} : below(2)});
  }
  for (Formula::Term& term : formula.terms) {
    if (with_past && below(4) == 0) term.lag += below(4);
    term.final = with_final && term.output && below(6) == 0;
  }
  // Signals that cancel are an error.
  if (formula.terms.front().coefficient == -formula.terms.back().coefficient)
    formula.terms.back().coefficient *= 2;
  formula.absolute = below(4) == 0;
  constexpr std::array relations{0, 0, 1, 1, 1, 2, 3, 3, 3, 4, 4};
  formula.relation = static_cast<Formula::Relation>(relations.at(below(relations.size())));
  formula.limit = formula.absolute ? std::abs(number()) : number();
  return formula;
}

Formula FormulaMaker::restriction() {
  using enum Formula::Kind;
  const Index input = below(inputs);
  Formula change{.terms = {{1, false, input, 0}, {-1, false, input, 1}},
                 .relation = Formula::Relation::equal};
  if (below(2) == 0) return join(held, {change}, 0, below(5));
  if (below(2) == 0)
    return join(endless, {{.terms = {change.terms[0]},
                           .relation = static_cast<Formula::Relation>(below(5)),
                           .limit = 0.5}});
  return join(endless, {{.terms = change.terms, .absolute = true, .limit = 0.5}});
}

Formula FormulaMaker::make(int depth) {
  using enum Formula::Kind;
  if (depth == 0 || below(8) == 0) return comparison(below(3) == 0);
  constexpr std::array kinds{negate,  both,   either,     either, implies,
                             implies, always, eventually, until};
  constexpr std::array newer{iff, exclusive, once, historically, since, since};
  const Formula::Kind kind =
      with_past && below(2) == 0 ? newer.at(below(newer.size())) : kinds.at(below(kinds.size()));
  std::vector<Formula> parts{make(depth - 1)};
  const bool windowed =
      kind == always || kind == eventually || kind == once || kind == historically;
  if (kind != negate && !windowed) parts.push_back(make(depth - 1));
  if (!windowed && kind != until && kind != since) return join(kind, std::move(parts));
  const Index first = below(3);
  return join(kind, std::move(parts), first, first + below(longest_window + 1));
}

}  // namespace ltlpc::testing
