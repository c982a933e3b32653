#pragma once

#include <variant>

#include "front/evaluator.hpp"
#include "physical/transfer.hpp"

namespace ltlpc::compiler {

/// Gives a model's expressions their values in terms of the parameters. What is plain in them is
/// left to the Evaluator.
class Symbols {
 public:
  using Expression = grammar::Expression;

  /// It adds to the specification's parameters, and reads its inputs.
  Symbols(Scope& scope, Evaluator& evaluate, Reporter& reporter, Specification& spec)
      : scope_(scope), evaluate_(evaluate), reporter_(reporter), spec_(spec) {}

  /// A `const` or a `parameter`, with the value that is set for it if any is.
  void define(const grammar::Statement& statement, std::optional<Value> set);

  [[nodiscard]] Number number(const Expression& expression);
  /// A number counts as a 1 × 1 matrix.
  [[nodiscard]] MatrixForm matrix(const Expression& expression);
  /// The right side of `model OUTPUT = ...`.
  [[nodiscard]] TransferSum equation(const Expression& expression);
  /// Whether the Evaluator can take it.
  [[nodiscard]] bool is_plain(const Expression& expression) const;
  /// By the Evaluator's rules. Absent if it adds a duration to a plain number.
  [[nodiscard]] std::optional<bool> is_duration(const Expression& expression) const;

  [[nodiscard]] Evaluator& evaluator() const { return evaluate_; }
  [[nodiscard]] const Specification& spec() const { return spec_; }

  Program program;

 private:
  using Symbolic = std::variant<TransferSum, MatrixForm>;

  void define_parameter(const grammar::Statement& statement, const std::optional<Value>& set);
  [[nodiscard]] std::optional<Index> input_named(const std::string& name) const;
  [[nodiscard]] bool reads_input(const Expression& expression) const;
  [[nodiscard]] bool has_constant(const Expression& expression) const;
  Symbolic value(const Expression& expression);
  Symbolic name(const Expression& expression);
  Symbolic call(const Expression& expression);
  Symbolic list(const Expression& expression);
  Symbolic apply(Symbolic left, const grammar::Operator& op, Symbolic right, grammar::Span span);

  Scope& scope_;
  Evaluator& evaluate_;
  Reporter& reporter_;
  Specification& spec_;
  /// The parameters, and the constants that read one or a file.
  std::map<std::string, Symbolic> names_;
  /// For each of those, whether it is a duration.
  std::map<std::string, std::optional<bool>> durations_;
  bool in_equation_ = false;
};

/// The value that is set for a name, if one is. Throws a SourceError if it is no constant.
[[nodiscard]] std::optional<Value> set_value(const ParseOptions& options, const std::string& name);
/// Throws std::invalid_argument if a name is set that no statement leaves to be set.
void check_set_names(const ParseOptions& options, std::span<const grammar::Statement> statements);

}  // namespace ltlpc::compiler
