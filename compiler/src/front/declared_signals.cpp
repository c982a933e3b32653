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

}  // namespace

Signal output(const grammar::Statement& statement, Evaluator& evaluate) {
  return {statement.name, statement.from ? column(*statement.from, evaluate) : Column{},
          statement.name_span};
}

Input input(const grammar::Statement& statement, Evaluator& evaluate) {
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
  if (rest < low.constant || rest > high.constant) {
    reporter.fail(statement.rest ? statement.rest->span : statement.value.span,
                  "the rest value, {}, is outside this input's range; give its value before t = 0, "
                  "as in `rest {:g}`",
                  rest, low.constant / 2 + high.constant / 2);
  }
  return {output(statement, evaluate), low.constant, high.constant, rest};
}

RecordSettings records(const Expression& call, Evaluator& evaluate) {
  const Reporter& reporter = evaluate.reporter();
  const Arguments arguments(call, {{"records", {}, {"start", "period", "time", "loop"}}}, reporter);
  RecordSettings settings;
  if (const Expression* start = arguments.find("start")) {
    if (!is_word(start, "rest")) {
      reporter.fail(start->span, "write `start = rest`, or leave `start` out if it is unknown");
    }
    settings.start_at_rest = true;
  }
  if (const Expression* period = arguments.find("period")) {
    settings.period = evaluate.number(*period);
    if (*settings.period <= 0) reporter.fail(period->span, "the period must be above 0 seconds");
  }
  if (const Expression* time = arguments.find("time")) settings.time = column(*time, evaluate);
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
