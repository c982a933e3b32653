#pragma once

#include "ltlpc/grammar/syntax_tree.hpp"
#include "tokens.hpp"

namespace ltlpc::grammar {

/// ANTLR's parse tree, without the levels that have one child. Throws SourceError.
[[nodiscard]] std::vector<Statement> read_statements(Tokens& tokens);

}  // namespace ltlpc::grammar
