#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <variant>

#include "formula_pool.hpp"
#include "ltlpc/grammar/syntax_tree.hpp"

namespace ltlpc::compiler {

/// A vector, kept as one row, or a matrix.
struct Array {
  Matrix entries;
  bool is_vector = false;
};

/// What an expression denotes. A number is a constant form.
using Value = std::variant<Form, Array, Formula>;

/// The names of a specification.
class Scope {
 public:
  /// Knows every name that the statements define, and the value of each signal. In a Form the free
  /// signals are inputs, and the controlled inputs follow the outputs.
  Scope(const std::vector<grammar::Statement>& statements, Reporter& reporter);

  void define(const std::string& name, Value value);
  /// For a parameter, and a constant that reads one or is too large to be dense.
  void keep_for_models(const std::string& name) { for_models_.insert(name); }
  [[nodiscard]] bool declares(const std::string& name) const { return names_.contains(name); }
  [[nodiscard]] bool has_initial() const { return has_initial_; }
  [[nodiscard]] Value look_up(const grammar::Expression& name) const;
  /// Whether an expression reads a signal, other than at rest, from byte `from` on.
  [[nodiscard]] bool reads_signal(const grammar::Expression& expression, std::size_t from) const;

  /// Null if it has none.
  [[nodiscard]] const grammar::Statement* controller_of(const std::string& input) const;
  [[nodiscard]] bool is_tunable(const std::string& name) const { return tunables_.contains(name); }
  /// The outputs and the controlled inputs.
  [[nodiscard]] Index signals() const { return signals_; }

 private:
  Reporter& reporter_;
  /// No value yet for a name that is defined further down.
  std::map<std::string, std::optional<Value>> names_;
  std::map<std::string, const grammar::Statement*> controllers_;
  std::set<std::string> tunables_;
  std::set<std::string> for_models_;
  Index signals_ = 0;
  bool has_initial_ = false;
};

}  // namespace ltlpc::compiler
