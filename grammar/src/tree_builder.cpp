#include "tree_builder.hpp"

#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <cmath>
#include <deque>
#include <map>

#include "syntax_errors.hpp"

namespace ltlpc::grammar {
namespace {

using Kind = Expression::Kind;

/// Each `build` fills a node in place, which keeps the frames of deep nesting small.
class Builder {
 public:
  Builder(const Tokens& tokens, std::deque<Expression>& folded)
      : tokens_(tokens), folded_(folded) {}

  void build(const Parser::SuccessionContext* rule, Expression& node) const {
    node = std::move(folded_[rule->place]);
  }
  void build(const Parser::RowContext* rule, Expression& node) const {
    node = std::move(folded_[rule->place]);
  }

  /// Any level of binary operators.
  template <typename Rule>
  void build(const Rule* rule, Expression& node) const {
    if (rule->ops.empty()) return build(rule->operands.front(), node);
    start(node, Kind::chain, tokens_.span(rule));
    for (const auto* op : rule->ops) build(op, node.operators.emplace_back());
    build_operands(rule->operands, node);
  }

  void build(const Parser::TemporalContext* rule, Expression& node) const {
    if (rule->ops.empty()) return build(rule->operand, node);
    start(node, Kind::prefix, tokens_.span(rule));
    for (const auto* op : rule->ops) build(op, node.operators.emplace_back());
    build(rule->operand, node.operands.emplace_back());
  }

  /// a^-b^c is a^(-(b^c)).
  void build(const Parser::PowerContext* rule, Expression& node) const {
    constexpr std::size_t tallest = 4;
    if (rule->ops.size() > tallest) {
      fail(rule->ops[tallest], fmt::format("a tower of powers passes the limit of {}", tallest));
    }
    Expression* rest = &node;
    for (std::size_t i = 0; i < rule->operands.size(); ++i) {
      const Span span{tokens_.span(rule->operands[i]).begin, tokens_.span(rule).end};
      rest = &under_signs(rule->operands[i], span, *rest);
      if (i == rule->ops.size()) return build_unsigned(rule->operands[i], *rest);
      start(*rest, Kind::chain, span);
      build(rule->ops[i], rest->operators.emplace_back());
      rest->operands.resize(2);
      build_unsigned(rule->operands[i], rest->operands[0]);
      rest = &rest->operands[1];
    }
  }

  void build(const Parser::PrimaryContext* rule, Expression& node) const {
    build_unsigned(rule, under_signs(rule, tokens_.span(rule), node));
  }

  void build_row(const Parser::RowContext* rule, Expression& node) const {
    // In [1 -2] a difference is written, but two entries are meant.
    if (rule->items.size() == 1) {
      for (const Token* op : rule->items.front()->ops) {
        const Span sign = tokens_.span(op);
        const std::string& text = tokens_.source().text;
        if (tokens_.before(op)->getType() == Parser::NUMBER && text[sign.begin - 1] == ' ' &&
            text[sign.end] != ' ') {
          fail(op, "put a comma between entries, or spaces on both sides of this operator");
        }
      }
    }
    start(node, Kind::list, tokens_.span(rule));
    build_operands(rule->items, node);
  }

  void build(const Parser::ArgumentContext* rule, Expression& node) const {
    if (rule->name == nullptr) return build(rule->value, node);
    start(node, Kind::argument, tokens_.span(rule->name));
    node.text = tokens_.text(rule->name);
    build(rule->value, node.operands.emplace_back());
  }

  /// A declaration with no arguments may leave out its parentheses.
  void build_call(const Token* name, const Parser::ArgumentsContext* rule, Expression& node) const {
    start(node, Kind::call, tokens_.span(name));
    node.text = tokens_.text(name);
    if (rule == nullptr) return;
    node.span.end = tokens_.span(rule).end;
    build_operands(rule->items, node);
  }

  [[noreturn]] void fail(const Token* token, std::string_view message) const {
    throw SourceError(tokens_.source(), tokens_.span(token), message);
  }

 private:
  static void start(Expression& node, Kind kind, Span span) {
    node.kind = kind;
    node.span = span;
  }

  template <typename Rule>
  void build_operands(const std::vector<Rule*>& rules, Expression& node) const {
    node.operands.reserve(rules.size());
    for (const Rule* rule : rules) build(rule, node.operands.emplace_back());
  }

  /// Puts a primary's signs in `node`, and returns the place for what they apply to.
  Expression& under_signs(const Parser::PrimaryContext* rule, Span span, Expression& node) const {
    if (rule->signs.empty()) return node;
    start(node, Kind::prefix, span);
    for (const Token* sign : rule->signs) build(sign, node.operators.emplace_back());
    return node.operands.emplace_back();
  }

  void build_unsigned(const Parser::PrimaryContext* rule, Expression& node) const {
    if (rule->inner != nullptr) return build(rule->inner, node);
    if (rule->call != nullptr) return build_call(rule->word, rule->call, node);
    if (rule->unit != nullptr) {
      build_word(rule->word, node);
      node.text = tokens_.text(rule->unit);
      node.span.end = tokens_.span(rule->unit).end;
      return;
    }
    if (rule->word != nullptr) return build_word(rule->word, node);
    if (rule->rows.size() == 1) {
      build(rule->rows.front(), node);
    } else {
      build_operands(rule->rows, node);
    }
    start(node, Kind::list, tokens_.span(rule));
  }

  void build_word(const Token* token, Expression& node) const {
    const std::string_view text = tokens_.text(token);
    if (token->getType() == Parser::STRING) {
      const std::size_t quote = text.starts_with("\u201C") ? 3 : 1;
      start(node, Kind::string, tokens_.span(token));
      node.text = text.substr(quote, text.size() - 2 * quote);
    } else if (token->getType() == Parser::NUMBER || token->getType() == Parser::DIGITS_DOTS) {
      start(node, Kind::number, tokens_.span(token));
      fast_float::from_chars(text.data(), text.data() + text.size(), node.number);
      const bool is_zero = text.find_first_of("123456789") >= text.find_first_of("eE");
      if (std::isinf(node.number) || (node.number == 0 && !is_zero)) {
        fail(token, "this number is out of range; magnitudes go from 1e-308 to 1e308");
      }
    } else {
      start(node, Kind::name, tokens_.span(token));
      node.text = text;
    }
  }

  void build(const Token* token, Operator& op) const {
    using enum Operator::Kind;
    static const std::map<std::size_t, Operator::Kind> kinds{
        {Parser::PLUS, plus},       {Parser::MINUS, minus},
        {Parser::TIMES, times},     {Parser::DIVIDE, divide},
        {Parser::CARET, power},     {Parser::LE, less_equal},
        {Parser::LT, less},         {Parser::GE, greater_equal},
        {Parser::GT, greater},      {Parser::EQ, equal},
        {Parser::NE, not_equal},    {Parser::IN, in},
        {Parser::NOT, negation},    {Parser::NEXT, next},
        {Parser::ALWAYS, always},   {Parser::UNTIL, until},
        {Parser::AND, conjunction}, {Parser::EVENTUALLY, eventually},
        {Parser::OR, disjunction},  {Parser::IMPLIES, implication},
        {Parser::ONCE, once},       {Parser::HISTORICALLY, historically},
        {Parser::SINCE, since},     {Parser::IFF, equivalence},
        {Parser::XOR, exclusive_or}};
    op.kind = kinds.at(token->getType());
    op.span = tokens_.span(token);
  }

  /// A prefix or an until, with its window.
  template <typename Rule>
  void build(const Rule* rule, Operator& op) const {
    build(rule->op, op);
    op.span = tokens_.span(rule);
    const Parser::WindowContext* window = rule->bounds;
    if (window == nullptr) return;
    if (window->digits != nullptr) build_word(window->digits, op.window.emplace_back());
    if (window->first != nullptr) build(window->first, op.window.emplace_back());
    if (window->last != nullptr) build(window->last, op.window.emplace_back());
  }

  const Tokens& tokens_;
  std::deque<Expression>& folded_;
};

/// Gives the contexts within a conjunct or a row a tracker of their own, and empties it at the end.
class FoldingParser : public ltlpc_antlr::LtlParser {
 public:
  explicit FoldingParser(Tokens& tokens) : LtlParser(&tokens.stream()), builder_(tokens, folded_) {}
  ~FoldingParser() override {
    for (antlr4::tree::ParseTreeTracker& tracker : trackers_) tracker.reset();
  }

  [[nodiscard]] const Builder& builder() const { return builder_; }

  void open() override {
    if (depth_ == trackers_.size()) trackers_.emplace_back();
    std::swap(_tracker, trackers_[depth_++]);
  }

  std::size_t fold(antlr4::ParserRuleContext* rule) override {
    Expression& node = folded_.emplace_back();
    if (rule->getRuleIndex() == RuleRow) {
      builder_.build_row(static_cast<RowContext*>(rule), node);
    } else {
      builder_.build<SuccessionContext>(static_cast<SuccessionContext*>(rule), node);
    }
    _tracker.reset();
    std::swap(_tracker, trackers_[--depth_]);
    return folded_.size() - 1;
  }

 private:
  std::deque<Expression> folded_;
  Builder builder_;
  std::vector<antlr4::tree::ParseTreeTracker> trackers_;
  std::size_t depth_ = 0;
};

Statement::Kind kind_of(const Parser::StatementContext& rule) {
  const std::size_t keyword = rule.keyword->getType();
  if (keyword == Parser::MODEL && rule.value != nullptr) return Statement::Kind::equation;
  // The grammar lists the reserved keywords, and the others, in the order of Statement::Kind.
  const bool reserved = keyword >= Parser::INPUT && keyword <= Parser::PROPERTY;
  return static_cast<Statement::Kind>(
      reserved ? keyword - Parser::INPUT
               : keyword - Parser::SIGNAL + static_cast<std::size_t>(Statement::Kind::signal));
}

Statement build_statement(const Tokens& tokens, const Builder& builder,
                          const Parser::StatementContext& rule) {
  Statement statement;
  statement.kind = kind_of(rule);
  statement.keyword = tokens.span(rule.keyword);
  if (statement.kind >= Statement::Kind::model && statement.kind <= Statement::Kind::records) {
    builder.build_call(rule.name != nullptr ? rule.name : rule.keyword, rule.call, statement.value);
  } else if (rule.name != nullptr) {
    statement.name = tokens.text(rule.name);
    statement.name_span = tokens.span(rule.name);
  }
  if (rule.range != nullptr) builder.build(rule.range, statement.value);
  if (rule.value != nullptr) builder.build(rule.value, statement.value);
  for (const Parser::ClauseContext* clause : rule.clauses) {
    const bool rest = clause->keyword->getType() == Parser::REST;
    const bool at = clause->keyword->getType() == Parser::AT;
    std::optional<Expression>& slot = rest ? statement.rest : (at ? statement.at : statement.from);
    if (at && statement.kind != Statement::Kind::disturbance)
      builder.fail(clause->keyword, "only a `disturbance` enters `at` a signal; remove this");
    if (slot) builder.fail(clause->keyword, "this is given twice; remove one");
    if (rest && statement.kind == Statement::Kind::output) {
      builder.fail(clause->keyword,
                   "an output's value at rest is the model's `offset`; put it there");
    }
    builder.build(clause->value, slot.emplace());
  }
  return statement;
}

}  // namespace

std::vector<Statement> read_statements(Tokens& tokens) {
  FoldingParser parser(tokens);
  parser.removeErrorListeners();
  parser.setErrorHandler(std::make_shared<FirstError>(tokens));
  parser.getInterpreter<antlr4::atn::ParserATNSimulator>()->setPredictionMode(
      antlr4::atn::PredictionMode::SLL);
  // The grammar's labels hold all that is needed.
  parser.setBuildParseTree(false);
  std::vector<Statement> statements;
  for (const Parser::StatementContext* rule : parser.specification()->statements) {
    statements.push_back(build_statement(tokens, parser.builder(), *rule));
  }
  return statements;
}

}  // namespace ltlpc::grammar
