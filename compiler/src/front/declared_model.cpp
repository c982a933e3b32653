// The statement `model`, as a call or as equations.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "arguments.hpp"
#include "declarations.hpp"
#include "limits.hpp"
#include "ltlpc/compiler/physical_model.hpp"
#include "ltlpc/grammar/spelling.hpp"
#include "physical/symbols.hpp"

namespace ltlpc::compiler::declared {
namespace {

using grammar::counted;
using grammar::Expression;
using grammar::Statement;

class ModelReader {
 public:
  explicit ModelReader(Symbols& symbols)
      : symbols_(symbols),
        program_(symbols.program),
        evaluate_(symbols.evaluator()),
        reporter_(evaluate_.reporter()),
        spec_(symbols.spec()),
        form_{.inputs = std::ssize(spec_.inputs), .outputs = std::ssize(spec_.outputs)} {
    form_.levels.resize(spec_.outputs.size());
  }

  void read_call(const Expression& call, const Arguments& arguments) {
    form_.span = call.span;
    if (call.text == "state_space") {
      read_state_space(arguments);
    } else {
      read_basis(call.text, arguments);
    }
    if (const Expression* delay = arguments.find("delay")) read_delay(*delay);
    read_feedthrough(arguments.find("feedthrough"));
    read_offset(arguments.find("offset"));
  }

  void read_equations(std::span<const Statement* const> statements) {
    form_.span = statements.front()->value.span;
    form_.equations.resize(spec_.outputs.size());
    std::vector<std::string> missing;
    for (const Signal& output : spec_.outputs) missing.push_back(output.name);
    for (const Statement* statement : statements) {
      const auto output = std::ranges::find(spec_.outputs, statement->name, &Signal::name);
      if (std::erase(missing, statement->name) == 0) {
        reporter_.fail(statement->name_span, "{} {}; give each output one `model`",
                       grammar::ticked(statement->name),
                       output == spec_.outputs.end() ? "is no output" : "already has a model");
      }
      read_equation(statement->value, output - spec_.outputs.begin());
    }
    if (!missing.empty()) {
      reporter_.fail(statements.back()->keyword, "`{0}` has no model; add `model {0} = ...`",
                     missing[0]);
    }
    check_ranges();
    for (const Statement* statement : statements) {
      for (const Transfer& term :
           form_.equations[std::ranges::find(spec_.outputs, statement->name, &Signal::name) -
                           spec_.outputs.begin()]) {
        if (term.variable == 's') time_term(term, statement->value.span);
      }
    }
  }

  /// Tries the model over its ranges.
  std::shared_ptr<const PhysicalModel> finish() && {
    check_ranges();
    form_.program = program_;
    form_.parameters = spec_.parameters;
    form_.source = reporter_.source();
    const grammar::Span span = form_.span;
    auto model =
        std::make_shared<const PhysicalModel>(std::make_shared<ModelForm>(std::move(form_)));
    if (model->has_theta() && model->linear_unknowns() > max_parameters) {
      reporter_.fail(span, "this model has {} parameters, past the limit of {}",
                     model->linear_unknowns(), max_parameters);
    }
    // Growth is fastest at a corner, as a rule. Of many, a multiplier scatters some.
    const Index count = std::ssize(spec_.parameters);
    const std::uint64_t corners =
        model->states() > max_order ? 0 : 1ULL << std::min<Index>(count, 6);
    for (std::uint64_t corner = 0; corner < corners; ++corner) {
      const Vector values = Vector::NullaryExpr(count, [&](Index k) {
        const bool is_upper = (corner * 0x9E3779B97F4A7C15 >> k & 1) != 0;
        return is_upper ? spec_.parameters[k].upper : spec_.parameters[k].lower;
      });
      std::ignore = model->plant(values, Vector::Zero(model->linear_unknowns()));
    }
    return model;
  }

 private:
  void check_ranges() const {
    const std::optional<Program::Fault> fault = program_.fault(spec_.parameters);
    if (!fault) return;
    if (fault->values.size() == 0) reporter_.fail(fault->span, "{}", fault->message);
    reporter_.fail(fault->span, "{}, where {}; narrow the ranges", fault->message,
                   named_values(spec_.parameters, fault->values));
  }

  /// The message is a literal.
  void require_between(Number number, double low, double high, grammar::Span span,
                       std::string_view message) {
    for (const auto& [larger, smaller] :
         {std::pair{number, program_.constant(low)}, {program_.constant(high), number}}) {
      program_.apply(Program::Op::not_negative,
                     program_.apply(Program::Op::minus, larger, smaller, span), Program::zero, span,
                     message);
    }
  }

  Number between(const Expression& expression, double low, double high, std::string_view message) {
    const Number number = symbols_.number(expression);
    require_between(number, low, high, expression.span, message);
    return number;
  }

  void read_equation(const Expression& given, Index output) {
    for (Transfer& term : symbols_.equation(given)) {
      if (term.is_number()) {
        form_.levels[output] = term.gain;
        continue;
      }
      if (!term.input) {
        reporter_.fail(given.span,
                       "each transfer function must multiply an input, as in `2 / (s + 1) * {}`",
                       spec_.inputs.empty() ? "u" : spec_.inputs[0].name);
      }
      const Index above = degree_of(term.zeros) + std::max<Index>(term.power, 0);
      const Index below = degree_of(term.poles) + std::max<Index>(-term.power, 0);
      if (above > below) {
        reporter_.fail(given.span,
                       "the transfer function of `{}` is improper: its numerator has degree {} in "
                       "`{}`, and its "
                       "denominator {}; add the lag that is missing",
                       spec_.inputs[*term.input].name, above, term.variable, below);
      }
      for (const Polynomial& pole : term.poles) {
        program_.apply(Program::Op::not_zero, pole.back(), Program::zero, given.span,
                       "this divides by zero, as a denominator's leading coefficient passes 0");
      }
      program_.apply(Program::Op::not_negative, term.dead_time, Program::zero, given.span,
                     "a dead time is negative; it is written exp(-L * s) with L at least 0");
      if (term.gain != Program::zero) form_.equations[output].push_back(std::move(term));
    }
  }

  void time_term(const Transfer& term, grammar::Span span) {
    form_.period = evaluate_.period(span);
    require_between(term.dead_time, 0, max_horizon * *form_.period, span,
                    "a dead time passes the limit of 1000000 samples");
  }

  void read_basis(const std::string& kind, const Arguments& arguments) {
    using enum ModelForm::Kind;
    const double below_one = std::nextafter(1.0, 0.0);
    form_.kind = kind == "fir" ? fir : kind == "laguerre" ? laguerre : kautz;
    if (form_.inputs == 0)
      reporter_.fail(form_.span, "this needs an input; add one, such as `input u in [-1, 1]`");
    if (!symbols_.is_plain(arguments["order"]))
      reporter_.fail(arguments["order"].span, "the order must be a known number");
    form_.order = evaluate_.whole(arguments["order"], "the order", 1, max_states / form_.inputs);
    if (form_.kind == laguerre) {
      form_.pole = between(arguments["pole"], -below_one, below_one,
                           "the pole must lie strictly between -1 and 1");
    }
    if (form_.kind != kautz) return;
    if (form_.order % 2 != 0)
      reporter_.fail(arguments["order"].span, "a Kautz order must be even; use {}",
                     form_.order + 1);
    form_.pole =
        between(arguments["radius"], 0, below_one, "the radius must be at least 0 and below 1");
    form_.angle = between(arguments["angle"], -std::numbers::pi - 1e-9, std::numbers::pi + 1e-9,
                          "the angle is in radians a sample, from -pi to pi");
  }

  /// A plain vector is one row or one column, whichever fits.
  MatrixForm shaped(const Expression& given, std::string_view what,
                    std::pair<Index, std::string_view> rows,
                    std::pair<Index, std::string_view> columns) {
    MatrixForm matrix = symbols_.matrix(given);
    if (matrix.is_vector && columns.first == 1) matrix.transpose();
    if (matrix.columns != columns.first) {
      reporter_.fail(given.span, "{} needs {}, one for each {}, but has {}", what,
                     counted(columns.first, "column"), columns.second, matrix.columns);
    }
    if (matrix.rows != rows.first) {
      reporter_.fail(given.span, "{} needs {}, one for each {}, but has {}", what,
                     counted(rows.first, "row"), rows.second, matrix.rows);
    }
    return matrix;
  }

  void read_state_space(const Arguments& arguments) {
    form_.kind = ModelForm::Kind::state_space;
    const Expression* const continuous = arguments.find("continuous");
    if (continuous != nullptr && !is_word(continuous, "false")) {
      if (!is_word(continuous, "true"))
        reporter_.fail(continuous->span, "write `continuous = true`, or leave it out");
      form_.period = evaluate_.period(continuous->span);
    }
    form_.A = symbols_.matrix(arguments["A"]);
    const Index states = form_.A.rows;
    if (form_.A.columns != states) {
      reporter_.fail(arguments["A"].span, "A must be square, but has {} and {}",
                     counted(states, "row"), counted(form_.A.columns, "column"));
    }
    const Expression* const C = arguments.find("C");
    if (states > (C != nullptr ? max_sparse_states : max_states)) {
      reporter_.fail(arguments["A"].span, "A passes the limit of {} states, or {} with `C`",
                     max_states, max_sparse_states);
    }
    const Expression* const B = arguments.find("B");
    if (B == nullptr && form_.inputs > 0)
      reporter_.fail(form_.span, "`B` is missing; write state_space(A, B)");
    form_.B = B == nullptr ? MatrixForm{states, 0}
                           : shaped(*B, "B", {states, "state"}, {form_.inputs, "input"});
    if (C == nullptr) return;
    form_.C = shaped(*C, "C", {form_.outputs, "output"}, {states, "state"});
  }

  void read_delay(const Expression& given) {
    if (symbols_.is_plain(given)) {
      form_.delay =
          program_.constant(static_cast<double>(evaluate_.samples(given, "the delay", 0)));
      return;
    }
    form_.delay = symbols_.number(given);
    const std::optional<bool> is_time = symbols_.is_duration(given);
    if (!is_time.has_value()) {
      reporter_.fail(given.span,
                     "this adds a duration to a plain number; give both a unit, as in L + 2 s");
    }
    if (*is_time) {
      form_.delay = program_.apply(Program::Op::divide, form_.delay,
                                   program_.constant(evaluate_.period(given.span)), given.span);
    }
    require_between(form_.delay, 0, max_horizon, given.span,
                    "the delay must be from 0 to the limit of 1000000 samples");
  }

  /// One number stands for all entries.
  MatrixForm spread(const Expression& given, std::pair<Index, std::string_view> rows,
                    std::pair<Index, std::string_view> columns) {
    const MatrixForm single = symbols_.matrix(given);
    if (single.rows * single.columns > 1 || single.is_vector)
      return shaped(given, "this", rows, columns);
    MatrixForm all = MatrixForm::of(Matrix::Ones(rows.first, columns.first), false);
    for (MatrixForm::Entry& entry : all.entries) entry.factor = single.entries[0].factor;
    return all;
  }

  void read_feedthrough(const Expression* given) {
    if (is_word(given, "true")) {
      if (!form_.C) return;
      reporter_.fail(given->span,
                     "with `C` there is no theta; give the feed-through in numbers or parameters");
    }
    form_.D = given == nullptr || is_word(given, "false")
                  ? MatrixForm{form_.outputs, form_.inputs}
                  : spread(*given, {form_.outputs, "output"}, {form_.inputs, "input"});
  }

  void read_offset(const Expression* given) {
    if (is_word(given, "true")) return;
    std::ranges::fill(form_.levels, Program::zero);
    if (given == nullptr || is_word(given, "false")) return;
    for (const auto& [row, column, value, factor] :
         spread(*given, {form_.outputs, "output"}, {1, "level"}).entries) {
      const Number term =
          program_.apply(Program::Op::times, program_.constant(value), factor, given->span);
      form_.levels[row] = program_.apply(Program::Op::plus, *form_.levels[row], term, given->span);
    }
  }

  Symbols& symbols_;
  Program& program_;
  Evaluator& evaluate_;
  const Reporter& reporter_;
  const Specification& spec_;
  ModelForm form_;
};

}  // namespace

std::shared_ptr<const PhysicalModel> model(std::span<const Statement* const> statements,
                                           Symbols& symbols) {
  ModelReader reader(symbols);
  if (statements.front()->kind == Statement::Kind::equation) {
    reader.read_equations(statements);
    return std::move(reader).finish();
  }
  const Expression& call = statements.front()->value;
  const std::vector<std::string> common{"delay", "feedthrough", "offset"};
  const Arguments arguments(
      call,
      {{"laguerre", {"order", "pole"}, common},
       {"fir", {"order"}, common},
       {"kautz", {"order", "radius", "angle"}, common},
       {"state_space", {"A"}, {"B", "delay", "feedthrough", "offset", "C", "continuous"}},
       {"linear", {}, {}}},
      symbols.evaluator().reporter());
  if (call.text == "linear") return nullptr;
  reader.read_call(call, arguments);
  return std::move(reader).finish();
}

}  // namespace ltlpc::compiler::declared
