#pragma once

#include <string>
#include <vector>

#include "ltlpc/grammar/syntax_tree.hpp"
#include "reporter.hpp"

namespace ltlpc::compiler {

struct Signature {
  std::string name;
  std::vector<std::string> required;
  std::vector<std::string> optional;
};

/// A declaration's call, matched by name and position with the signature that it names.
class Arguments {
 public:
  Arguments(const grammar::Expression& call, const std::vector<Signature>& signatures,
            const Reporter& reporter);

  /// Null if the argument is not given.
  [[nodiscard]] const grammar::Expression* find(std::string_view name) const;
  /// A required argument.
  [[nodiscard]] const grammar::Expression& operator[](std::string_view name) const {
    return *find(name);
  }

 private:
  std::vector<std::string> names_;
  std::vector<const grammar::Expression*> values_;
};

/// Whether an argument is given, and is this bare word.
[[nodiscard]] bool is_word(const grammar::Expression* expression, std::string_view word);

}  // namespace ltlpc::compiler
