// Loops from a prior or from records: verdicts, the records' witness, and tuning.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <boost/random/normal_distribution.hpp>
#include <cmath>
#include <numbers>

#include "ltlpc/runtime/simulate.hpp"
#include "ltlpc/runtime/tune.hpp"
#include "support/loops.hpp"
#include "support/text.hpp"
#include "support/workspace.hpp"

namespace ltlpc::runtime {
namespace {

using compiler::parse_specification;
using doctest::Approx;
using testing::contains;
using testing::PlainLoop;

const std::string unit_step = "G r == 21 & G load == 0 -> ";

double normal_below(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }

PlainLoop::Run step_of(const PlainLoop& loop) {
  return loop.run(1500, [](Index) { return 21; });
}

/// The greatest x between two values at which a condition is still true.
double last_true(double low, double high, const std::function<bool(double)>& condition) {
  while (high - low > 1e-7) (condition((low + high) / 2) ? low : high) = (low + high) / 2;
  return low;
}

PlainLoop::Signal white(double deviation, std::uint64_t seed) {
  return [deviation, random = std::make_shared<std::mt19937_64>(seed)](Index) {
    return boost::random::normal_distribution<>(0, deviation)(*random);
  };
}

Record logged(const PlainLoop& loop, const Vector& r, const PlainLoop::Signal& noise,
              const PlainLoop::Signal& load = {}) {
  const auto [y, u] = loop.run(r.size(), [&](Index t) { return r[t]; }, load, noise);
  return {.inputs = u, .outputs = y, .period = PlainLoop::period, .setpoints = r};
}

Vector setpoint_steps(Index rows) {
  return Vector::NullaryExpr(rows,
                             [](Index t) { return std::array{20, 21, 19, 22, 18}[t / 60 % 5]; });
}

/// The loop's specification with nothing known of its first weight, or with this prior on it.
std::string with_prior(const PlainLoop& loop, double deviation) {
  return fmt::format("{}prior normal([{}, 0], [{}, 0])\n", loop.specification(), loop.b1,
                     deviation * deviation);
}

TEST_CASE("the chances of stability and of a property are those of the gains that have them") {
  const PlainLoop loop{.kp = 6};
  const auto chance = [&](const auto& condition) {
    const double edge = last_true(0.01, 1, [&](double b1) {
      PlainLoop own = loop;
      own.b1 = b1;
      return own.is_stable() && condition(own);
    });
    return normal_below((edge - loop.b1) / 0.015);
  };
  const Verification found = verify(
      parse_specification(with_prior(loop, 0.015) + "property p = " + unit_step + "G y <= 21.6"),
      {}, {.error = 5e-3});
  CHECK(std::abs(found.loop.value().stable.inside - chance([](const auto&) { return true; })) <
        0.01);
  CHECK(std::abs(found.properties[0].mass.inside - chance([](const PlainLoop& own) {
                   return step_of(own).y.maxCoeff() <= 21.6;
                 })) < 0.01);
  CHECK(found.loop->gain_margin.value()[1] == Approx(last_true(1, 10, [&](double factor) {
                                                return loop.is_stable(factor);
                                              })).epsilon(0.01));
}

TEST_CASE("loops that can reach a limit count for neither side") {
  const Assessment found =
      verify(parse_specification(with_prior({.upper = 46}, 0.001) + "property p = G y <= 30"), {},
             {.error = 0.02})
          .properties[0];
  CHECK(found.mass.inside + found.mass.outside == 0);
  CHECK(found.reason == Cause::saturation);
  CHECK(found.promises.empty());
}

TEST_CASE("noise reaches the valve through the controller") {
  for (const char* premise : {"G r == 20", "G r <= 20"}) {
    const PlainLoop loop{.td = 0.5};
    const std::string text = fmt::format(
        "{}noise white(0.01) property p = {} & G r >= 19.9999 & G load == 0 -> "
        "G[0,20] measured(u) - prev(measured(u)) <= 2.5",
        with_prior(loop, 0), premise);
    double met = 0;
    const PlainLoop::Signal noise = white(0.1, 1);
    for (int run = 0; run < 10'000; ++run) {
      const Vector u = loop.run(21, [](Index) { return 20; }, {}, noise).u;
      met += u[0] <= 42.5 && (u.tail(20) - u.head(20)).maxCoeff() <= 2.5 ? 1e-4 : 0;
    }
    REQUIRE(std::abs(met - 0.5) < 0.4);
    const Verification found = verify(parse_specification(text), {}, {.error = 0.01});
    CHECK(std::abs(found.properties[0].mass.inside - met) < 0.035);
  }
}

TEST_CASE("a plant with nothing unknown still has a chance under `measured`") {
  const auto spec = parse_specification(
      "input u in [0, 1] output y model y = -1 / (z - 0.5) * u noise white(0.01) "
      "property p = G[0,9] measured(y) <= 0.2");
  CHECK(std::abs(verify(spec, {}, {.error = 0.01}).properties[0].mass.inside -
                 std::pow(normal_below(2), 10)) < 0.03);
}

TEST_CASE("a simulation is the plain one, limits and all") {
  const PlainLoop loop{.td = 0.4, .lower = 36, .upper = 45};
  Rows free(300, 2);
  free << setpoint_steps(300), Vector::LinSpaced(300, 0, 1);
  const Record found = simulate(parse_specification(loop.specification()), loop.theta(), free);
  const Record plain = logged(loop, free.col(0), {}, [&](Index t) { return free(t, 1); });
  CHECK(found.inputs.isApprox(plain.inputs, 1e-12));
  CHECK(found.outputs.isApprox(plain.outputs, 1e-12));
  CHECK(found.setpoints == plain.setpoints);
}

TEST_CASE("rows refute a property only where the declared controller ran") {
  // A load that is far outside its declared range takes y past what the model expects.
  const PlainLoop ran;
  const Record record =
      logged(ran, setpoint_steps(600), white(0.01, 2), [](Index t) { return t > 500 ? -9.0 : 0; });
  const auto refutation = [&](PlainLoop declared, const std::string& formula, bool with_r = true) {
    Record own = record;
    if (!with_r) own.setpoints = {};
    const auto spec = parse_specification(with_prior(declared, 0) + "property p = " + formula);
    return verify(spec, {&own, 1}, {.error = 0.05}).properties[0].refutation;
  };
  const std::string formula = "G u <= 52";
  CHECK(refutation(ran, formula).value().rows.first > 500);
  CHECK(!refutation({.ti = 7}, formula));
  CHECK(!refutation({.kp = 2.7}, formula));
  CHECK(!refutation(ran, formula, false));
  CHECK(!refutation(ran, "G load == 0 -> " + formula));
  CHECK(!refutation(ran, "G r <= 21 -> " + formula));
}

const std::string tunable_pi =
    "tunable kp in [0.1, 20] tunable ti in [1 s, 1 min] controller u = pid(r, y, kp, ti)\n";

std::string requirements(Index settling) {
  return fmt::format(
      "property peak = {0}G y <= 21.1\nproperty settles = {0}G[{1},inf] abs(y - r) <= 0.05\n",
      unit_step, settling);
}

TEST_CASE("gains that are tuned from a sluggish loop's log serve on the true plant") {
  PlainLoop loop{.a1 = 1.4, .a2 = -0.45, .b1 = 0.02, .b2 = 0.01, .kp = 1, .ti = 8};
  const auto spec = parse_specification(loop.signals() + tunable_pi + requirements(32));
  const Tuning tuned =
      tune(spec, identify(spec, {logged(loop, setpoint_steps(600), white(0.02, 3))}));
  CHECK(tuned.joint.inside > 0.95);
  loop.kp = tuned.values[0];
  loop.ti = tuned.values[1];
  const Vector y = step_of(loop).y;
  CHECK(y.maxCoeff() <= 21.1);
  CHECK((y.tail(y.size() - 32).array() - 21).abs().maxCoeff() <= 0.05);
  CHECK(tuned.verification.properties[0].margin.value()[1] ==
        Approx(21.1 - y.maxCoeff()).scale(1).epsilon(0.02));
}

Tuning tuned_on_prior(double deviation, const std::string& properties) {
  const auto spec = parse_specification(
      fmt::format("{}{}{}model state_space(0.9, 1, delay = 2, offset = 20) prior normal(0.05, {})",
                  PlainLoop{}.signals(), tunable_pi, properties, deviation * deviation));
  return tune(spec, identify(spec, {}), {.error = 0.02});
}

TEST_CASE("tuning finds nearly the most room that a grid of gains has") {
  const auto room = [](double kp, double ti) {
    const Vector y = step_of({.kp = kp, .ti = ti}).y;
    return std::min((21.1 - y.maxCoeff()) / 0.1,
                    1 - (y.tail(y.size() - 12).array() - 21).abs().maxCoeff() / 0.05);
  };
  double most = -1;
  for (int i = 0; i < 30; ++i) {
    for (int j = 0; j < 15; ++j) most = std::max(most, room(1 + 0.1 * i, 3 + 0.25 * j));
  }
  const Tuning tuned = tuned_on_prior(0, requirements(12));
  CHECK(room(tuned.values[0], tuned.values[1]) > most - 0.05);
}

TEST_CASE("tuning tells a conflict from doubt") {
  const std::string fast = "property fast = " + unit_step + "F[0,3] y >= 20.5\n";
  const Tuning torn = tuned_on_prior(0, requirements(200) + fast);
  CHECK(torn.obstacle == Tuning::Obstacle::conflict);
  CHECK(torn.conflict == std::vector<std::size_t>{0, 2});
  CHECK(tuned_on_prior(0.012, requirements(11)).obstacle == Tuning::Obstacle::more_data);
}

TEST_CASE("a witness of two free signals replaces another, but no record of two columns") {
  const testing::Workspace here;
  here.write("loop.ltl", PlainLoop{}.specification() + "property p = G y <= 21");
  here.write("log.csv", "u,y\n40,20\n41,20\n42,21\n");
  const std::string check = "ltlpc check loop.ltl --theta 0.05,0 --witness ";
  CHECK(here.run(check + "worst.csv").exit == 1);
  CHECK(here.run(check + "worst.csv").exit == 1);
  CHECK(here.run(check + "log.csv").exit == 2);
  CHECK(here.read("log.csv").starts_with("u,y"));
}

TEST_CASE("the guide's loop is tuned, and its lines can be pasted") {
  const testing::Workspace here;
  const auto tuned =
      here.run("ltlpc tune examples/exchanger.ltl examples/exchanger.csv --report loop.html");
  REQUIRE_MESSAGE(tuned.exit == 0, tuned.out, tuned.err);
  CHECK(contains(here.read("loop.html"), "Open loop"));
  here.write("tuned.txt", tuned.out);
  const auto pasted = here.run(
      "(grep '^const' tuned.txt; grep -v '^tunable' examples/exchanger.ltl) > pasted.ltl && "
      "ltlpc verify pasted.ltl examples/exchanger.csv");
  CHECK(pasted.exit == 0);
  CHECK(tuned.out.ends_with(pasted.out));
}

}  // namespace
}  // namespace ltlpc::runtime
