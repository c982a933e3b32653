#include "controllers.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "arguments.hpp"
#include "loop/realisation.hpp"

namespace ltlpc::compiler {
namespace {

using grammar::Expression;

constexpr Index most_coefficients = 200;
constexpr Index most_stages = 200;
/// The derivative is smoothed over this share of `td`.
constexpr double derivative_lag = 0.1;

Vector pair_of(double first, double second) { return Eigen::Vector2d(first, second); }

bool vanishes_at_one(const Vector& polynomial) {
  return polynomial.size() > 1 && std::abs(polynomial.sum()) <= 1e-15 * polynomial.lpNorm<1>();
}

/// Divides by 1 - 1/z.
void deflate(Vector& polynomial) {
  for (Index k = 1; k < polynomial.size(); ++k) polynomial[k] += polynomial[k - 1];
  polynomial.conservativeResize(polynomial.size() - 1);
}

void add_poles(const Controller::Stage& stage, Index signal, Controller& controller) {
  Index order = 0;
  for (const Tap& tap : stage.taps) order = std::max(order, tap.signal == signal ? tap.lag : 0);
  if (order == 0) return;
  Matrix companion = Matrix::Zero(order, order);
  companion.bottomLeftCorner(order - 1, order - 1).setIdentity();
  for (const Tap& tap : stage.taps) {
    if (tap.signal == signal) companion(0, tap.lag - 1) = tap.weight;
  }
  const Eigen::VectorXcd poles = Schur(companion).T.diagonal();
  controller.poles.append_range(poles);
}

}  // namespace

ControllerReader::ControllerReader(const Specification& spec, const Loop& loop, Evaluator& evaluate)
    : spec_(spec),
      loop_(loop),
      evaluate_(evaluate),
      reporter_(evaluate.reporter()),
      first_(std::ssize(loop.entries) + std::ssize(spec.outputs)) {
  controller_.stages.resize(loop.controlled.size());
}

Controller ControllerReader::read(const std::vector<const grammar::Statement*>& statements) && {
  for (std::size_t k = 0; k < statements.size(); ++k) {
    const Expression& value = statements[k]->value;
    Controller::Stage stage = stage_of(term(value), value.span);
    stage.constant += spec_.inputs[loop_.controlled[k]].rest;
    controller_.stages[k] = std::move(stage);
  }
  drop_unread();
  put_in_order();
  find_integrals();
  for (Index s = std::ssize(statements); s < std::ssize(controller_.stages); ++s)
    add_poles(controller_.stages[s], first_ + s, controller_);
  return std::move(controller_);
}

Form ControllerReader::block(const Expression& call) {
  return call.text == "pid" ? pid(call) : filter(call);
}

Form ControllerReader::term(const Expression& expression) {
  Form form = evaluate_.controller_form(expression, *this);
  if (!form.absolutes.empty() || Comparison{form.terms}.reads_final())
    reporter_.fail(expression.span, "a controller is linear, with no `abs` and no `final`");
  return form;
}

Form ControllerReader::pid(const Expression& call) {
  const Arguments arguments(call, {{"pid", {"r", "y", "kp"}, {"ti", "td", "ki", "kd"}}}, reporter_);
  const double kp = evaluate_.number(arguments["kp"]);
  // A part's gain, from its time or as it is given.
  const auto gain = [&](std::string_view time, std::string_view own) {
    const Expression* const given = arguments.find(own);
    const Expression* const length = arguments.find(time);
    if (given != nullptr && length != nullptr)
      reporter_.fail(given->span, "`{}` and `{}` say the same; give only one", time, own);
    if (length == nullptr) return given != nullptr ? evaluate_.number(*given) : 0;
    const double seconds = evaluate_.number(*length);
    if (seconds < 0 || (seconds == 0 && time == "ti"))
      reporter_.fail(length->span, "`{}` must be above 0; leave it out to drop its part", time);
    return time == "ti" ? kp / seconds : kp * seconds;
  };
  const double ki = gain("ti", "ki");
  const double kd = gain("td", "kd");
  const Form output = term(arguments["y"]);
  Form error = term(arguments["r"]);
  error.add(output, -1);
  Form sum = error;
  sum.scale(kp);
  if (ki != 0) {
    const Vector step = Vector::Constant(1, ki * evaluate_.period(call.span));
    sum.add(recursion(error, step, pair_of(1, -1), call.span), 1);
    integrals_.push_back(std::ssize(controller_.stages) - 1);
  }
  if (kd != 0) {
    const double lag = derivative_lag * kd / kp;
    if (!(lag > 0 && std::isfinite(lag)))
      reporter_.fail(call.span, "`kd` is kp * td, so it needs a `kp` of its own sign");
    const Vector smoothing = pair_of(lag + evaluate_.period(call.span), -lag);
    sum.add(recursion(output, pair_of(-kd, kd), smoothing, call.span), 1);
  }
  return sum;
}

Form ControllerReader::filter(const Expression& call) {
  const Arguments arguments(call, {{"filter", {"term", "numerator", "denominator"}, {}}},
                            reporter_);
  const auto coefficients = [&](std::string_view name) {
    const Matrix entries = evaluate_.array(arguments[name]).entries;
    if (std::min(entries.rows(), entries.cols()) != 1 || entries.size() > most_coefficients) {
      reporter_.fail(arguments[name].span, "the {} is one list, of at most {} numbers", name,
                     most_coefficients);
    }
    return Vector(entries.reshaped());
  };
  Vector numerator = coefficients("numerator");
  Vector denominator = coefficients("denominator");
  if (denominator[0] == 0) {
    reporter_.fail(arguments["denominator"].span,
                   "the first coefficient must not be 0; they go by rising powers of 1/z");
  }
  // As where an integral gain is 0.
  while (vanishes_at_one(numerator) && vanishes_at_one(denominator)) {
    deflate(numerator);
    deflate(denominator);
  }
  const Form input = term(arguments["term"]);
  return numerator.isZero(0) ? Form{} : recursion(input, numerator, denominator, call.span);
}

Form ControllerReader::recursion(const Form& input, const Vector& numerator,
                                 const Vector& denominator, grammar::Span span) {
  const Index number = std::ssize(controller_.stages);
  if (number >= most_stages)
    reporter_.fail(span, "this passes the limit of {} controllers and their parts", most_stages);
  const Controller::Stage source = stage_of(input, span);
  const Vector weights = numerator / denominator[0];
  Controller::Stage stage{.constant = weights.sum() * source.constant, .levels = source.levels};
  for (Tap& level : stage.levels) level.weight *= weights.sum();
  for (Index k = 0; k < weights.size(); ++k) {
    for (const auto& [signal, lag, weight] : source.taps) {
      if (weights[k] != 0) stage.taps.push_back({signal, lag + k, weights[k] * weight});
    }
  }
  for (Index k = 1; k < denominator.size(); ++k) {
    if (denominator[k] != 0)
      stage.taps.push_back({first_ + number, k, -denominator[k] / denominator[0]});
  }
  if (!std::ranges::all_of(stage.taps, [](const Tap& tap) { return std::isfinite(tap.weight); }))
    reporter_.fail(span, "this has no finite real value; change its numbers");
  controller_.stages.push_back(std::move(stage));
  return Form::output(std::ssize(spec_.outputs) + number);
}

// A Form has each signal less its rest value. A stage has the signal itself, so what is left over
// of a rest value was written as rest(...).
Controller::Stage ControllerReader::stage_of(const Form& form, grammar::Span span) const {
  const Index free = std::ssize(loop_.entries);
  const Index outputs = std::ssize(spec_.outputs);
  Controller::Stage stage{.constant = form.constant};
  std::map<Index, double> rests;
  double size = 0;
  for (const Term& term : form.input_rests) rests[term.signal] += term.coefficient;
  for (const auto& [kind, index, lag, coefficient] : form.terms) {
    const Index signal = kind == Term::Kind::input ? index : free + index;
    if (signal < free && !loop_.entries[signal].is_recorded()) {
      reporter_.fail(span,
                     "a controller cannot see `{}`, which is not recorded; to feed it forward, "
                     "declare it with no `at`",
                     loop_.seen.inputs[signal].name);
    }
    rests[signal] += kind == Term::Kind::offset ? coefficient : -coefficient;
    size = std::max(size, std::abs(coefficient));
    if (kind != Term::Kind::offset) stage.taps.push_back({signal, lag, coefficient});
  }
  for (const auto& [signal, weight] : rests) {
    if (std::abs(weight) <= 1e-14 * size) continue;
    if (signal < free) {
      stage.constant += weight * loop_.seen.inputs[signal].rest;
    } else if (signal >= first_ && signal - free < loop_.signals) {
      stage.constant += weight * spec_.inputs[loop_.controlled[signal - first_]].rest;
    } else if (signal < free + outputs && spec_.declares_dynamics()) {
      stage.levels.push_back({signal, 0, weight});
    } else {
      reporter_.fail(span,
                     "this takes `rest` of a signal that has no declared one; write the number "
                     "that the controller is given, or declare a setpoint");
    }
  }
  return stage;
}

/// An integral that a gain of 0 cuts off would pass for an unstable mode.
void ControllerReader::drop_unread() {
  std::vector<Controller::Stage>& stages = controller_.stages;
  const std::size_t inputs = loop_.controlled.size();
  std::vector<bool> is_read(stages.size(), false);
  const auto visit = [&](std::size_t s) {
    for (const Tap& tap : stages[s].taps) {
      if (tap.signal >= first_) is_read[tap.signal - first_] = true;
    }
  };
  for (std::size_t s = 0; s < inputs; ++s) visit(s);
  for (std::size_t s = stages.size(); s-- > inputs;) {
    if (is_read[s]) visit(s);
    if (!is_read[s]) stages[s] = {};
  }
}

void ControllerReader::put_in_order() {
  enum class Mark { fresh, begun, done };
  std::vector<Mark> marks(controller_.stages.size(), Mark::fresh);
  const auto visit = [&](const auto& self, Index s) -> void {
    // Only a controlled input can be read before it is made.
    if (marks[s] == Mark::begun) {
      reporter_.fail(loop_.spans[s],
                     "this input depends on its own value in the same sample, which is an "
                     "algebraic loop; read it a sample earlier, as in prev({})",
                     spec_.inputs[loop_.controlled[s]].name);
    }
    if (marks[s] == Mark::done) return;
    marks[s] = Mark::begun;
    for (const Tap& tap : controller_.stages[s].taps) {
      if (tap.lag == 0 && tap.signal >= first_) self(self, tap.signal - first_);
    }
    marks[s] = Mark::done;
    controller_.order.push_back(s);
  };
  for (Index s = 0; s < std::ssize(marks); ++s) visit(visit, s);
}

void ControllerReader::find_integrals() {
  const Index inputs = std::ssize(loop_.controlled);
  for (const Index integral : integrals_) {
    // How far a change of it moves each stage at once. It does not pass through another's limits.
    Vector moves = Vector::Unit(std::ssize(controller_.stages), integral);
    for (const Index s : controller_.order) {
      for (const auto& [signal, lag, weight] : controller_.stages[s].taps) {
        if (lag == 0 && signal >= first_ + inputs) moves[s] += weight * moves[signal - first_];
      }
      if (s < inputs && moves[s] != 0)
        controller_.stages[s].integrals.push_back({first_ + integral, 0, moves[s]});
    }
  }
}

}  // namespace ltlpc::compiler
