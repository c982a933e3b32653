// The Evaluator's part for formulas.
#include <ranges>

#include "evaluator.hpp"

namespace ltlpc::compiler {

using grammar::Operator;

Formula Evaluator::formula(const Expression& expression) {
  const Value result = value(expression);
  if (!std::holds_alternative<Formula>(result)) {
    reporter_.fail(expression.span, "a formula is needed here; compare this value, as in y <= 1");
  }
  return std::get<Formula>(result);
}

Formula Evaluator::compare(const Form& left, Op kind, const Form& right, grammar::Span span) {
  if (kind == Op::not_equal) return !compare(left, Op::equal, right, span);
  if (kind == Op::equal) {
    return pool_.join(
        Node::Kind::all,
        {compare(left, Op::less_equal, right, span), compare(right, Op::less_equal, left, span)},
        span);
  }
  const bool less = kind == Op::less || kind == Op::less_equal;
  Form difference = less ? left : right;
  difference.add(less ? right : left, -1);
  if (difference.cancelled) {
    reporter_.fail(
        span,
        "the signals of this comparison cancel each other, so it says nothing of the plant; "
        "for a change from one sample to the next, write y - prev(y)");
  }
  return pool_.negative(std::move(difference), kind == Op::less || kind == Op::greater, span);
}

Formula Evaluator::comparisons(const Expression& expression) {
  std::vector<Formula> links;
  Form left = form(expression.operands.front());
  for (std::size_t i = 0; i < expression.operators.size(); ++i) {
    const Operator& op = expression.operators[i];
    const Expression& operand = expression.operands[i + 1];
    // An operand's span leaves out its parentheses; the chain's has them.
    const bool last = i + 1 == expression.operators.size();
    const grammar::Span span{(i == 0 ? expression : expression.operands[i]).span.begin,
                             (last ? expression : operand).span.end};
    if (op.kind == Op::in) {
      if (expression.operators.size() > 1) {
        reporter_.fail(op.span, "`in` cannot be part of a chain; join the comparisons with `&`");
      }
      const auto [low, high] = range(operand);
      links = {compare(low, Op::less_equal, left, span), compare(left, Op::less_equal, high, span)};
    } else {
      Form right = form(operand);
      links.push_back(compare(left, op.kind, right, span));
      left = std::move(right);
    }
  }
  return links.size() == 1 ? links.front() : pool_.join(Node::Kind::all, links, expression.span);
}

Interval Evaluator::window(const Operator& op) {
  const auto bound = [&](std::size_t i) {
    if (i == 1 && op.kind == Op::always && op.window[i].kind == Expression::Kind::name &&
        op.window[i].text == "inf") {
      return forever;
    }
    return samples(op.window[i], "a time bound", 0);
  };
  if (op.kind == Op::next) {
    if (op.window.size() == 2) {
      reporter_.fail(op.span,
                     "`X` takes one number, as in X[3]; for a range of times use `G` or `F`");
    }
    const Index steps = op.window.empty() ? 1 : bound(0);
    return {steps, steps};
  }
  if (op.window.empty() && op.kind == Op::always) return {0, forever};
  if (op.window.size() != 2) {
    const std::string written = reporter_.excerpt(op.span);
    reporter_.fail(op.span, "this operator needs two bounds, as in {}[0,10]",
                   written.substr(0, written.find_first_of(" [")));
  }
  const Interval times{bound(0), bound(1)};
  if (times.first > times.last) {
    reporter_.fail(op.span, "these bounds are reversed; put the earlier time first");
  }
  const bool past = op.kind == Op::once || op.kind == Op::historically || op.kind == Op::since;
  return past ? Interval{-times.last, -times.first} : times;
}

/// step(u) is G[1,inf] u == prev(u), and held(u, n) the same but for every nth time.
Formula Evaluator::hold(const Expression& call) {
  const Form now = form(call.operands.front());
  if (now.terms.empty() || !now.absolutes.empty() || Comparison{now.terms}.reads_output()) {
    reporter_.fail(call.operands.front().span, "`{}` takes an input; an output cannot be set",
                   call.text);
  }
  Form before = now;
  before.delay(1);
  return pool_.join(Node::Kind::always, {compare(now, Op::equal, before, call.span)}, call.span,
                    {1, forever},
                    call.text == "step" ? forever : samples(call.operands[1], "a hold", 1));
}

/// In next(y) - u <= 1 the operator takes the whole comparison, though it seems to take y alone.
void Evaluator::check_next(const Expression& expression) const {
  const Operator& op = expression.operators.back();
  const Expression& body = expression.operands.front();
  if (op.kind != Op::next || body.kind != Expression::Kind::chain ||
      body.span.end != expression.span.end)
    return;
  // A chain's span has the parentheses of its first operand, and the operand's own has not.
  const Expression* term = &body;
  while (term->span.begin == body.span.begin && term->kind == Expression::Kind::chain) {
    term = &term->operands.front();
  }
  if (term->span.begin == body.span.begin || !scope_.reads_signal(*term, 0) ||
      !scope_.reads_signal(body, term->span.end)) {
    return;
  }
  reporter_.fail({op.span.begin, body.span.end},
                 "`{0}` moves a whole comparison, not the one term `{1}`; to move all of it write "
                 "`{0} ({2})`, and to move that term alone put the other signals in `prev`, as in "
                 "`X (y - prev(y) <= 1)`",
                 reporter_.excerpt(op.span), reporter_.excerpt(term->span),
                 reporter_.excerpt(body.span));
}

Formula Evaluator::prefixed(const Expression& expression) {
  check_next(expression);
  Formula body = formula(expression.operands.front());
  for (const Operator& op : expression.operators | std::views::reverse) {
    if (op.kind == Op::negation) {
      body = !body;
    } else if (op.kind == Op::next) {
      body = pool_.next(body, window(op).first, op.span);
    } else {
      const bool always = op.kind == Op::always || op.kind == Op::historically;
      body = pool_.join(always ? Node::Kind::always : Node::Kind::eventually, {body}, op.span,
                        window(op));
    }
  }
  return body;
}

Formula Evaluator::connective(const Expression& expression) {
  const Operator& op = expression.operators.front();
  if (op.kind != Op::conjunction && op.kind != Op::disjunction && expression.operators.size() > 1) {
    reporter_.fail(expression.operators[1].span,
                   "a chain of this operator can be read in two ways; add parentheses");
  }
  std::vector<Formula> parts;
  for (const Expression& operand : expression.operands) parts.push_back(formula(operand));
  if (op.kind == Op::implication) return pool_.implication(parts[0], parts[1], op.span);
  if (op.kind == Op::until || op.kind == Op::since)
    return pool_.join(Node::Kind::until, parts, op.span, window(op));
  if (op.kind == Op::equivalence || op.kind == Op::exclusive_or) {
    const Formula same = pool_.join(Node::Kind::all,
                                    {pool_.join(Node::Kind::any, {!parts[0], parts[1]}, op.span),
                                     pool_.join(Node::Kind::any, {parts[0], !parts[1]}, op.span)},
                                    op.span);
    return op.kind == Op::equivalence ? same : !same;
  }
  return pool_.join(op.kind == Op::conjunction ? Node::Kind::all : Node::Kind::any, parts, op.span);
}

}  // namespace ltlpc::compiler
