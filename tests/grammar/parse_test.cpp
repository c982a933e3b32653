#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ltlpc/grammar/spelling.hpp"
#include "ltlpc/grammar/syntax_tree.hpp"
#include "support/text.hpp"

namespace ltlpc::grammar {
namespace {

using testing::contains;
using testing::repeated;

/// The expression with every grouping written out.
std::string grouped(const Source& source, const Expression& node) {
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < node.operands.size(); ++i) {
    if (node.kind == Expression::Kind::chain && i > 0)
      parts.push_back(source.excerpt(node.operators[i - 1].span));
    if (node.kind == Expression::Kind::prefix) {
      for (const Operator& op : node.operators) parts.push_back(source.excerpt(op.span));
    }
    parts.push_back(grouped(source, node.operands[i]));
  }
  if (node.kind == Expression::Kind::number) return fmt::format("{}", node.number);
  return parts.empty() ? node.text : fmt::format("{}({})", node.text, fmt::join(parts, " "));
}

std::string grouped(const std::string& expression) {
  const SyntaxTree tree = parse({"s", "property p = " + expression});
  return grouped(tree.source, tree.statements.at(0).value);
}

std::string error_in(const std::string& text) {
  return testing::message_of([&] { std::ignore = parse({"s.ltl", text}); });
}

TEST_CASE("operators group as the language page says") {
  CHECK(grouped("G p & q") == "((G p) & q)");
  CHECK(grouped("a | b & c -> d") == "((a | (b & c)) -> d)");
  CHECK(grouped("!a U[1,2] X b and c") == "(((! a) U[1,2] (X b)) and c)");
  CHECK(grouped("not y <= 1") == "(not (y <= 1))");
  CHECK(grouped("-2^2") == "(- (2 ^ 2))");
  CHECK(grouped("2^-3^2") == "(2 ^ (- (3 ^ 2)))");
  CHECK(grouped("1 - 2 * -y < 3") == "((1 - (2 * (- y))) < 3)");
  CHECK(grouped("G [1,4] -y <= 1") == "(G [1,4] ((- y) <= 1))");
  CHECK(grouped("[1., .5; 1e2, +3]") == "((1 0.5) (100 (+ 3)))");
}

TEST_CASE("every spelling of a window gives the same bounds") {
  for (const char* window : {"[1,4]", "[1:4]", "[1..4]", "[1 .. 4]", "[1.0..4]"}) {
    const SyntaxTree tree = parse({"s", fmt::format("property p = G{} a", window)});
    const auto& bounds = tree.statements[0].value.operators.at(0).window;
    CHECK(std::pair(bounds.at(0).number, bounds.at(1).number) == std::pair(1.0, 4.0));
  }
}

TEST_CASE("files read alike however they were saved") {
  for (const char* text : {"\xEF\xBB\xBF// caf\xE9\r\noutput y\r\n", "# a\routput y;;",
                           "/** a **/ output\u00A0y # \xE2"}) {
    CHECK(parse({"s", text}).statements.at(0).name == "y");
  }
  CHECK(parse({"s", "output \u03B8 from \u201CAir (\u00B0C)\u201D"}).statements[0].from->text ==
        "Air (\u00B0C)");
  CHECK(parse({"s", "initial halfspaces(G = 1, rest = 2)"}).statements[0].value.operands[1].text ==
        "rest");
}

TEST_CASE("an error gives the place in characters, the line and a caret") {
  CHECK(error_in("output y\r\n/* \u00E9 */ atom $") ==
        "s.ltl:2:14: error: unexpected character `$`; remove it\n"
        "    /* \u00E9 */ atom $\n"
        "                 ^");
  CHECK(
      contains(error_in("/* \u2264\U0001F600 */ const A = [1, 2; (3 & [4]), 5 6]"), "s.ltl:1:40:"));
  CHECK(error_in(repeated("output y ", 10'000) + "\x1b").size() < 300);
  CHECK_FALSE(contains(error_in("output y \x1b[31m"), "\x1b"));
}

TEST_CASE("errors say what to change") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"input U in [0, 1]", "from \"U\""},
      {"const pi = 3", "reserved"},
      {"output y\npropery p = y <= 1",
       ":2:1: error: `propery` starts no statement; did you mean `property`?"},
      {"modle fir(2)", "did you mean `model`?"},
      {"property p = y = 1", "`==`"},
      {"property p = y <= 0,5", "decimals with a point"},
      {"property p = 2 y <= 1", "`*`"},
      {"property p = allways y <= 1", "did you mean `always`?"},
      {"property p = |y| <= 1", "abs(y)"},
      {"property p = (y <= 1\n\noutput y", ":1:21: error: the statement is not finished; add `)`"},
      {"property p = y <=", "not finished"},
      {"input u\noutput y", "a range"},
      {"const A = [1 2; 3 4]", "`,`"},
      {"const A = [1 -2]", "comma"},
      {"output y /* open", ":1:10: error: this comment is not closed"},
      {"output y from \"a\nb\"", "quote is not closed"},
      {"% remark", "`#`"},
      {"const a = 1e999", "out of range"},
      {"output y rest 1", "offset"},
      {std::string("o\0u\0", 4), "UTF-16"},
  };
  for (const auto& [text, wanted] : cases)
    CHECK_MESSAGE(contains(error_in(text), wanted), error_in(text));
}

TEST_CASE("long chains parse, and nesting stops at its limit") {
  CHECK(parse({"s", "atom a = b" + repeated(" & b", 20'000)}).statements[0].value.operands.size() ==
        20'001);
  CHECK(parse({"s", "atom a = " + repeated("X ", 20'000) + "b"})
            .statements[0]
            .value.operators.size() == 20'000);
  CHECK(grouped(repeated("(", max_nesting) + "a" + repeated(")", max_nesting)) == "a");
  CHECK(contains(error_in("atom a = " + repeated("(", 100'000)), "limit of 400"));
  CHECK(contains(error_in("const a = 1" + repeated("^1", 10'000)), "limit"));
}

TEST_CASE("only near spellings are suggested") {
  CHECK(suggest("saef", {"y", "safe"}, "") == "did you mean `safe`?");
  CHECK(suggest("Y", {"u", "y"}, "") == "did you mean `y`?");
  CHECK(suggest("z", {"u", "y"}, "none") == "none");
}

}  // namespace
}  // namespace ltlpc::grammar
