#include "syntax_errors.hpp"

#include <fmt/format.h>

#include <cctype>
#include <optional>

#include "ltlpc/grammar/spelling.hpp"

namespace ltlpc::grammar {
namespace {

/// The parser's position when it could not go on.
struct Stop {
  const Tokens& tokens;
  const Token* token;
  const Token* previous;
  antlr4::misc::IntervalSet expected;

  [[nodiscard]] std::size_t type() const { return token->getType(); }
  [[nodiscard]] bool after(std::size_t last) const {
    return previous != nullptr && previous->getType() == last;
  }
  [[nodiscard]] bool wants(std::size_t wanted) const { return expected.contains(wanted); }
  [[nodiscard]] std::string_view gap() const {
    const std::size_t begin = previous != nullptr ? tokens.span(previous).end : 0;
    return std::string_view(tokens.source().text).substr(begin, tokens.span(token).begin - begin);
  }
  [[nodiscard]] bool opens_line() const {
    return previous == nullptr || gap().find_first_of("\r\n") != std::string_view::npos;
  }
  [[nodiscard]] bool is_reserved() const {
    return type() >= Parser::INPUT && type() < Parser::NAME &&
           std::isalpha(static_cast<unsigned char>(tokens.text(token)[0]));
  }
  /// The statement is cut short: the next one, or the end, comes too soon.
  [[nodiscard]] bool cut_short() const {
    const bool keyword = (type() >= Parser::SIGNAL && type() <= Parser::CONTROLLER) ||
                         (type() >= Parser::INPUT && type() <= Parser::PROPERTY);
    return type() == Token::EOF || (keyword && opens_line());
  }
};

std::string reserved_name(const Stop& stop) {
  const std::string_view word = stop.tokens.text(stop.token);
  std::string example;
  if (stop.after(Parser::INPUT)) example = "input volts in [0, 1]";
  if (stop.after(Parser::OUTPUT)) example = "output level";
  if (example.empty()) return fmt::format("`{}` is reserved; choose another name", word);
  return fmt::format(
      "`{0}` is reserved; choose another name, and keep the column with `from`: "
      "{1} from \"{0}\"",
      word, example);
}

/// Slips that can be told from the tokens alone.
std::optional<std::string> common_slip(const Stop& stop) {
  const bool operand = stop.type() == Parser::NAME || stop.type() == Parser::NUMBER ||
                       stop.type() == Parser::LPAREN || stop.type() == Parser::LBRACKET;
  if (stop.cut_short()) return std::nullopt;
  if (stop.wants(Parser::NAME) && !stop.wants(Parser::NUMBER) && stop.is_reserved()) {
    return reserved_name(stop);
  }
  if (stop.wants(Parser::INPUT) && stop.type() == Parser::NAME && stop.opens_line()) {
    std::vector<std::string> keywords{"input", "output", "assume",  "model", "initial", "prior",
                                      "noise", "const",  "records", "atom",  "property"};
    const std::string_view word = stop.tokens.text(stop.token);
    for (const Opener& opener : openers) {
      if (word == opener.word) return fmt::format("write a {} as in `{}`", word, opener.example);
      keywords.emplace_back(opener.word);
    }
    return fmt::format("{} starts no statement; {}", ticked(word),
                       suggest(word, keywords, "begin with " + alternatives(keywords)));
  }
  if (stop.type() == Parser::ASSIGN && !stop.wants(Parser::IN) && !stop.wants(Parser::LPAREN)) {
    return "unexpected `=`; compare with `==`, `<=` or `>=`";
  }
  if (stop.type() == Parser::COMMA && stop.after(Parser::NUMBER) && stop.wants(Parser::INPUT)) {
    return "unexpected `,`; write decimals with a point, and join formulas with `&`";
  }
  if (stop.type() == Parser::NEXT && stop.wants(Parser::NUMBER)) {
    return "`next` moves a whole comparison, not a term; put the other signals in `prev`, as in "
           "`X (y - prev(y) <= 1)`";
  }
  if (stop.type() == Parser::TIMES && stop.after(Parser::TIMES)) return "write `^` for a power";
  if (stop.type() == Parser::OR && stop.wants(Parser::NUMBER)) {
    return "expected a value here; an absolute value is written abs(y)";
  }
  const std::string_view before = stop.after(Parser::NAME) ? stop.tokens.text(stop.previous) : "";
  if ((before == "once" || before == "historically") && !stop.opens_line() &&
      !stop.wants(Parser::IN) && stop.type() != Parser::ASSIGN) {
    return fmt::format("`{0}` needs two bounds, as in {0}[0,10]", before);
  }
  if (stop.type() == Parser::NAME && stop.after(Parser::NUMBER) && !stop.opens_line()) {
    return "an operator is missing before this; write a product with `*`, and no unit but `ns`, "
           "`us`, `ms`, `s`, `min` or `h`";
  }
  if (operand && stop.wants(Parser::RBRACKET)) return "expected `,` or `]` before this";
  if (operand && stop.after(Parser::NUMBER) && !stop.opens_line()) {
    return "an operator is missing before this; write a product with `*`";
  }
  if (operand && stop.after(Parser::NAME) && !stop.opens_line() && !stop.wants(Parser::IN) &&
      !stop.wants(Parser::ASSIGN) && !stop.wants(Parser::LPAREN)) {
    return fmt::format(
        "an operator is missing after {}; {}", ticked(stop.tokens.text(stop.previous)),
        suggest(stop.tokens.text(stop.previous),
                {"always", "eventually", "historically", "next", "not", "G", "F", "X"},
                "names are one word, and operators stand apart, as in `X X p`"));
  }
  return std::nullopt;
}

std::string_view expectation(const Stop& stop) {
  if (stop.wants(Parser::NUMBER)) return "a number, a name or `(`";
  if (stop.wants(Parser::NAME)) return "a name";
  if (stop.wants(Parser::RPAREN)) return "`)`";
  if (stop.wants(Parser::RBRACKET)) return "`]`";
  if (stop.wants(Parser::LPAREN)) return "arguments in `(` and `)`";
  if (stop.wants(Parser::ASSIGN)) return "`=`";
  if (stop.wants(Parser::IN)) return "a range, such as `in [-1, 1]`";
  return "an operator or a new statement";
}

}  // namespace

void FirstError::reportError(antlr4::Parser* parser, const antlr4::RecognitionException& error) {
  fail(*parser, error.getOffendingToken());
}

Token* FirstError::recoverInline(antlr4::Parser* parser) {
  fail(*parser, parser->getCurrentToken());
}

void FirstError::fail(antlr4::Parser& parser, const Token* token) const {
  Stop stop{tokens_, token, tokens_.before(token), parser.getExpectedTokens()};
  // At the end of the file's loop, only the end itself is listed.
  if (stop.wants(Token::EOF)) stop.expected.add(static_cast<ssize_t>(Parser::INPUT));
  const Source& source = tokens_.source();
  if (const auto slip = common_slip(stop)) throw SourceError(source, tokens_.span(token), *slip);
  if (stop.cut_short() && stop.previous != nullptr) {
    const std::size_t end = tokens_.span(stop.previous).end;
    throw SourceError(source, {end, end},
                      fmt::format("the statement is not finished; add {}", expectation(stop)));
  }
  throw SourceError(
      source, tokens_.span(token),
      fmt::format("expected {}, not {}{}", expectation(stop), ticked(tokens_.text(token)),
                  stop.is_reserved() ? ", which is a reserved word" : ""));
}

}  // namespace ltlpc::grammar
