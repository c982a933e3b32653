#include "ltlpc/runtime/run.hpp"

#include <doctest/doctest.h>

#include <string>

#include "ltlpc/runtime/simulate.hpp"
#include "support/workspace.hpp"

namespace ltlpc::runtime {
namespace {

using compiler::parse_specification;

const std::string model =
    "model fir(1) input u in [-1, 1] output y records(start = rest) property p = X y <= 1 ";
compiler::Specification known() {
  return parse_specification(model + "prior normal(1, 1) noise white(1)");
}

Plant with_gain(double gain) {
  return [gain](const Rows& inputs, Index experiment) {
    return simulate(known(), Vector::Constant(1, gain), inputs, {experiment});
  };
}

Verdict verdict(const RunResult& result) { return result.verification.properties[0].verdict; }

TEST_CASE("a run stops when the property is decided, or the experiments are used up") {
  RunOptions options{{50}};
  Index rounds = 0;
  options.on_round = [&](const Round& round) { CHECK(round.experiments == rounds++); };
  const RunResult holds = run(known(), {}, with_gain(0.5), options);
  CHECK(verdict(holds) == Verdict::holds);
  CHECK(rounds == holds.experiments + 1);
  CHECK(holds.verification.properties[0].mass.inside ==
        verify(known(), holds.records).properties[0].mass.inside);
  CHECK(verdict(run(known(), {}, with_gain(1.5), {{50}})) == Verdict::violated);

  RunOptions strict{{5}, 3};
  strict.design.verify.confidence = 0.99999;
  const RunResult open = run(known(), {}, with_gain(1), strict);
  CHECK((verdict(open) == Verdict::undecided && open.experiments == 3));
  CHECK(run(known(), holds.records, with_gain(0.5), {{50}}).experiments == 0);
}

TEST_CASE("a prior ends the run by itself only if it is not merely vague") {
  const auto under = [](const char* prior) {
    return run(parse_specification(model + "noise white(1) " + prior), {}, with_gain(0.5), {{50}});
  };
  CHECK(under("prior normal(0.4, 0.01)").experiments == 0);
  CHECK(under("prior normal(3, 0.01)").experiments == 0);
  const RunResult vague = under("prior normal(0, 1e6)");
  CHECK((vague.experiments > 0 && verdict(vague) == Verdict::holds));
}

TEST_CASE("experiments too short to learn from alone add up") {
  const RunResult result =
      run(parse_specification(model + "noise white()"), {}, with_gain(3), {{3}});
  CHECK(verdict(result) == Verdict::violated);
  CHECK(result.experiments >= 2);
}

TEST_CASE("a plant is left alone when an experiment would tell nothing") {
  const Plant untouched = [](const Rows&, Index) -> Record { throw std::logic_error("called"); };
  CHECK_THROWS_AS(std::ignore = run(known(), {}, untouched, {{1}}), std::invalid_argument);
  CHECK_THROWS_AS(std::ignore = run(known(), {}, untouched, {{.rows = 9, .ranges = {{"u", 0, 0}}}}),
                  std::invalid_argument);
}

TEST_CASE("a dead sensor ends the run early") {
  Index calls = 0;
  const Plant dead = [&](const Rows& inputs, Index) {
    ++calls;
    return Record{inputs, Rows::Zero(inputs.rows(), 1)};
  };
  CHECK_THROWS_AS(std::ignore = run(parse_specification(model), {}, dead, {{30}}), RecordError);
  CHECK(calls == 2);
}

TEST_CASE("a record that comes twice counts once") {
  const Plant replay = [](const Rows& inputs, Index) {
    return with_gain(1)(Rows::Ones(inputs.rows(), 1), 1);
  };
  RunOptions options{{10}, 4};
  options.design.verify.confidence = 0.9999;
  const RunResult result = run(known(), {}, replay, options);
  CHECK((result.experiments == 4 && result.records.size() == 1));
}

TEST_CASE("a declared model that lacks dynamics is caught") {
  const auto truth = parse_specification(
      "model fir(2) input u in [-1, 1] output y noise white(0.01) property p = true");
  // Its gain is 0.5, which a constant input would take for the worst case; that is 2.5.
  const Plant plant = [&](const Rows& inputs, Index experiment) {
    return simulate(truth, Eigen::Vector2d(1.5, -1), inputs, {experiment});
  };
  CHECK(verdict(run(parse_specification(model + "prior normal(1, 1) noise white()"), {}, plant,
                    {{200}})) == Verdict::misfit);
}

TEST_CASE("a callback's records are kept, and resumed from") {
  const testing::Workspace here;
  RunOptions options{{10}, 3, here.path() / "run"};
  options.design.verify.confidence = 0.999999;
  const Plant clipped = [](const Rows& inputs, Index experiment) {
    return with_gain(1)(experiment == 2 ? Rows(inputs.topRows(4)) : inputs, experiment);
  };
  CHECK_THROWS_AS(std::ignore = run(known(), {}, clipped, options), PlantError);
  CHECK(here.has("run/failed-002-1.txt"));
  const RunResult resumed = run(known(), {}, with_gain(1), options);
  options.folder.clear();
  CHECK(resumed.verification.properties[0].mass.inside ==
        run(known(), {}, with_gain(1), options).verification.properties[0].mass.inside);
}

}  // namespace
}  // namespace ltlpc::runtime
