#pragma once

#include <vector>

#include "evaluator.hpp"
#include "ltlpc/compiler/loop.hpp"

namespace ltlpc::compiler {

/// Reads `controller` statements into difference equations. Each `filter`, and each part of a `pid`
/// that has a memory, is one more signal, which a Form holds as an output after the loop's own.
class ControllerReader {
 public:
  /// The loop has its signals.
  ControllerReader(const Specification& spec, const Loop& loop, Evaluator& evaluate);

  /// One statement for each controlled input. Throws Evaluator::NoPeriod.
  [[nodiscard]] Controller read(const std::vector<const grammar::Statement*>& statements) &&;

  /// For the evaluator: a call of `pid` or `filter`.
  [[nodiscard]] Form block(const grammar::Expression& call);

 private:
  [[nodiscard]] Form pid(const grammar::Expression& call);
  [[nodiscard]] Form filter(const grammar::Expression& call);
  [[nodiscard]] Form term(const grammar::Expression& expression);
  /// A new signal x with Σ_k denominator[k]·x(t - k) = Σ_k numerator[k]·input(t - k).
  [[nodiscard]] Form recursion(const Form& input, const Vector& numerator,
                               const Vector& denominator, grammar::Span span);
  [[nodiscard]] Controller::Stage stage_of(const Form& form, grammar::Span span) const;
  void drop_unread();
  void put_in_order();
  void find_integrals();

  const Specification& spec_;
  const Loop& loop_;
  Evaluator& evaluate_;
  const Reporter& reporter_;
  /// The number of the first stage, among the loop's signals.
  Index first_;
  Controller controller_;
  std::vector<Index> integrals_;
};

}  // namespace ltlpc::compiler
