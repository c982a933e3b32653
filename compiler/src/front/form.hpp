#pragma once

#include <vector>

#include "ltlpc/compiler/property.hpp"
#include "ltlpc/grammar/syntax_tree.hpp"

namespace ltlpc::compiler {

/// constant + Σ terms + Σ input_rests + Σ weight·|inner|: what arithmetic on signals gives.
struct Form {
  struct Absolute;

  double constant = 0;
  /// Both are sorted, distinct and not zero.
  std::vector<Term> terms;
  /// The rest values of inputs. They stay symbols until the end, so that u - rest(u) is exact, and
  /// so that an input may be declared after its use.
  std::vector<Term> input_rests;
  std::vector<Absolute> absolutes;
  /// Signals went into it, and left nothing of each other.
  bool cancelled = false;
  /// For a duration, whose constant is in seconds, the unit that it was written in.
  const grammar::TimeUnit* unit = nullptr;

  [[nodiscard]] static Form input(Index signal);
  [[nodiscard]] static Form output(Index signal);

  [[nodiscard]] bool is_constant() const;
  [[nodiscard]] bool is_finite() const;
  /// Its terms, and its absolute values, at any depth.
  [[nodiscard]] Index size() const;
  [[nodiscard]] Index absolute_count() const;

  /// Adds factor × other.
  void add(const Form& other, double factor);
  /// Multiplies by numerator / denominator.
  void scale(double numerator, double denominator = 1);
  /// Moves every signal back.
  void delay(Index samples);
  /// Puts every signal at rest.
  void settle();
  /// Puts every signal where it would end if the inputs kept their present values.
  void make_final();
  /// Takes each output with the noise on, which is `signals` further on; unless it reads such an
  /// output already, or a final value.
  [[nodiscard]] bool make_measured(Index signals);
  /// Whether it reads an output from this one on.
  [[nodiscard]] bool reads_from(Index output) const;

  friend bool operator==(const Form&, const Form&);
};

struct Form::Absolute {
  double weight = 0;
  Form inner;

  // Clang 19 crashes if this is defaulted too.
  friend bool operator==(const Absolute& a, const Absolute& b) {
    return a.weight == b.weight && a.inner == b.inner;
  }
};

}  // namespace ltlpc::compiler
