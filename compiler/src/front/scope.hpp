#pragma once

#include <map>
#include <optional>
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
  /// Knows every name that the statements define, and the value of each signal.
  Scope(const std::vector<grammar::Statement>& statements, Reporter& reporter);

  void define(const std::string& name, Value value);
  [[nodiscard]] Value look_up(const grammar::Expression& name) const;
  /// Whether an expression reads a signal, other than at rest, from byte `from` on.
  [[nodiscard]] bool reads_signal(const grammar::Expression& expression, std::size_t from) const;

 private:
  Reporter& reporter_;
  /// No value yet for a name that is defined further down.
  std::map<std::string, std::optional<Value>> names_;
};

}  // namespace ltlpc::compiler
