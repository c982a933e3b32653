#pragma once

#include <LtlLexer.h>
#include <LtlParser.h>

#include <array>
#include <string_view>
#include <vector>

#include "ltlpc/grammar/source.hpp"

namespace ltlpc::grammar {

using Parser = ltlpc_antlr::LtlParser;
using antlr4::Token;

/// A word that starts a statement, and is not reserved.
struct Opener {
  std::string_view word;
  std::size_t type;
  /// The token after the statement's name.
  std::size_t after_name;
  std::string_view example;
};
inline constexpr std::array<Opener, 6> openers{
    {{"signal", Parser::SIGNAL, Parser::ASSIGN, "signal e = r - y"},
     {"parameter", Parser::PARAMETER, Parser::IN, "parameter K in [0.5, 2]"},
     {"setpoint", Parser::SETPOINT, Parser::IN, "setpoint r in [18, 25] rest 20"},
     {"disturbance", Parser::DISTURBANCE, Parser::IN, "disturbance load in [-1, 1] at u"},
     {"tunable", Parser::TUNABLE, Parser::IN, "tunable kp in [0.5, 30]"},
     {"controller", Parser::CONTROLLER, Parser::ASSIGN, "controller u = pid(r, y, kp = 2)"}}};

/// A source cut into tokens, within the limits of size and nesting.
class Tokens {
 public:
  /// Throws SourceError at a character that has no place in the language.
  explicit Tokens(const Source& source);

  [[nodiscard]] antlr4::CommonTokenStream& stream() { return stream_; }
  [[nodiscard]] const Source& source() const { return source_; }
  [[nodiscard]] Span span(const Token* token) const;
  [[nodiscard]] Span span(const antlr4::ParserRuleContext* rule) const;
  [[nodiscard]] std::string_view text(const Token* token) const;
  /// The token before, or null.
  [[nodiscard]] const Token* before(const Token* token) const;

 private:
  std::size_t type_of_word(std::size_t last, bool after_operand);
  void scan();
  [[nodiscard]] std::size_t first_byte(std::size_t character) const;

  const Source& source_;
  /// ANTLR counts characters. For each byte that is not the first of one, this has its number.
  std::vector<std::size_t> later_bytes_;
  antlr4::ANTLRInputStream input_;
  ltlpc_antlr::LtlLexer lexer_;
  antlr4::CommonTokenStream stream_;
};

}  // namespace ltlpc::grammar
