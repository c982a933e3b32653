// Scenarios and durations, from records to the answer.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>
#include <numbers>

#include "ltlpc/runtime/design.hpp"
#include "ltlpc/runtime/simulate.hpp"
#include "ltlpc/runtime/verify.hpp"
#include "support/text.hpp"
#include "support/workspace.hpp"

namespace ltlpc::runtime {
namespace {

using doctest::Approx;

double normal_above(double z) { return std::erfc(z / std::numbers::sqrt2) / 2; }

/// y(t) = Σ θ_k u(t - k), for four independent θ_k of mean 1 and deviation 0.1.
compiler::Specification four_taps(const std::string& formula) {
  return compiler::parse_specification(
      "model fir(4) input u in [-1, 1] output y prior normal(1, 0.01) property p = " + formula);
}

/// y = 20 + a lag of gain 10, with noise of 0.05, under steps between 0 and `high` every 60 rows.
Record stepped(double high) {
  const auto plant = compiler::parse_specification(
      "model state_space(0.8, 0.2, offset = 20) input u in [0, 1] output y noise white(0.0025) "
      "property p = true");
  const Rows inputs =
      Rows::NullaryExpr(600, 1, [&](Index t, Index) { return t / 60 % 2 == 1 ? high : 0; });
  Record record = simulate(plant, Vector{{10.0}}, inputs, {.noise_seed = 1});
  record.period = 0.5;
  return record;
}

Assessment assessed(const std::string& text, const Record& record) {
  return verify(compiler::parse_specification(text), {&record, 1}).properties.at(0);
}

TEST_CASE("a step has exact tails, a margin and a promise, and no input scale") {
  const Assessment result = verify(four_taps("G u == 1 -> G[4,inf] y <= 5.4"), {}).properties[0];
  CHECK(result.mass.outside / normal_above(7) == Approx(1).epsilon(1e-6));
  CHECK(result.margin.value()[1] == Approx(1.4).epsilon(0.01));
  CHECK(result.promises.at(0).limits.at(0).value == Approx(4 + 1.645 * 0.2).epsilon(0.01));
  CHECK_FALSE(result.input_scale);
}

TEST_CASE("a rate limit has a margin and a confidence, and exact tails") {
  // The worst y(4) is θ·(0.4, 0.3, 0.2, 0.1), which has mean 1.
  const double deviation = 0.1 * std::sqrt(0.3);
  const Assessment result =
      verify(four_taps("G[0,20] abs(u - prev(u)) <= 0.1 -> X[4] y <= 1.1"), {}).properties[0];
  CHECK(std::abs(result.mass.outside - normal_above(0.1 / deviation)) <=
        3 * result.mass.error + 1e-9);
  CHECK(result.margin.value()[0] == Approx(0.1 - 1.645 * deviation).epsilon(0.005));
  const solver::Mass far =
      verify(four_taps("G abs(u - prev(u)) <= 0.1 -> X[4] y <= 1.33"), {}).properties[0].mass;
  CHECK(far.outside / normal_above(0.33 / deviation) == Approx(1).epsilon(0.05));
}

TEST_CASE("a long rate limit has exact tails on either side") {
  // The fastest climb from rest is the worst input of all but a negligible share of the plants.
  const double deviation = 0.1 * std::sqrt(0.3);
  const auto mass_at = [](double limit) {
    const auto formula =
        fmt::format("G abs(u - prev(u)) <= 0.1 -> X[4] y <= {} & X[30] y <= 9", limit);
    return verify(four_taps(formula), {}).properties[0].mass;
  };
  CHECK(mass_at(1.4).outside / normal_above(0.4 / deviation) == Approx(1).epsilon(0.01));
  CHECK(mass_at(0.7).inside / normal_above(0.3 / deviation) == Approx(1).epsilon(0.01));
}

TEST_CASE("a rate limit that barely binds has the tails of the plain property, however round") {
  // Taps of mean 0 make a ball of the 1-norm, which no few faces describe.
  const auto risk = [](const std::string& premise, double limit) {
    const auto spec = compiler::parse_specification(fmt::format(
        "model fir(6) input u in [-1, 1] output y prior normal([1, 0.1, 0, 0, 0, 0], 0.01) "
        "property p = {} G[0,40] abs(y) <= {}",
        premise, limit));
    return verify(spec, {}).properties[0].mass;
  };
  for (const double limit : {2.1, 2.6, 2.8}) {
    const solver::Mass limited = risk("G abs(u - prev(u)) <= 1.999999 ->", limit);
    const solver::Mass plain = risk("", limit);
    CHECK_FALSE(limited.bound);
    CHECK(limited.error <= 0.06 * limited.outside);
    CHECK(std::abs(limited.outside - plain.outside) <= 3 * std::hypot(limited.error, plain.error));
  }
}

TEST_CASE("an experiment is designed for a scenario's decision") {
  for (const char* formula :
       {"G u == 1 -> G y <= 4.1", "G[0,20] abs(u - prev(u)) <= 0.1 -> X[4] y <= 1.02"}) {
    const auto spec =
        compiler::parse_specification(four_taps(formula).source.text + " noise white(0.1)");
    const DecisionError wrong = design(spec, {}, {.rows = 60}).wrong;
    CHECK(wrong.after.value() < wrong.now.value() / 2);
  }
}

TEST_CASE("the range that must have been tested is the one that a scenario reaches") {
  const std::string head = "input u in [0, 1] output y property p = ";
  const Record record = stepped(0.2);
  CHECK(assessed(head + "G u == 0.25 -> G[0, 20 s] y <= 25", record).verdict == Verdict::holds);
  CHECK(assessed(head + "step(u) -> G[0, 20 s] y <= 45", record).reason == Cause::input_range);
}

TEST_CASE("rows refute a scenario where they enact it, at its own times") {
  const auto rows = [](const std::string& formula) {
    const auto found = assessed(
                           "model state_space(0.8, 0.2, offset = true) input u in [0, 1] output y "
                           "records(start = rest) property p = " +
                               formula,
                           stepped(1))
                           .refutation;
    return found ? std::optional(found->rows) : std::nullopt;
  };
  const RowSpan late = rows("G u == 1 -> G[10 s, inf] y <= 29").value();
  CHECK((late.first >= 80 && late.last < 120));
  CHECK(rows("G u == 1 -> G[0,10] abs(y - final(y)) <= 1").value().first == 60);
  CHECK(rows("held(u, 20) -> G y <= 29"));
  CHECK(rows("G (historically[0,20] u >= 1 -> y <= 29)"));
  CHECK(rows("G (u >= 1 since[20,25] u <= 0 -> y <= 29)"));
  CHECK_FALSE(rows("G u == 1 -> G[0,5] y <= 29"));
  CHECK_FALSE(rows("G u == 1 -> G[20,inf] abs(y - final(y)) <= 0.2"));
  CHECK_FALSE(rows("G u == 0.5 -> G y <= 26"));
  CHECK_FALSE(rows("G abs(u - prev(u)) <= 0.01 -> G y - prev(y) <= 0.2"));
  CHECK_FALSE(rows("G (u >= 1 since[2,5] u <= 0 -> y <= 29)"));
}

TEST_CASE("answers, plots and flags speak in the formula's unit") {
  const testing::Workspace folder;
  const auto check = folder.run(
      "ltlpc check examples/patterns/settling.ltl --theta 0.29,0.37,0,-0.16,-0.04,0.03,0.02,0");
  CHECK(testing::contains(check.out, "u = 1 at t = 0..1."));
  CHECK(testing::contains(check.out, " s, starting from rest"));
  const auto answer = folder.run("ltlpc verify examples/patterns/settling.ltl --report page.html");
  CHECK(testing::contains(answer.out, "at t = 1.5 s onward"));
  CHECK(testing::contains(folder.read("page.html"), "time (s)"));
  folder.write("timed.ltl", folder.read("examples/patterns/bound.ltl") + "noise white(0.01)");
  const auto experiment =
      folder.run("ltlpc design timed.ltl --length '0.1 min' --hold 250ms -o input.csv");
  CHECK(testing::contains(experiment.out, "60 rows (0.1 min)"));
  CHECK(testing::contains(folder.run("ltlpc design examples/paper.ltl --length 5s").err, "period"));
}

}  // namespace
}  // namespace ltlpc::runtime
