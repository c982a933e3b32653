#pragma once

#include <functional>
#include <random>
#include <string>
#include <vector>

#include "ltlpc/compiler/check.hpp"

namespace ltlpc::testing {

/// A formula as it is written, with its negations, kept apart from the compiler's own form.
struct Formula {
  enum class Kind { compare, negate, both, either, implies, always, eventually, until };
  enum class Relation { less, at_most, equal, at_least, greater };
  struct Term {
    double coefficient = 1;
    bool output = false;
    Index signal = 0;
    Index lag = 0;
  };

  Kind kind = Kind::compare;
  std::vector<Formula> parts;
  Index first = 0;
  Index last = 0;
  std::vector<Term> terms;
  bool absolute = false;
  Relation relation = Relation::at_most;
  double limit = 0;

  /// In the specification language, with signals named u0, u1, ... and y0, y1, ...
  [[nodiscard]] std::string text() const;
  [[nodiscard]] Index horizon() const;
};

/// The textbook meaning of a formula at a time, in any logic: `Logic` has compare(formula, time),
/// all(values), any(values) and negate(value).
template <class Logic>
auto meaning(const Formula& formula, Index time, Logic& logic)
    -> decltype(logic.compare(formula, 0)) {
  using enum Formula::Kind;
  if (formula.kind == compare) return logic.compare(formula, time);
  const auto part = [&](std::size_t i, Index delay = 0) {
    return meaning(formula.parts[i], time + delay, logic);
  };
  if (formula.kind == negate) return logic.negate(part(0));
  if (formula.kind == both) return logic.all({part(0), part(1)});
  if (formula.kind == either) return logic.any({part(0), part(1)});
  if (formula.kind == implies) return logic.any({logic.negate(part(0)), part(1)});
  std::vector<decltype(part(0))> values;
  for (Index i = formula.first; i <= formula.last; ++i) {
    std::vector<decltype(part(0))> needs{part(formula.kind == until ? 1 : 0, i)};
    for (Index j = 0; j < i && formula.kind == until; ++j) needs.push_back(part(0, j));
    values.push_back(logic.all(needs));
  }
  return formula.kind == always ? logic.all(values) : logic.any(values);
}

/// A compiled property as a formula again. It must be bounded, with every rest and offset 0.
[[nodiscard]] Formula formula_of(const compiler::Property& property);

/// Whether these samples break the formula whatever follows them.
[[nodiscard]] bool broken_by(const Formula& formula, const Rows& inputs, const Rows& outputs);

/// The noise-free outputs of the declared model under a witness, by simulation.
[[nodiscard]] Rows replay(const compiler::Specification& spec, const Vector& theta,
                          const compiler::Witness& witness);

/// Draws formulas whose numbers come from `number`.
struct FormulaMaker {
  std::mt19937_64& random;
  Index inputs = 1;
  Index outputs = 1;
  std::function<double()> number;
  Index longest_window = 3;

  /// It may read `prev`, so it is meant for t ≥ 1.
  [[nodiscard]] Formula make(int depth);
  [[nodiscard]] Formula comparison(bool on_inputs);
  [[nodiscard]] Index below(Index end) { return static_cast<Index>(random() % end); }
};

[[nodiscard]] Formula join(Formula::Kind kind, std::vector<Formula> parts, Index first = 0,
                           Index last = 0);

}  // namespace ltlpc::testing
