#pragma once

#include <functional>
#include <random>
#include <string>
#include <vector>

#include "ltlpc/compiler/check.hpp"

namespace ltlpc::testing {

/// A formula as it is written, with its negations, kept apart from the compiler's own form.
struct Formula {
  // clang-format off
  enum class Kind {
    compare, negate, both, either, implies, always, eventually, until,
    iff, exclusive, once, historically, since,
    held,   ///< Its part is u == prev(u), and `last` the hold; 0 for a step.
    endless ///< An always that is written with no end. With `last` 0 it is a premise's.
  };
  // clang-format on
  enum class Relation { less, at_most, equal, at_least, greater };
  struct Term {
    double coefficient = 1;
    bool output = false;
    Index signal = 0;
    Index lag = 0;
    bool final = false;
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
/// all(values), any(values), negate(value), and the `end` up to which a premise binds.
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
  if (formula.kind == iff || formula.kind == exclusive) {
    const auto same =
        logic.any({logic.all({part(0), part(1)}), logic.negate(logic.any({part(0), part(1)}))});
    return formula.kind == iff ? same : logic.negate(same);
  }
  std::vector<decltype(part(0))> values;
  if (formula.kind == held || (formula.kind == endless && formula.last == 0)) {
    for (Index i = formula.kind == held ? 1 : 0; time + i < logic.end; ++i) {
      if (formula.last == 0 || i % formula.last != 0) values.push_back(part(0, i));
    }
    return logic.all(values);
  }
  const Index way = formula.kind >= once && formula.kind <= since ? -1 : 1;
  const bool binary = formula.kind == until || formula.kind == since;
  for (Index i = formula.first; i <= formula.last; ++i) {
    std::vector<decltype(part(0))> needs{part(binary ? 1 : 0, way * i)};
    for (Index j = 0; j < i && binary; ++j) needs.push_back(part(0, way * j));
    values.push_back(logic.all(needs));
  }
  return formula.kind == always || formula.kind == historically || formula.kind == endless
             ? logic.all(values)
             : logic.any(values);
}

/// A compiled property as a formula again, with every rest and offset 0. An always with no end gets
/// `end`.
[[nodiscard]] Formula formula_of(const compiler::Property& property, Index end = 60);

/// A plant's levels at rest and its gains, one output a row, by simulation. It must be stable.
struct Statics {
  Statics(const compiler::Specification& spec, const Vector& theta);

  Vector inputs;
  Vector outputs;
  Matrix gains;
};

/// Whether a witness is admissible, and its replay breaks the formula whatever follows.
[[nodiscard]] bool broken_by(const Formula& formula, const compiler::Specification& spec,
                             const Vector& theta, const compiler::Witness& witness);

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
  /// It also draws the past operators, iff, xor and longer lags; and `final`.
  bool with_past = false;
  bool with_final = false;

  /// It may read `prev`, so it is meant for t ≥ 1.
  [[nodiscard]] Formula make(int depth);
  [[nodiscard]] Formula comparison(bool on_inputs);
  /// A step, a hold, a rate limit or a bound, on one input and with no end.
  [[nodiscard]] Formula restriction();
  [[nodiscard]] Index below(Index end) { return static_cast<Index>(random() % end); }
};

[[nodiscard]] Formula join(Formula::Kind kind, std::vector<Formula> parts, Index first = 0,
                           Index last = 0);

}  // namespace ltlpc::testing
