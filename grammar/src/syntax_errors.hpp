#pragma once

#include "tokens.hpp"

namespace ltlpc::grammar {

/// Stops at the first syntax error, with a SourceError that says what to change.
class FirstError final : public antlr4::DefaultErrorStrategy {
 public:
  explicit FirstError(const Tokens& tokens) : tokens_(tokens) {}

  void sync(antlr4::Parser* /*parser*/) override {}
  void reportError(antlr4::Parser* parser, const antlr4::RecognitionException& error) override;
  Token* recoverInline(antlr4::Parser* parser) override;

 private:
  [[noreturn]] void fail(antlr4::Parser& parser, const Token* token) const;

  const Tokens& tokens_;
};

}  // namespace ltlpc::grammar
