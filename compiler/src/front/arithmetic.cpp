// The Evaluator's part for numbers, arrays and terms.
#include <cmath>
#include <numbers>

#include "evaluator.hpp"
#include "ltlpc/grammar/spelling.hpp"

namespace ltlpc::compiler {
namespace {

using grammar::Expression;
using grammar::Operator;
using Op = Operator::Kind;

/// The value if it is a plain number.
const double* as_number(const Value& value) {
  const auto* form = std::get_if<Form>(&value);
  return form != nullptr && form->is_constant() ? &form->constant : nullptr;
}

void scale(Value& value, double numerator, double denominator = 1) {
  if (auto* form = std::get_if<Form>(&value)) return form->scale(numerator, denominator);
  Matrix& entries = std::get<Array>(value).entries;
  entries = entries * numerator / denominator;
}

void add(Value& left, const Operator& op, const Value& right, const Reporter& reporter) {
  const double sign = op.kind == Op::plus ? 1 : -1;
  if (std::holds_alternative<Form>(left) && std::holds_alternative<Form>(right)) {
    return std::get<Form>(left).add(std::get<Form>(right), sign);
  }
  auto* sum = std::get_if<Array>(&left);
  const auto* other = std::get_if<Array>(&right);
  if (sum == nullptr || other == nullptr || sum->entries.rows() != other->entries.rows() ||
      sum->entries.cols() != other->entries.cols()) {
    reporter.fail(op.span, "the two sides differ in size; add only like to like");
  }
  sum->entries += sign * other->entries;
}

/// left = left op right.
void apply(Value& left, const Operator& op, Value&& right, const Reporter& reporter) {
  if (op.kind == Op::plus || op.kind == Op::minus) return add(left, op, right, reporter);
  if (op.kind == Op::times && as_number(right) == nullptr) std::swap(left, right);
  const double* factor = as_number(right);
  if (factor == nullptr || (op.kind == Op::power && as_number(left) == nullptr)) {
    if (std::holds_alternative<Array>(left) || std::holds_alternative<Array>(right)) {
      reporter.fail(op.span, "a vector or matrix can only be multiplied or divided by a number");
    }
    reporter.fail(op.span, "this is not linear; multiply or divide a signal only by a number");
  }
  if (op.kind == Op::times) return scale(left, *factor);
  if (op.kind == Op::divide) {
    if (*factor == 0) reporter.fail(op.span, "this divides by zero; change the divisor");
    return scale(left, 1, *factor);
  }
  left = Form{std::pow(*as_number(left), *factor)};
}

/// Checks that the result of arithmetic is finite and of a workable size.
void check_result(const Value& value, grammar::Span span, Reporter& reporter) {
  constexpr Index most_absolutes = 8;
  const auto* form = std::get_if<Form>(&value);
  reporter.spend(span, form != nullptr ? form->size() : std::get<Array>(value).entries.size());
  if (form != nullptr ? !form->is_finite() : !std::get<Array>(value).entries.allFinite()) {
    reporter.fail(span, "this has no finite real value; change its numbers");
  }
  if (form != nullptr && form->absolute_count() > most_absolutes) {
    reporter.fail(span, "this passes the limit of {} `abs` in one term", most_absolutes);
  }
}

void check_operand(const Value& value, grammar::Span span, const Reporter& reporter) {
  if (std::holds_alternative<Formula>(value)) {
    reporter.fail(span, "this is a formula, where a number or a signal is needed");
  }
}

Form apply_function(const Expression& call, Form argument, const Reporter& reporter) {
  static const std::map<std::string, double (*)(double)> numeric{
      {"sqrt", std::sqrt}, {"exp", std::exp}, {"sin", std::sin}, {"cos", std::cos}};
  if (call.text == "abs") {
    if (argument.is_constant())
      return {.constant = std::abs(argument.constant), .cancelled = argument.cancelled};
    return {.absolutes = {{1, std::move(argument)}}};
  }
  if (call.text == "prev" || call.text == "rest") {
    if (argument.is_constant()) reporter.fail(call.span, "`{}` takes a signal", call.text);
    call.text == "prev" ? argument.delay() : argument.settle();
    return argument;
  }
  const auto function = numeric.find(call.text);
  if (function == numeric.end()) {
    const std::vector<std::string> known{"abs", "prev", "rest", "sqrt", "exp", "sin", "cos"};
    reporter.fail(call.span, "unknown function {}; {}", grammar::ticked(call.text),
                  grammar::suggest(call.text, known, "use " + grammar::alternatives(known)));
  }
  if (!argument.is_constant()) {
    reporter.fail(call.span, "this is not linear; `{}` takes only a number", call.text);
  }
  return {function->second(argument.constant)};
}

}  // namespace

Value Evaluator::value(const Expression& expression) {
  switch (expression.kind) {
    case Expression::Kind::number:
      return Form{expression.number};
    case Expression::Kind::name:
      return name(expression);
    case Expression::Kind::call:
      return call(expression);
    case Expression::Kind::list:
      return list(expression);
    case Expression::Kind::prefix:
      if (expression.operators.front().kind <= Op::minus) return signed_value(expression);
      return prefixed(expression);
    case Expression::Kind::chain:
      if (expression.operators.front().kind <= Op::power) return arithmetic(expression);
      if (expression.operators.front().kind <= Op::in) return comparisons(expression);
      return connective(expression);
    case Expression::Kind::string:
      reporter_.fail(expression.span, "quotes are only for column headers; remove them");
    default:
      reporter_.fail(expression.span, "this function's argument has no name; remove it");
  }
}

Value Evaluator::name(const Expression& expression) {
  const std::string& word = expression.text;
  if (word == "true" || word == "false") return pool_.truth(word == "true", expression.span);
  if (word == "pi") return Form{std::numbers::pi};
  if (word == "inf") {
    reporter_.fail(expression.span, "`inf` may only end the bounds of `G`; use a finite number");
  }
  if (word == "rest") reporter_.fail(expression.span, "`rest` needs a signal, as in rest(y)");
  return scope_.look_up(expression);
}

Value Evaluator::call(const Expression& expression) {
  if (expression.operands.size() != 1) {
    reporter_.fail(expression.span,
                   "a function takes one argument; for two samples back, write "
                   "prev(prev(y))");
  }
  Value result = apply_function(expression, form(expression.operands.front()), reporter_);
  check_result(result, expression.span, reporter_);
  return result;
}

Value Evaluator::list(const Expression& expression) {
  const Index count = std::ssize(expression.operands);
  Array result;
  for (Index i = 0; i < count; ++i) {
    const Expression& item = expression.operands[i];
    const Value entry = constant(item);
    const auto* row = std::get_if<Array>(&entry);
    if (i == 0) {
      const Index width = row != nullptr ? row->entries.cols() : 1;
      reporter_.spend(expression.span, count * width);
      result = row != nullptr ? Array{Matrix(count, width), false} : Array{Matrix(1, count), true};
    }
    if ((row == nullptr) != result.is_vector || (row != nullptr && !row->is_vector)) {
      reporter_.fail(item.span, "a list holds only numbers, or only rows of numbers");
    }
    if (row == nullptr) {
      result.entries(0, i) = *as_number(entry);
    } else if (row->entries.cols() == result.entries.cols()) {
      result.entries.row(i) = row->entries;
    } else {
      reporter_.fail(item.span, "this row has {}, but the first has {}; make them equal",
                     grammar::counted(row->entries.cols(), "number"), result.entries.cols());
    }
  }
  return result;
}

Value Evaluator::signed_value(const Expression& expression) {
  Value result = value(expression.operands.front());
  check_operand(result, expression.operands.front().span, reporter_);
  double sign = 1;
  for (const Operator& op : expression.operators) sign = op.kind == Op::minus ? -sign : sign;
  scale(result, sign);
  check_result(result, expression.span, reporter_);
  return result;
}

Value Evaluator::arithmetic(const Expression& expression) {
  Value result = value(expression.operands.front());
  check_operand(result, expression.operands.front().span, reporter_);
  for (std::size_t i = 1; i < expression.operands.size(); ++i) {
    Value operand = value(expression.operands[i]);
    check_operand(operand, expression.operands[i].span, reporter_);
    apply(result, expression.operators[i - 1], std::move(operand), reporter_);
    check_result(result, {expression.span.begin, expression.operands[i].span.end}, reporter_);
  }
  return result;
}

Form Evaluator::form(const Expression& expression) {
  Value result = value(expression);
  check_operand(result, expression.span, reporter_);
  if (std::holds_alternative<Array>(result)) {
    reporter_.fail(expression.span, "this is a vector or matrix, where one value is needed");
  }
  return std::get<Form>(std::move(result));
}

Value Evaluator::constant(const Expression& expression) {
  Value result = value(expression);
  if (as_number(result) == nullptr && !std::holds_alternative<Array>(result)) {
    reporter_.fail(expression.span, "a constant is needed here, with no signal or formula in it");
  }
  return result;
}

double Evaluator::number(const Expression& expression) {
  const Form result = form(expression);
  if (!result.is_constant())
    reporter_.fail(expression.span, "a number is needed here, not a signal");
  return result.constant;
}

Index Evaluator::whole(const Expression& expression, std::string_view what, Index least,
                       Index most) {
  const double exact = number(expression);
  // 0.3 / 0.1 samples are 3, although the doubles give 2.9999999999999996.
  const double rounded = std::round(exact);
  if (std::abs(exact - rounded) > 1e-14 * std::abs(rounded) ||
      rounded < static_cast<double>(least)) {
    reporter_.fail(expression.span, "{} must be a whole number, at least {}, not {}", what, least,
                   exact);
  }
  if (rounded > static_cast<double>(most)) {
    reporter_.fail(expression.span, "{} passes the limit of {}; use a smaller one", what, most);
  }
  return static_cast<Index>(rounded);
}

Array Evaluator::array(const Expression& expression) {
  Value result = constant(expression);
  if (const double* single = as_number(result)) return {Matrix::Constant(1, 1, *single), false};
  return std::get<Array>(std::move(result));
}

Vector Evaluator::vector(const Expression& expression, Index size, std::string_view each) {
  const Value result = constant(expression);
  if (const double* single = as_number(result)) return Vector::Constant(size, *single);
  const Matrix& entries = std::get<Array>(result).entries;
  if (entries.size() != size || std::min(entries.rows(), entries.cols()) != 1) {
    reporter_.fail(expression.span, "this needs a list of {}, one for each {}, but has {}",
                   grammar::counted(size, "number"), each, entries.size());
  }
  return entries.reshaped();
}

std::pair<Form, Form> Evaluator::range(const Expression& expression) {
  std::pair<Form, Form> ends;
  if (expression.kind == Expression::Kind::list && expression.operands.size() == 2 &&
      expression.operands.front().kind != Expression::Kind::list) {
    ends = {form(expression.operands[0]), form(expression.operands[1])};
  } else if (const Matrix entries = array(expression).entries; entries.size() == 2) {
    ends = {Form{entries(0)}, Form{entries(1)}};
  } else {
    reporter_.fail(expression.span, "a range is two values, as in [-0.5, 0.5]");
  }
  if (ends.first.is_constant() && ends.second.is_constant() &&
      ends.first.constant > ends.second.constant) {
    reporter_.fail(expression.span, "this range is reversed; put the lower end first");
  }
  return ends;
}

}  // namespace ltlpc::compiler
