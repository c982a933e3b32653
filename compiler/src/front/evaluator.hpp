#pragma once

#include <optional>
#include <set>
#include <string_view>
#include <utility>

#include "scope.hpp"

namespace ltlpc::compiler {

using Op = grammar::Operator::Kind;

class ControllerReader;

/// Gives expressions their types and values. Each call fails, with a located error, on an
/// expression of another type than it asks for.
class Evaluator {
 public:
  using Expression = grammar::Expression;

  /// Thrown where a duration must be counted in samples, if there is no period.
  struct NoPeriod {
    grammar::Span duration;
  };

  Evaluator(const Scope& scope, FormulaPool& pool, Reporter& reporter, std::optional<double> period)
      : scope_(scope), pool_(pool), reporter_(reporter), period_(period) {}

  /// A number, vector or matrix.
  [[nodiscard]] Value constant(const Expression& expression);
  [[nodiscard]] double number(const Expression& expression);
  /// A whole number from `least` to `most`; `what` names it in a message.
  [[nodiscard]] Index whole(const Expression& expression, std::string_view what, Index least,
                            Index most);
  /// A whole number of samples, or a duration rounded to the nearest; at most max_horizon.
  [[nodiscard]] Index samples(const Expression& expression, std::string_view what, Index least);
  /// The shortest unit of the durations counted in samples since the last call; null if none was.
  const grammar::TimeUnit* take_unit() { return std::exchange(unit_, nullptr); }
  /// A number or a term.
  [[nodiscard]] Form form(const Expression& expression);
  /// A number counts as a 1 × 1 matrix.
  [[nodiscard]] Array array(const Expression& expression);
  /// A vector of this size, or one number for all of its entries; `each` says what they stand for.
  [[nodiscard]] Vector vector(const Expression& expression, Index size, std::string_view each);
  /// The two ends of [low, high].
  [[nodiscard]] std::pair<Form, Form> range(const Expression& expression);
  [[nodiscard]] Formula formula(const Expression& expression);
  /// The seconds a sample, which what stands there needs.
  [[nodiscard]] double period(grammar::Span span) const;
  /// A term of a controller, which may hold tunables, `pid` and `filter`.
  [[nodiscard]] Form controller_form(const Expression& expression, ControllerReader& reader);

  /// Whether an expression so far took `measured`, or this tunable.
  [[nodiscard]] bool has_measured() const { return has_measured_; }
  [[nodiscard]] bool has_tuned(const std::string& name) const { return tuned_.contains(name); }

  [[nodiscard]] const Reporter& reporter() const { return reporter_; }

  /// Where `matrix` reads files.
  std::optional<std::string> folder;

 private:
  // arithmetic.cpp
  Value value(const Expression& expression);
  Value name(const Expression& expression);
  Value call(const Expression& expression);
  Form measured(const Expression& call);
  Value file(const Expression& call);
  Value list(const Expression& expression);
  Value signed_value(const Expression& expression);
  Value arithmetic(const Expression& expression);

  // logic.cpp
  Formula comparisons(const Expression& expression);
  Formula compare(const Form& left, grammar::Operator::Kind kind, const Form& right,
                  grammar::Span span);
  void check_next(const Expression& expression) const;
  Formula hold(const Expression& call);
  Formula prefixed(const Expression& expression);
  Formula connective(const Expression& expression);
  Interval window(const grammar::Operator& op);

  const Scope& scope_;
  FormulaPool& pool_;
  Reporter& reporter_;
  std::optional<double> period_;
  const grammar::TimeUnit* unit_ = nullptr;
  /// Null outside a controller.
  ControllerReader* controller_ = nullptr;
  bool has_measured_ = false;
  std::set<std::string> tuned_;
};

}  // namespace ltlpc::compiler
