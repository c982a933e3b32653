#include "physical/symbols.hpp"

#include <algorithm>
#include <cmath>

#include "limits.hpp"
#include "ltlpc/grammar/spelling.hpp"
#include "physical/matrix_file.hpp"

namespace ltlpc::compiler {
namespace {

using grammar::Expression;
using grammar::Statement;

void refuse_durations(const Expression& expression, const Reporter& reporter) {
  if (expression.kind == Expression::Kind::number && expression.text == "s") {
    reporter.fail(expression.span,
                  "this is a duration; in a model write `{0:g} * s` for the variable, or `{0:g}` "
                  "for so many seconds",
                  expression.number);
  }
  if (expression.kind == Expression::Kind::number && !expression.text.empty()) {
    reporter.fail(expression.span,
                  "a model takes no duration; give the seconds, as in `{:g} * s`, or name it with "
                  "`const`",
                  grammar::time_unit(expression.text)->in_seconds(expression.number));
  }
  for (const Expression& operand : expression.operands) refuse_durations(operand, reporter);
}

}  // namespace

std::optional<Value> set_value(const ParseOptions& options, const std::string& name) {
  const auto last = std::find_if(options.values.rbegin(), options.values.rend(),
                                 [&](const auto& entry) { return entry.first == name; });
  if (last == options.values.rend()) return std::nullopt;
  const grammar::SyntaxTree tree =
      grammar::parse({"--set", fmt::format("const {} = {}", name, last->second)});
  Reporter reporter(tree.source);
  if (tree.statements.size() > 1) reporter.fail(tree.statements[1].keyword, "give only a value");
  const Scope scope({}, reporter);
  FormulaPool pool(reporter);
  Evaluator evaluate(scope, pool, reporter, std::nullopt);
  evaluate.folder = options.folder;
  return evaluate.constant(tree.statements[0].value);
}

void check_set_names(const ParseOptions& options, std::span<const Statement> statements) {
  using enum Statement::Kind;
  std::vector<std::string> names;
  for (const Statement& statement : statements) {
    if (statement.kind == constant || statement.kind == parameter || statement.kind == tunable)
      names.push_back(statement.name);
  }
  for (const auto& [name, value] : options.values) {
    if (std::ranges::contains(names, name)) continue;
    throw std::invalid_argument(fmt::format(
        "there is no `const`, `parameter` or `tunable` {} to set; {}", grammar::ticked(name),
        grammar::suggest(
            name, names,
            names.empty() ? "declare one" : "choose " + grammar::alternatives(names))));
  }
}

void Symbols::define(const Statement& statement, std::optional<Value> set) {
  if (statement.kind == Statement::Kind::parameter) return define_parameter(statement, set);
  if (!set && is_plain(statement.value))
    return scope_.define(statement.name, evaluate_.constant(statement.value));
  const std::optional<bool> is_time = is_duration(statement.value);
  const grammar::TimeUnit* const unit = is_time.value_or(false) ? grammar::time_unit("s") : nullptr;
  if (set) {
    // A plain number that is set for a duration is its seconds.
    Form* const number = std::get_if<Form>(&*set);
    if (number != nullptr && number->unit == nullptr) number->unit = unit;
    return scope_.define(statement.name, *set);
  }
  const MatrixForm form = matrix(statement.value);
  const bool is_number = form.rows * form.columns == 1 && !form.is_vector;
  names_.emplace(statement.name, is_number ? value(statement.value) : form);
  durations_.emplace(statement.name, is_time);
  const auto is_known = [&](const MatrixForm::Entry& entry) {
    return program.reads(entry.factor) == 0;
  };
  if (!std::ranges::all_of(form.entries, is_known) || (is_number && !is_time.has_value()) ||
      form.rows * form.columns > max_states * max_states)
    return scope_.keep_for_models(statement.name);
  const Matrix entries = form.dense(program.evaluate(Vector::Zero(std::ssize(spec_.parameters))));
  reporter_.spend(statement.value.span, entries.size());
  if (!entries.allFinite())
    reporter_.fail(statement.value.span, "this has no finite real value; change its numbers");
  scope_.define(statement.name, is_number ? Value(Form{.constant = entries(0), .unit = unit})
                                          : Array{entries, form.is_vector});
}

void Symbols::define_parameter(const Statement& statement, const std::optional<Value>& set) {
  const grammar::Span span = statement.value.span;
  const auto [low, high] = evaluate_.range(statement.value);
  if (!low.is_constant() || !high.is_constant()) reporter_.fail(span, "a range holds numbers");
  if (!std::isfinite(high.constant - low.constant))
    reporter_.fail(span, "the width of this range overflows; use smaller numbers");
  const bool is_time = low.unit != nullptr || high.unit != nullptr;
  if (set || low.constant == high.constant) {
    const Form* const given = set ? std::get_if<Form>(&*set) : &low;
    const double rounding = 1e-15 * (std::abs(low.constant) + std::abs(high.constant));
    if (given == nullptr || given->constant < low.constant - rounding ||
        given->constant > high.constant + rounding) {
      reporter_.fail(span, "the value that is set for `{}` must be a number in this range",
                     statement.name);
    }
    // A model must read the same whether or not its parameters are set.
    names_.emplace(statement.name, as_sum(program.constant(given->constant)));
    const bool has_unit = is_time || given->unit != nullptr;
    durations_.emplace(statement.name, has_unit);
    return scope_.define(
        statement.name,
        Form{.constant = given->constant, .unit = has_unit ? grammar::time_unit("s") : nullptr});
  }
  const Index index = std::ssize(spec_.parameters);
  if (index == max_physical_parameters)
    reporter_.fail(statement.name_span, "this passes the limit of {} parameters", index);
  spec_.parameters.push_back(
      {statement.name, low.constant, high.constant, is_time, statement.name_span});
  names_.emplace(statement.name, as_sum(program.parameter(index)));
  durations_.emplace(statement.name, is_time);
  scope_.keep_for_models(statement.name);
}

std::optional<Index> Symbols::input_named(const std::string& name) const {
  const auto input = std::ranges::find(spec_.inputs, name, &Input::name);
  if (!in_equation_ || input == spec_.inputs.end()) return std::nullopt;
  return input - spec_.inputs.begin();
}

bool Symbols::reads_input(const Expression& expression) const {
  return (expression.kind == Expression::Kind::name && input_named(expression.text)) ||
         std::ranges::any_of(expression.operands, [&](auto& own) { return reads_input(own); });
}

bool Symbols::has_constant(const Expression& expression) const {
  const auto adds = [](const auto& op) { return op.kind == Op::plus || op.kind == Op::minus; };
  return !reads_input(expression) ||
         (std::ranges::any_of(expression.operators, adds) &&
          std::ranges::any_of(expression.operands, [&](auto& own) { return has_constant(own); }));
}

bool Symbols::is_plain(const Expression& expression) const {
  const std::string& word = expression.text;
  if (expression.kind == Expression::Kind::name) {
    return !names_.contains(word) && !input_named(word) &&
           !(in_equation_ && (word == "s" || word == "z"));
  }
  return (expression.kind != Expression::Kind::call || word != "matrix") &&
         std::ranges::all_of(expression.operands, [&](const auto& own) { return is_plain(own); });
}

std::optional<bool> Symbols::is_duration(const Expression& expression) const {
  if (is_plain(expression)) {
    const Value plain = evaluate_.constant(expression);
    return std::holds_alternative<Form>(plain) && std::get<Form>(plain).unit != nullptr;
  }
  if (expression.kind == Expression::Kind::name) return durations_.at(expression.text);
  if (expression.kind != Expression::Kind::chain && expression.kind != Expression::Kind::prefix &&
      expression.text != "abs")
    return false;
  std::optional<bool> result = is_duration(expression.operands.front());
  for (std::size_t i = 0;
       result && expression.kind == Expression::Kind::chain && i < expression.operators.size();
       ++i) {
    const Op op = expression.operators[i].kind;
    const std::optional<bool> next = is_duration(expression.operands[i + 1]);
    if (!next || ((op == Op::plus || op == Op::minus) && *next != *result)) return std::nullopt;
    if (op == Op::times) result = *result != *next;
    if (op == Op::divide) result = *result && !*next;
    if (op == Op::power) result = false;
  }
  return result;
}

Symbols::Symbolic Symbols::value(const Expression& expression) {
  if (is_plain(expression)) {
    if (in_equation_ && scope_.reads_signal(expression, 0)) {
      reporter_.fail(expression.span,
                     "a model reads only inputs and recorded disturbances; write its dynamics in "
                     "`s` or `z`, as in `0.2 / (z - 0.8) * u`");
    }
    const Array array = evaluate_.array(expression);
    if (array.entries.size() > 1 || array.is_vector)
      return MatrixForm::of(array.entries, array.is_vector);
    return as_sum(program.constant(array.entries(0)));
  }
  if (expression.kind == Expression::Kind::name) return name(expression);
  if (expression.kind == Expression::Kind::call) return call(expression);
  if (expression.kind == Expression::Kind::list) return list(expression);
  if (expression.operators.empty() || expression.operators.front().kind > Op::power)
    reporter_.fail(expression.span, "a number is needed here, with no comparison or formula in it");
  Symbolic result = value(expression.operands.front());
  for (std::size_t i = 0; i < expression.operators.size(); ++i) {
    const grammar::Operator& op = expression.operators[i];
    if (expression.kind == Expression::Kind::chain) {
      const Expression& operand = expression.operands[i + 1];
      result = apply(std::move(result), op, value(operand), {op.span.begin, operand.span.end});
    } else if (op.kind == Op::minus) {
      result = apply(std::move(result), {Op::times}, as_sum(program.constant(-1)), expression.span);
    }
  }
  return result;
}

Symbols::Symbolic Symbols::name(const Expression& expression) {
  const std::string& word = expression.text;
  if (in_equation_ && (word == "s" || word == "z")) {
    if (scope_.declares(word)) {
      reporter_.fail(expression.span,
                     "in a model `{}` is the variable of the transfer function, but that name is "
                     "declared too; give the other one a new name",
                     word);
    }
    return TransferSum{{.variable = word[0], .power = 1}};
  }
  if (const std::optional<Index> input = input_named(word)) return TransferSum{{.input = input}};
  const Symbolic& named = names_.at(word);
  if (const auto* form = std::get_if<MatrixForm>(&named))
    reporter_.spend(expression.span, std::ssize(form->entries));
  return named;
}

Symbols::Symbolic Symbols::call(const Expression& expression) {
  using enum Program::Op;
  static const std::map<std::string, Program::Op> functions{
      {"abs", abs}, {"sqrt", sqrt}, {"exp", exp}, {"sin", sin}, {"cos", cos}};
  if (expression.text == "matrix") {
    MatrixForm form = read_matrix(expression, evaluate_.folder, reporter_);
    if (form.rows * form.columns > 1) return form;
    return as_sum(program.constant(form.entries.empty() ? 0 : form.entries[0].value));
  }
  const auto function = functions.find(expression.text);
  if (function == functions.end() || expression.operands.size() != 1) {
    reporter_.fail(
        expression.span,
        "a model has only the functions `abs`, `sqrt`, `exp`, `sin` and `cos`, of one "
        "value each. Its inputs already count from rest, and `z^-1 * u` is u a sample ago");
  }
  const Symbolic argument = value(expression.operands[0]);
  const auto* sum = std::get_if<TransferSum>(&argument);
  if (const auto plain = sum != nullptr ? as_number(*sum) : std::nullopt)
    return as_sum(program.apply(function->second, *plain, Program::zero, expression.span));
  if (sum == nullptr || function->second != exp)
    reporter_.fail(expression.span, "`{}` takes only a number", expression.text);
  return TransferAlgebra(program, reporter_, expression.span).exponential(*sum);
}

Symbols::Symbolic Symbols::list(const Expression& expression) {
  const Index count = std::ssize(expression.operands);
  MatrixForm result;
  for (int i = 0; i < count; ++i) {
    const Expression& item = expression.operands[i];
    const MatrixForm row = matrix(item);
    if (i == 0)
      result = row.is_vector ? MatrixForm{count, row.columns} : MatrixForm{1, count, true};
    if (row.is_vector == result.is_vector || (!row.is_vector && row.rows * row.columns > 1))
      reporter_.fail(item.span, "a list holds only numbers, or only rows of numbers");
    if (row.is_vector && row.columns != result.columns) {
      reporter_.fail(item.span, "this row has {}, but the first has {}; make them equal",
                     grammar::counted(row.columns, "number"), result.columns);
    }
    for (MatrixForm::Entry entry : row.entries) {
      (row.is_vector ? entry.row : entry.column) = i;
      result.entries.push_back(entry);
    }
  }
  return result;
}

Symbols::Symbolic Symbols::apply(Symbolic left, const grammar::Operator& op, Symbolic right,
                                 grammar::Span span) {
  const Symbolic minus_one = as_sum(program.constant(-1));
  if (op.kind == Op::minus)
    return apply(std::move(left), {Op::plus}, apply(std::move(right), {Op::times}, minus_one, span),
                 span);
  if (op.kind == Op::times && std::holds_alternative<MatrixForm>(right)) std::swap(left, right);
  auto* const form = std::get_if<MatrixForm>(&left);
  const auto* const other = std::get_if<MatrixForm>(&right);
  if (op.kind == Op::plus && (form != nullptr || other != nullptr)) {
    if (form == nullptr || other == nullptr || form->rows != other->rows ||
        form->columns != other->columns)
      reporter_.fail(span, "the two sides differ in size; add only like to like");
    form->entries.append_range(other->entries);
    return left;
  }
  const auto* const sum = std::get_if<TransferSum>(&right);
  std::optional<Number> factor;
  if (sum != nullptr) factor = as_number(*sum);
  if (other != nullptr || (form != nullptr && (!factor || op.kind == Op::power)))
    reporter_.fail(span, "a vector or matrix can only be multiplied or divided by a number");
  if (form != nullptr) {
    reporter_.spend(span, std::ssize(form->entries));
    const Program::Op scaling = op.kind == Op::times ? Program::Op::times : Program::Op::divide;
    for (MatrixForm::Entry& entry : form->entries)
      entry.factor = program.apply(scaling, entry.factor, *factor, span);
    return left;
  }
  TransferAlgebra algebra(program, reporter_, span);
  const TransferSum& own = std::get<TransferSum>(left);
  if (op.kind == Op::plus) return algebra.sum(own, *sum);
  if (op.kind == Op::times) return algebra.product(own, *sum);
  if (op.kind == Op::divide) return algebra.quotient(own, *sum);
  if (!factor) reporter_.fail(span, "a power is a number; write a dead time as exp(-L * s)");
  return algebra.power(own, *factor);
}

MatrixForm Symbols::matrix(const Expression& expression) {
  Symbolic result = value(expression);
  if (auto* form = std::get_if<MatrixForm>(&result)) return std::move(*form);
  const std::optional<Number> single = as_number(std::get<TransferSum>(result));
  if (!single)
    reporter_.fail(expression.span, "a list holds only numbers; give each output its own `model`");
  return {1, 1, false, {{0, 0, 1, *single}}};
}

Number Symbols::number(const Expression& expression) {
  const Symbolic result = value(expression);
  if (const auto* sum = std::get_if<TransferSum>(&result)) return as_number(*sum).value();
  reporter_.fail(expression.span, "this is a vector or matrix, where one value is needed");
}

TransferSum Symbols::equation(const Expression& expression) {
  refuse_durations(expression, reporter_);
  in_equation_ = true;
  Symbolic result = value(expression);
  auto* const sum = std::get_if<TransferSum>(&result);
  if (sum == nullptr)
    reporter_.fail(expression.span, "this is a vector or matrix; give each output its own `model`");
  // A sum drops a constant of 0, but to write one is to say that the level is known.
  if (has_constant(expression) && std::ranges::none_of(*sum, &Transfer::is_number))
    sum->push_back({.gain = Program::zero});
  in_equation_ = false;
  return std::move(*sum);
}

}  // namespace ltlpc::compiler
