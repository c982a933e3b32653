#include "tokens.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ltlpc/grammar/syntax_tree.hpp"

namespace ltlpc::grammar {
namespace {

std::string stray_message(std::string_view character) {
  if (character == "\"" || character == "'" || character == "\u201C") {
    return "this quote is not closed; close it on the same line";
  }
  if (character == "%") return "unexpected `%`; a comment starts with `#`, and 5% is written 0.05";
  if (character == "~") return "unexpected `~`; write `!` for not";
  if (character == "\u00B1") return "unexpected `\u00B1`; write abs(y) <= 0.5, or y in [-0.5, 0.5]";
  if (character == "\u2013") return "this is a dash, not a minus sign; type `-`";
  if (character == "\uFFFD") return "this character is not UTF-8; save the file as UTF-8";
  return fmt::format("unexpected character {}; remove it", ticked(character));
}

void retype(Token* token, std::size_t type) {
  static_cast<antlr4::CommonToken*>(token)->setType(type);
}

bool is_operand(std::size_t type) {
  return type == Parser::NAME || type == Parser::NUMBER || type == Parser::UNIT ||
         (type >= Parser::TRUE && type <= Parser::INF) || type == Parser::RPAREN ||
         type == Parser::RBRACKET;
}

bool takes_window(std::size_t type) {
  return (type >= Parser::NEXT && type <= Parser::UNTIL) ||
         (type >= Parser::ONCE && type <= Parser::SINCE);
}

}  // namespace

const TimeUnit* time_unit(std::string_view word) {
  const auto* unit =
      std::ranges::find(time_units, word == "\u00B5s" ? "us" : word, &TimeUnit::name);
  return unit == time_units.end() ? nullptr : unit;
}

Tokens::Tokens(const Source& source)
    : source_(source), input_(source.text), lexer_(&input_), stream_(&lexer_) {
  for (std::size_t i = 0; i < source.text.size(); ++i) {
    if ((source.text[i] & 0xC0) == 0x80) later_bytes_.push_back(i - later_bytes_.size() - 1);
  }
  lexer_.removeErrorListeners();
  scan();
  stream_.seek(0);
}

/// What the name at hand is. Each other reading is one in which a name would be a syntax error.
std::size_t Tokens::type_of_word(std::size_t last, bool after_operand) {
  const std::string_view word = text(stream_.LT(1));
  const std::size_t next = stream_.LA(2);
  if (last == Parser::NUMBER && time_unit(word) != nullptr) return Parser::UNIT;
  const auto* opener = std::ranges::find(openers, word, &Opener::word);
  if (opener != openers.end() && next >= Parser::INPUT && next <= Parser::NAME &&
      stream_.LA(3) == opener->after_name)
    return opener->type;
  if (word == "at" && after_operand && next == Parser::NAME) return Parser::AT;
  if (word == "once" && next == Parser::LBRACKET) return Parser::ONCE;
  if (word == "historically" && next == Parser::LBRACKET) return Parser::HISTORICALLY;
  if (word == "since" && after_operand) return Parser::SINCE;
  if (word == "iff" && after_operand) return Parser::IFF;
  if (word == "xor" && after_operand) return Parser::XOR;
  return Parser::NAME;
}

void Tokens::scan() {
  // The brackets that are open, and whether an operator may come next.
  std::vector<std::size_t> open;
  bool after_operand = false;
  for (Token* previous = nullptr; stream_.LA(1) != Token::EOF; stream_.consume()) {
    Token* token = stream_.LT(1);
    const auto fail = [&](std::string_view why) { throw SourceError(source_, span(token), why); };
    const std::size_t last = previous != nullptr ? previous->getType() : 0;
    if (token->getTokenIndex() >= max_tokens) {
      fail(fmt::format("the specification passes the limit of {} words and symbols", max_tokens));
    }
    if (token->getType() == Parser::NAME) retype(token, type_of_word(last, after_operand));
    after_operand = is_operand(token->getType());
    switch (token->getType()) {
      case Parser::STRAY:
        fail(stray_message(text(token)));
        break;
      case Parser::OPEN_COMMENT:
        fail("this comment is not closed; end it with `*/`");
        break;
      case Parser::LBRACKET:
        if (takes_window(last)) retype(token, Parser::WINDOW);
        [[fallthrough]];
      case Parser::LPAREN:
        open.push_back(token->getType());
        if (open.size() > max_nesting) {
          fail(
              fmt::format("brackets nest deeper than the limit of {}; name inner parts with "
                          "`atom` or `const`",
                          max_nesting));
        }
        break;
      case Parser::RBRACKET:
      case Parser::RPAREN:
        if (open.empty()) break;
        after_operand = open.back() != Parser::WINDOW;
        open.pop_back();
        break;
      case Parser::ASSIGN:
        // Reserved words may name arguments.
        if (!open.empty() && last >= Parser::INPUT && last < Parser::NAME) {
          retype(previous, Parser::NAME);
        }
        break;
      default:
        break;
    }
    previous = token;
  }
}

std::size_t Tokens::first_byte(std::size_t character) const {
  return character + (std::ranges::lower_bound(later_bytes_, character) - later_bytes_.begin());
}

Span Tokens::span(const Token* token) const {
  if (token->getType() == Token::EOF) return {source_.text.size(), source_.text.size()};
  return {first_byte(token->getStartIndex()), first_byte(token->getStopIndex() + 1)};
}

Span Tokens::span(const antlr4::ParserRuleContext* rule) const {
  return {span(rule->start).begin, span(rule->stop).end};
}

std::string_view Tokens::text(const Token* token) const {
  const Span bytes = span(token);
  return std::string_view(source_.text).substr(bytes.begin, bytes.end - bytes.begin);
}

const Token* Tokens::before(const Token* token) const {
  return token->getTokenIndex() == 0 ? nullptr : stream_.get(token->getTokenIndex() - 1);
}

}  // namespace ltlpc::grammar
