#pragma once

#include <string_view>

#include "scope.hpp"

namespace ltlpc::compiler {

/// Gives expressions their types and values. Each call fails, with a located error, on an
/// expression of another type than it asks for.
class Evaluator {
 public:
  using Expression = grammar::Expression;

  Evaluator(const Scope& scope, FormulaPool& pool, Reporter& reporter)
      : scope_(scope), pool_(pool), reporter_(reporter) {}

  /// A number, vector or matrix.
  [[nodiscard]] Value constant(const Expression& expression);
  [[nodiscard]] double number(const Expression& expression);
  /// A whole number from `least` to `most`; `what` names it in a message.
  [[nodiscard]] Index whole(const Expression& expression, std::string_view what, Index least,
                            Index most);
  /// A number counts as a 1 × 1 matrix.
  [[nodiscard]] Array array(const Expression& expression);
  /// A vector of this size, or one number for all of its entries; `each` says what they stand for.
  [[nodiscard]] Vector vector(const Expression& expression, Index size, std::string_view each);
  /// The two ends of [low, high].
  [[nodiscard]] std::pair<Form, Form> range(const Expression& expression);
  [[nodiscard]] Formula formula(const Expression& expression);

  [[nodiscard]] const Reporter& reporter() const { return reporter_; }

 private:
  // arithmetic.cpp
  Value value(const Expression& expression);
  Form form(const Expression& expression);
  Value name(const Expression& expression);
  Value call(const Expression& expression);
  Value list(const Expression& expression);
  Value signed_value(const Expression& expression);
  Value arithmetic(const Expression& expression);

  // logic.cpp
  Formula comparisons(const Expression& expression);
  Formula compare(const Form& left, grammar::Operator::Kind kind, const Form& right,
                  grammar::Span span);
  void check_next(const Expression& expression) const;
  Formula prefixed(const Expression& expression);
  Formula connective(const Expression& expression);
  Interval window(const grammar::Operator& op);

  const Scope& scope_;
  FormulaPool& pool_;
  Reporter& reporter_;
};

}  // namespace ltlpc::compiler
