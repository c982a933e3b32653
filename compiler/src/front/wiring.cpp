#include "wiring.hpp"

#include <algorithm>

#include "assumptions.hpp"
#include "controllers.hpp"
#include "declarations.hpp"
#include "ltlpc/grammar/spelling.hpp"

namespace ltlpc::compiler {

using grammar::Statement;

void Wiring::add_signal(const Statement& statement) {
  using enum Loop::Entry::Kind;
  const Reporter& reporter = evaluate_.reporter();
  if (statement.at && (statement.rest || statement.from)) {
    reporter.fail((statement.rest ? statement.rest : statement.from)->span,
                  "with `at`, a disturbance is not recorded and rests at 0; remove this, or `at`");
  }
  Input signal = declared::input(statement, evaluate_, scope_.has_initial());
  if (const Statement* controller = scope_.controller_of(statement.name)) {
    if (signal.lower == signal.upper)
      reporter.fail(statement.value.span, "a controller needs room to move; widen this range");
    signal.role = Input::Role::controlled;
    loop_.controlled.push_back(std::ssize(spec_.inputs));
    loop_.spans.push_back(controller->name_span);
    controllers_.push_back(controller);
    return spec_.inputs.push_back(std::move(signal));
  }
  if (statement.kind == Statement::Kind::disturbance) signal.role = Input::Role::disturbance;
  loop_.seen.inputs.push_back(signal);
  statements_.push_back(&statement);
  if (statement.at) return loop_.entries.push_back({at_input});
  const bool is_setpoint = statement.kind == Statement::Kind::setpoint;
  std::vector<Input>& own = is_setpoint ? spec_.setpoints : spec_.inputs;
  loop_.entries.push_back({is_setpoint ? setpoint : input, std::ssize(own)});
  own.push_back(std::move(signal));
}

void Wiring::add_tunable(const Statement& statement, std::optional<Form> value) {
  constexpr std::size_t most = 12;
  const Reporter& reporter = evaluate_.reporter();
  const auto [low, high] = evaluate_.range(statement.value);
  if (!low.is_constant() || !high.is_constant() || !std::isfinite(high.constant - low.constant))
    reporter.fail(statement.value.span, "a tunable's range is two numbers, as in [0.5, 30]");
  if (loop_.tunables.size() == most)
    reporter.fail(statement.name_span, "this passes the limit of {} tunables", most);
  Tunable tunable{statement.name, statement.name_span, low.constant, high.constant};
  const grammar::TimeUnit* unit = low.unit != nullptr ? low.unit : high.unit;
  if (unit != nullptr) {
    tunable.unit = unit->name;
    tunable.unit_size = unit->in_seconds(1);
  }
  tunable.is_set = value.has_value();
  tunable.value = value ? value->constant : low.constant / 2 + high.constant / 2;
  scope_.define(statement.name, Form{.constant = tunable.value, .unit = unit});
  loop_.tunables.push_back(std::move(tunable));
}

void Wiring::place(const Statement& disturbance, Loop::Entry& entry) const {
  const grammar::Expression& at = *disturbance.at;
  std::vector<std::string> names;
  for (const Input& input : spec_.inputs) names.push_back(input.name);
  for (const Signal& output : spec_.outputs) names.push_back(output.name);
  const Index found = std::ranges::find(names, at.text) - names.begin();
  if (at.kind != grammar::Expression::Kind::name || found == std::ssize(names)) {
    evaluate_.reporter().fail(
        at.span, "a disturbance enters at an input or an output of the plant; {}",
        grammar::suggest(at.text, names, "name " + grammar::alternatives(names)));
  }
  const Index inputs = std::ssize(spec_.inputs);
  entry = found < inputs ? Loop::Entry{Loop::Entry::Kind::at_input, found}
                         : Loop::Entry{Loop::Entry::Kind::at_output, found - inputs};
}

Specification& Wiring::connect() {
  const Reporter& reporter = evaluate_.reporter();
  for (std::size_t f = 0; f < statements_.size(); ++f) {
    if (statements_[f]->at) place(*statements_[f], loop_.entries[f]);
  }
  Specification& seen = loop_.seen;
  seen.outputs = spec_.outputs;
  for (const Index input : loop_.controlled) seen.outputs.push_back(spec_.inputs[input]);
  loop_.signals = std::ssize(seen.outputs);
  for (Index s = 0; s < loop_.signals && evaluate_.has_measured(); ++s) {
    seen.outputs.push_back(Signal(seen.outputs[s]));
    seen.outputs.back().name = "measured(" + seen.outputs[s].name + ")";
  }
  if (loop_.is_closed()) {
    if (spec_.initial_set.dimension() > 0)
      reporter.fail(loop_.spans.front(), "a loop starts where it has settled; remove `initial`");
    if (seen.inputs.empty()) {
      reporter.fail(loop_.spans.front(),
                    "nothing can move this loop; declare a `setpoint`, or a `disturbance` at an "
                    "input or an output");
    }
    if (spec_.records.loop == RecordSettings::Loop::unsaid)
      spec_.records.loop = RecordSettings::Loop::closed;
    loop_.controller = ControllerReader(spec_, loop_, evaluate_).read(controllers_);
  }
  for (const Tunable& tunable : loop_.tunables) {
    if (!evaluate_.has_tuned(tunable.name))
      reporter.fail(tunable.span, "no controller uses this tunable; use it in one, or remove it");
  }
  seen.initial_set = spec_.initial_set;
  seen.records = spec_.records;
  // A plant at rest is not a loop that has settled.
  if (loop_.is_closed()) seen.records.start_at_rest = false;
  seen.noise = spec_.noise;
  seen.coloured_noise = spec_.coloured_noise;
  seen.linear = spec_.linear || spec_.declares_dynamics();
  return is_rewired() || evaluate_.has_measured() ? seen : spec_;
}

void Wiring::finish(const grammar::Source& source, const FormulaPool& pool) && {
  if (!is_rewired() && !evaluate_.has_measured()) return;
  loop_.seen.source = source;
  // Assumptions are on the free signals.
  if (!is_rewired()) spec_.assumptions = loop_.seen.assumptions;
  if (!is_rewired()) spec_.input_set = loop_.seen.input_set;
  if (is_rewired()) apply_assumptions({}, pool, evaluate_.reporter(), spec_);
  for (const Property& property : spec_.properties) {
    if (loop_.measured_in(property) == nullptr || !property.is_endless()) continue;
    evaluate_.reporter().fail(property.endless,
                              "given time, noise passes any limit, so `measured` needs a `G` with "
                              "bounds, such as G[0,100]");
  }
  spec_.loop = std::make_shared<const Loop>(std::move(loop_));
}

}  // namespace ltlpc::compiler
