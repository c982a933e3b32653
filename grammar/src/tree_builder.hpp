#pragma once

#include "ltlpc/grammar/syntax_tree.hpp"
#include "tokens.hpp"

namespace ltlpc::grammar {

/// A statement of ANTLR's parse tree, without the levels that have one child.
[[nodiscard]] Statement build_statement(const Tokens& tokens, const Parser::StatementContext& rule);

}  // namespace ltlpc::grammar
