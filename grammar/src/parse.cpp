#include <fmt/format.h>

#include <mutex>

#include "ltlpc/grammar/syntax_tree.hpp"
#include "tree_builder.hpp"

namespace ltlpc::grammar {
namespace {

Source as_text(Source source) {
  if (source.text.size() > max_source_bytes) {
    throw SourceError(source, {},
                      fmt::format("the file passes the limit of {} MB", max_source_bytes >> 20));
  }
  if (source.text.contains('\0')) {
    throw SourceError(source, {}, "this is a binary or UTF-16 file; save it as UTF-8 text");
  }
  source.text = as_utf8(source.text);
  std::size_t marks = 0;
  while (source.text.compare(marks, 3, "\uFEFF") == 0) marks += 3;
  source.text.erase(0, marks);
  return source;
}

}  // namespace

SyntaxTree parse(Source source) {
  SyntaxTree tree{as_text(std::move(source)), {}};

  // ANTLR's recognisers share their caches, and guard them only in part.
  static std::mutex antlr;
  const std::scoped_lock lock(antlr);
  Tokens tokens(tree.source);
  tree.statements = read_statements(tokens);
  return tree;
}

}  // namespace ltlpc::grammar
