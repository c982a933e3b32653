#include "support/formulas.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "ltlpc/runtime/simulate.hpp"

namespace ltlpc::testing {
namespace {

/// Three values: -1 false, 1 true, and 0 where the samples have ended.
struct TraceLogic {
  const Rows& inputs;
  const Rows& outputs;

  int compare(const Formula& formula, Index time) const {
    if (time >= inputs.rows()) return 0;
    double sum = 0;
    for (const auto& [coefficient, output, signal, lag] : formula.terms) {
      sum += coefficient * (output ? outputs : inputs)(time - lag, signal);
    }
    if (formula.absolute) sum = std::abs(sum);
    const double limit = formula.limit;
    const std::array truths{sum < limit, sum <= limit, sum == limit, sum >= limit, sum > limit};
    return truths.at(static_cast<std::size_t>(formula.relation)) ? 1 : -1;
  }
  static int all(const std::vector<int>& values) { return std::ranges::min(values); }
  static int any(const std::vector<int>& values) { return std::ranges::max(values); }
  static int negate(int value) { return -value; }
};

}  // namespace

std::string Formula::text() const {
  using enum Kind;
  if (kind == compare) {
    std::vector<std::string> sum;
    for (const auto& [coefficient, output, signal, lag] : terms) {
      const std::string name = fmt::format("{}{}", output ? 'y' : 'u', signal);
      sum.push_back(fmt::format("({})*{}", coefficient, lag == 0 ? name : "prev(" + name + ")"));
    }
    constexpr std::array relations{"<", "<=", "==", ">=", ">"};
    return fmt::format("({}({}) {} {})", absolute ? "abs" : "", fmt::join(sum, " + "),
                       relations.at(static_cast<std::size_t>(relation)), limit);
  }
  const std::string window = fmt::format("[{},{}]", first, last);
  if (kind == negate) return fmt::format("(!{})", parts[0].text());
  if (parts.size() == 1)
    return fmt::format("({}{} {})", kind == always ? 'G' : 'F', window, parts[0].text());
  const std::string sign = kind == both      ? "&"
                           : kind == either  ? "|"
                           : kind == implies ? "->"
                                             : "U" + window;
  return fmt::format("({} {} {})", parts[0].text(), sign, parts[1].text());
}

Index Formula::horizon() const {
  Index longest = 0;
  for (const Formula& part : parts) longest = std::max(longest, part.horizon());
  return longest + last;
}

Formula formula_of(const compiler::Property& property) {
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
      formula.terms.push_back({coefficient, kind == compiler::Term::Kind::swing, signal, lag});
    }
    if (node.kind == Node::all || node.kind == Node::any) {
      for (std::size_t i = 0; i < parts.size(); ++i) {
        formula =
            i == 0 ? parts[i] : join(node.kind == Node::all ? both : either, {formula, parts[i]});
      }
    } else if (node.kind == Node::release) {
      formula = join(
          negate, {join(until, {join(negate, {parts[0]}), join(negate, {parts[1]})}, first, last)});
    } else if (node.kind != Node::comparison) {
      formula =
          join(node.kind == Node::always ? always : (node.kind == Node::until ? until : eventually),
               parts, first, last);
    }
    built.push_back(formula);
  }
  return built.back();
}

bool broken_by(const Formula& formula, const Rows& inputs, const Rows& outputs) {
  TraceLogic logic{inputs, outputs};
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
  // Signals that cancel are an error.
  if (formula.terms.front().coefficient == -formula.terms.back().coefficient)
    formula.terms.back().coefficient *= 2;
  formula.absolute = below(4) == 0;
  constexpr std::array relations{0, 0, 1, 1, 1, 2, 3, 3, 3, 4, 4};
  formula.relation = static_cast<Formula::Relation>(relations.at(below(relations.size())));
  formula.limit = formula.absolute ? std::abs(number()) : number();
  return formula;
}

Formula FormulaMaker::make(int depth) {
  using enum Formula::Kind;
  if (depth == 0 || below(8) == 0) return comparison(below(3) == 0);
  constexpr std::array kinds{negate,  both,   either,     either, implies,
                             implies, always, eventually, until};
  const Formula::Kind kind = kinds.at(below(kinds.size()));
  std::vector<Formula> parts{make(depth - 1)};
  if (kind != negate && kind != always && kind != eventually) parts.push_back(make(depth - 1));
  if (kind != always && kind != eventually && kind != until) return join(kind, std::move(parts));
  const Index first = below(3);
  return join(kind, std::move(parts), first, first + below(longest_window + 1));
}

}  // namespace ltlpc::testing
