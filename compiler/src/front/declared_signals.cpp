// The statements about signals and how they are recorded.
#include <cmath>

#include "arguments.hpp"
#include "declarations.hpp"

namespace ltlpc::compiler::declared {
namespace {

using grammar::Expression;

Column column(const Expression& expression, Evaluator& evaluate) {
  constexpr Index widest = 1'000'000;
  if (expression.kind != Expression::Kind::string) {
    return evaluate.whole(expression, "a column's position", 1, widest);
  }
  if (expression.text.find_first_not_of(" \t") == std::string::npos) {
    evaluate.reporter().fail(expression.span, "this header is empty; give the column's position");
  }
  return expression.text;
}

/// A unit of time, or a duration such as 10 ms.
double seconds_of(const Expression& unit, Evaluator& evaluate) {
  const bool word = is_word(&unit, unit.text) || unit.kind == Expression::Kind::string;
  const grammar::TimeUnit* named = word ? grammar::time_unit(unit.text) : nullptr;
  const double seconds =
      named != nullptr ? named->in_seconds(1) : (word ? 0 : evaluate.number(unit));
  if (seconds <= 0) {
    evaluate.reporter().fail(unit.span,
                             "write ns, us, ms, s, min or h, or a duration such as 24 h");
  }
  return seconds;
}

}  // namespace

Signal output(const grammar::Statement& statement, Evaluator& evaluate) {
  return {statement.name, statement.from ? column(*statement.from, evaluate) : Column{},
          statement.name_span};
}

Input input(const grammar::Statement& statement, Evaluator& evaluate, bool has_initial) {
  const Reporter& reporter = evaluate.reporter();
  const auto [low, high] = evaluate.range(statement.value);
  if (!low.is_constant() || !high.is_constant()) {
    reporter.fail(statement.value.span, "a range holds numbers; tie inputs together with `assume`");
  }
  if (!std::isfinite(high.constant - low.constant)) {
    reporter.fail(statement.value.span, "the width of this range overflows; use smaller numbers");
  }
  const double rest = statement.rest ? evaluate.number(*statement.rest) : 0;
  if (statement.at && (low.constant > 0 || high.constant < 0))
    reporter.fail(statement.value.span, "with `at`, a disturbance rests at 0; put 0 in its range");
  if (!has_initial && (rest < low.constant || rest > high.constant)) {
    reporter.fail(statement.rest ? statement.rest->span : statement.value.span,
                  "the rest value, {}, is outside this input's range; give its value before t = 0, "
                  "as in `rest {:g}`; or, for a state that counts from 0, declare `initial`",
                  rest, low.constant / 2 + high.constant / 2);
  }
  return {output(statement, evaluate), low.constant, high.constant, rest};
}

RecordSettings records(const Expression& call, Evaluator& evaluate) {
  const Reporter& reporter = evaluate.reporter();
  const Arguments arguments(
      call,
      {{"records", {}, {"start", "period", "time", "loop", "unit", "resample", "names", "values"}}},
      reporter);
  RecordSettings settings;
  if (const Expression* start = arguments.find("start")) {
    if (!is_word(start, "rest")) {
      reporter.fail(start->span, "write `start = rest`, or leave `start` out if it is unknown");
    }
    settings.start_at_rest = true;
  }
  for (const auto& [name, seconds] :
       {std::pair{"period", &settings.period}, {"resample", &settings.resample}}) {
    const Expression* given = arguments.find(name);
    if (given != nullptr && seconds->emplace(evaluate.number(*given)) <= 0)
      reporter.fail(given->span, "the period must be above 0 seconds");
  }
  for (const auto& [name, place] : {std::pair{"time", &settings.time},
                                    {"names", &settings.names},
                                    {"values", &settings.values}}) {
    if (const Expression* given = arguments.find(name)) *place = column(*given, evaluate);
  }
  if ((settings.names.index() == 0) != (settings.values.index() == 0))
    reporter.fail(call.span, "for one reading a row, give both `names` and `values`");
  if (const Expression* unit = arguments.find("unit")) settings.unit = seconds_of(*unit, evaluate);
  if (const Expression* loop = arguments.find("loop")) {
    if (!is_word(loop, "open") && !is_word(loop, "closed")) {
      reporter.fail(loop->span,
                    "write `loop = open` or `loop = closed`, or leave `loop` out if it is unknown");
    }
    settings.loop =
        loop->text == "open" ? RecordSettings::Loop::open : RecordSettings::Loop::closed;
  }
  return settings;
}

std::optional<WhiteNoise> noise(const Expression& call, Index outputs, Evaluator& evaluate) {
  const Arguments arguments(call, {{"white", {}, {"variance"}}, {"coloured", {}, {}}},
                            evaluate.reporter());
  if (call.text == "coloured") return std::nullopt;
  const Expression* variance = arguments.find("variance");
  if (variance == nullptr) return WhiteNoise{};
  Vector levels = evaluate.vector(*variance, outputs, "output");
  if (levels.minCoeff() <= 0) {
    evaluate.reporter().fail(variance->span,
                             "a noise variance must be above 0; write white() if it is unknown");
  }
  return WhiteNoise{std::move(levels)};
}

}  // namespace ltlpc::compiler::declared
