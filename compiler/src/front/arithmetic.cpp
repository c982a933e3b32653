// The Evaluator's part for numbers, arrays and terms.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "controllers.hpp"
#include "evaluator.hpp"
#include "limits.hpp"
#include "ltlpc/grammar/spelling.hpp"
#include "physical/matrix_file.hpp"

namespace ltlpc::compiler {
namespace {

using grammar::Expression;
using grammar::Operator;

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

const grammar::TimeUnit* unit_of(const Value& value) {
  return as_number(value) != nullptr ? std::get<Form>(value).unit : nullptr;
}

const grammar::TimeUnit* shorter(const grammar::TimeUnit* one, const grammar::TimeUnit* other) {
  return one == nullptr || (other != nullptr && other < one) ? other : one;
}

/// The unit of left op right, if that is a duration.
const grammar::TimeUnit* unit_of(const Value& left, const Operator& op, const Value& right,
                                 const Reporter& reporter) {
  if (as_number(left) == nullptr || as_number(right) == nullptr || op.kind == Op::power)
    return nullptr;
  const bool mixed = (unit_of(left) == nullptr) != (unit_of(right) == nullptr);
  if (op.kind == Op::divide) return mixed ? unit_of(left) : nullptr;
  if (op.kind == Op::times && !mixed) return nullptr;
  if (op.kind != Op::times && mixed) {
    reporter.fail(op.span,
                  "one side is a duration and the other a plain number; give both a unit, as in 1 "
                  "min + 30 s");
  }
  return shorter(unit_of(left), unit_of(right));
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

const std::map<std::string, double (*)(double)> numeric_functions{
    {"sqrt", std::sqrt}, {"exp", std::exp}, {"sin", std::sin}, {"cos", std::cos}};

/// Checks a function's name, and how many arguments it is given.
void check_call(const Expression& call, const Reporter& reporter) {
  static const std::map<std::string, std::string_view> usages{
      {"abs", "abs(y)"},          {"prev", "prev(y) or prev(y, 3)"},
      {"rest", "rest(y)"},        {"final", "final(y)"},
      {"step", "step(u)"},        {"held", "held(u, 10)"},
      {"sqrt", "sqrt(2)"},        {"exp", "exp(2)"},
      {"sin", "sin(2)"},          {"cos", "cos(2)"},
      {"measured", "measured(y)"}};
  const std::string& name = call.text;
  if (name == "max" || name == "min") {
    reporter.fail(call.span,
                  "there is no `{}`; compare each term, as in `y <= 1 & z <= 1` for both, or `y <= "
                  "1 | z <= 1` for either",
                  name);
  }
  if (name == "once" || name == "historically")
    reporter.fail(call.span, "`{0}` needs two bounds, as in {0}[0,10]", name);
  if (!usages.contains(name)) {
    std::vector<std::string> known;
    for (const auto& [other, usage] : usages) known.push_back(other);
    reporter.fail(call.span, "unknown function {}; {}", grammar::ticked(name),
                  grammar::suggest(name, known, "use " + grammar::alternatives(known)));
  }
  const std::size_t count = call.operands.size();
  if (count != (name == "held" ? 2 : 1) && (name != "prev" || count != 2)) {
    reporter.fail(call.span, "`{}` is given {}; write it as {}", name,
                  grammar::counted(std::ssize(call.operands), "argument"), usages.at(name));
  }
}

Form apply_function(const Expression& call, Form argument, Index lag, const Reporter& reporter) {
  if (call.text == "abs") {
    if (!argument.is_constant()) return {.absolutes = {{1, std::move(argument)}}};
    argument.constant = std::abs(argument.constant);
    return argument;
  }
  if (const auto function = numeric_functions.find(call.text);
      function != numeric_functions.end()) {
    if (!argument.is_constant()) {
      reporter.fail(call.span, "this is not linear; `{}` takes only a number", call.text);
    }
    return {function->second(argument.constant)};
  }
  if (argument.is_constant()) reporter.fail(call.span, "`{}` takes a signal", call.text);
  if (call.text == "prev") argument.delay(lag);
  if (call.text == "rest") argument.settle();
  if (call.text == "final") argument.make_final();
  return argument;
}

}  // namespace

Value Evaluator::value(const Expression& expression) {
  switch (expression.kind) {
    case Expression::Kind::number:
      if (const grammar::TimeUnit* unit = grammar::time_unit(expression.text)) {
        Value duration = Form{.constant = unit->in_seconds(expression.number), .unit = unit};
        check_result(duration, expression.span, reporter_);
        return duration;
      }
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
      reporter_.fail(expression.span, "quotes are only for column headers and files; remove them");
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
  if (scope_.is_tunable(word) && controller_ == nullptr) {
    reporter_.fail(
        expression.span,
        "a tunable may stand only in a `controller`; write it there, or make it a `const`");
  }
  if (scope_.is_tunable(word)) tuned_.insert(word);
  Value result = scope_.look_up(expression);
  if (const auto* named = std::get_if<Form>(&result);
      controller_ != nullptr && named != nullptr && named->reads_from(scope_.signals())) {
    reporter_.fail(expression.span, "a controller sees each signal as measured; drop `measured`");
  }
  if (const auto* formula = std::get_if<Formula>(&result)) unit_ = shorter(unit_, formula->unit);
  return result;
}

Value Evaluator::call(const Expression& expression) {
  if (expression.text == "pid" || expression.text == "filter") {
    if (controller_ != nullptr) return controller_->block(expression);
    reporter_.fail(expression.span, "`{}` may stand only in a `controller`", expression.text);
  }
  if (expression.text == "matrix") return file(expression);
  check_call(expression, reporter_);
  if (expression.text == "measured") return measured(expression);
  if (expression.text == "step" || expression.text == "held") return hold(expression);
  const Index lag =
      expression.operands.size() == 2 ? samples(expression.operands[1], "the lag", 0) : 1;
  Value result = apply_function(expression, form(expression.operands.front()), lag, reporter_);
  check_result(result, expression.span, reporter_);
  return result;
}

Form Evaluator::measured(const Expression& call) {
  Form result = form(call.operands.front());
  if (result.is_constant()) reporter_.fail(call.span, "`measured` takes a signal");
  // A controller sees nothing else.
  if (controller_ != nullptr) return result;
  if (!result.make_measured(scope_.signals()))
    reporter_.fail(call.span, "`measured` takes plain signals, with no `final` or `measured`");
  has_measured_ = true;
  return result;
}

Form Evaluator::controller_form(const Expression& expression, ControllerReader& reader) {
  ControllerReader* const outer = std::exchange(controller_, &reader);
  Form result = form(expression);
  controller_ = outer;
  return result;
}

double Evaluator::period(grammar::Span span) const {
  if (!period_) throw NoPeriod{span};
  return *period_;
}

Value Evaluator::file(const Expression& call) {
  const MatrixForm form = read_matrix(call, folder, reporter_);
  reporter_.spend(call.span, form.rows * form.columns);
  Matrix entries = form.dense(Program().evaluate({}));
  return entries.size() == 1 ? Value(Form{entries(0)}) : Array{std::move(entries), form.is_vector};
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
    const grammar::TimeUnit* unit =
        unit_of(result, expression.operators[i - 1], operand, reporter_);
    apply(result, expression.operators[i - 1], std::move(operand), reporter_);
    if (auto* sum = std::get_if<Form>(&result)) sum->unit = unit;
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

Index Evaluator::samples(const Expression& expression, std::string_view what, Index least) {
  const Form length = form(expression);
  if (unit_of(length) == nullptr) return whole(expression, what, least, max_horizon);
  unit_ = shorter(unit_, length.unit);
  const double rounded = nearest_sample(length.constant, period(expression.span));
  if (length.constant < 0 || rounded < static_cast<double>(least) || rounded > max_horizon) {
    reporter_.fail(
        expression.span,
        "{} must be from {} samples to the limit of {}, but at a period of {:g} s this is {:g}",
        what, least, max_horizon, *period_, length.constant / *period_);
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
