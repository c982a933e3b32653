// One known plant in a loop, against a plain simulation.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>
#include <numbers>

#include "ltlpc/compiler/loop_decider.hpp"
#include "support/loops.hpp"
#include "support/text.hpp"

namespace ltlpc::compiler {
namespace {

using doctest::Approx;
using testing::contains;
using testing::PlainLoop;

constexpr Index long_run = 6000;

Decision checked(const std::string& text, const std::string& formula, const Vector& theta = {}) {
  const Specification spec = parse_specification(text + "\nproperty p = " + formula);
  return check(spec, spec.properties[0], theta);
}

Decision checked(const PlainLoop& loop, const std::string& formula) {
  return checked(loop.specification(), formula, loop.theta());
}

Stability stability_of(const std::string& text, const Vector& theta = {}) {
  const Specification spec = parse_specification(text);
  return ClosedLoop(spec, spec.loop->controller, spec.plant("", theta)).stability();
}

PlainLoop::Signal constant(double value) {
  return [value](Index) { return value; };
}

/// Stable loops that have settled, to rounding, by the end of a long run.
std::vector<PlainLoop> settling_loops(std::size_t count, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<PlainLoop> loops;
  while (loops.size() < count) {
    const PlainLoop loop = PlainLoop::random(random);
    if (!loop.is_stable()) continue;
    const Vector y = loop.run(long_run / 2, constant(21)).y.tail(100);
    if (y.maxCoeff() - y.minCoeff() < 1e-11) loops.push_back(loop);
  }
  return loops;
}

Vector differences(const Vector& steps, double before) {
  Vector result = steps;
  for (double& value : result) value -= std::exchange(before, value);
  return result;
}

TEST_CASE("stability and the gain margins agree with the characteristic polynomial") {
  std::mt19937_64 random(1);
  int stable = 0;
  int conditional = 0;
  for (int trial = 0; trial < 300; ++trial) {
    const PlainLoop loop = PlainLoop::random(random);
    CAPTURE(loop.specification());
    const Stability found = stability_of(loop.specification(), loop.theta());
    REQUIRE(found.stable == loop.is_stable());
    CHECK((found.gain_margin > 1) == found.stable);
    CHECK((found.phase_margin > 0) == found.stable);
    if (!found.stable) continue;
    ++stable;
    CHECK(loop.is_stable(0.998 * found.gain_margin));
    CHECK(!loop.is_stable(1.002 * found.gain_margin));
    if (found.lower_gain_margin < 1e-3) continue;
    ++conditional;
    CHECK(loop.is_stable(1.002 * found.lower_gain_margin));
    CHECK(!loop.is_stable(0.998 * found.lower_gain_margin));
  }
  CHECK(stable > 100);
  CHECK(stable < 270);
  CHECK(conditional > 10);
}

TEST_CASE("an integrator with a dead time has the margins of the closed form") {
  // L = k·z^-d / (z - 1) has the gain k / (2·sin(w/2)), and the phase -90° - (d + 1/2)·w.
  for (const Index delay : {0, 3, 400}) {
    const double lag = static_cast<double>(delay) + 0.5;
    const PlainLoop loop{.a1 = 1, .b1 = 0.1 / lag, .delay = delay, .kp = 3, .ti = 0};
    const Stability found = stability_of(loop.specification(), loop.theta());
    const double crossover = 2 * std::asin(0.15 / lag);
    CHECK(found.phase_margin ==
          Approx(90 - lag * crossover * 180 / std::numbers::pi).epsilon(1e-3));
    CHECK(found.gain_margin ==
          Approx(std::sin(std::numbers::pi / 4 / lag) * lag / 0.15).epsilon(1e-3));
  }
}

TEST_CASE("inside its limits, a loop has the margins of its impulse responses") {
  for (const PlainLoop& loop : settling_loops(25, 2)) {
    CAPTURE(loop.specification());
    const auto step = loop.run(long_run, constant(21));
    const auto load = loop.run(long_run, constant(20), constant(1));
    const Vector error = differences(step.y.array() - 21, 0);
    const double worst = 2 * error.lpNorm<1>() + differences(load.y, 20).lpNorm<1>();
    CHECK(checked(loop, "G abs(y - r) <= 3").margin.value() == Approx(3 - worst).epsilon(1e-7));
    CHECK(checked(loop, "G load == 0 -> G[0,9] u <= 45").margin.value() ==
          Approx(5 - 2 * differences(step.u, 40).head(10).lpNorm<1>()));
    CHECK(checked(loop, "step(load) & G r == 20 -> G[7,inf] y <= 21").margin.value() ==
          Approx(1 - (load.y.tail(long_run - 7).array() - 20).abs().maxCoeff()));
    CHECK(checked(loop, "G load == 0 -> G final(y) <= 23").margin.value() ==
          Approx(3 - 2 * std::abs(step.y[long_run - 1] - 20)));
  }
}

TEST_CASE("a fixed step is simulated with the limits and the guard against wind-up") {
  std::mt19937_64 random(3);
  int limited = 0;
  for (PlainLoop loop : settling_loops(60, 3)) {
    loop.setpoint_rest = random() % 2 == 0 ? 20 : 20.2;
    const auto free = loop.run(long_run, constant(21.5), constant(-0.5), {}, long_run);
    const double last = free.u[long_run - 1];
    const double first = loop.run(1, constant(loop.setpoint_rest), {}, {}, long_run).u[0];
    loop.upper = std::lerp(std::max({first, last, 40.0}), free.u.maxCoeff(), 0.5) + 0.3;
    loop.lower = std::min({first, last, 40.0}) - 1;
    CAPTURE(loop.specification());
    const auto run = loop.run(long_run, constant(21.5), constant(-0.5), {}, long_run);
    const std::string premise = "G r == 21.5 & G load == -0.5 -> ";
    const Decision peak = checked(loop, premise + "G y <= 22");
    if (!(std::abs(run.u[long_run - 1] - last) < 1e-6)) {
      CHECK(peak.verdict != Verdict::holds);
      continue;
    }
    limited += run.u.maxCoeff() == loop.upper ? 1 : 0;
    CHECK(peak.margin.value() == Approx(22 - run.y.maxCoeff()).epsilon(1e-7));
    CHECK(checked(loop, premise + "G[12,30] u - prev(u) >= -1").margin.value() ==
          Approx(1 + differences(run.u, first).segment(12, 19).minCoeff()));
    CHECK(checked(loop, premise + "G u - rest(u) <= 9").margin.value() ==
          Approx(9 + first - run.u.maxCoeff()));
    const bool arrives = (run.y.head(21).array() >= 21).any();
    CHECK(checked(loop, premise + "F[0,20] y >= 21").verdict ==
          (arrives ? Verdict::holds : Verdict::violated));
  }
  CHECK(limited > 15);
}

TEST_CASE("where a limit can be reached, only a replay decides, and it never says `holds`") {
  int broken = 0;
  int open = 0;
  for (PlainLoop loop : settling_loops(40, 4)) {
    loop.upper = 40 + loop.kp;
    CAPTURE(loop.specification());
    const Decision decision = checked(loop, "G y <= 22.6");
    REQUIRE(decision.verdict != Verdict::holds);
    CHECK(!decision.margin);
    if (decision.verdict == Verdict::undecided) {
      ++open;
      CHECK(decision.reason == Obstacle::saturation);
      continue;
    }
    ++broken;
    const Rows& inputs = decision.witness.value().inputs;
    const auto run = loop.run(
        inputs.rows(), [&](Index t) { return inputs(t, 0); },
        [&](Index t) { return inputs(t, 1); });
    CHECK(run.y[decision.witness->time] > 22.6);
  }
  CHECK(broken > 5);
  CHECK(open > 5);
}

TEST_CASE("a loop that is unstable, or cannot settle inside its limits, meets nothing") {
  CHECK(checked(PlainLoop{.kp = 30}, "true").verdict == Verdict::violated);
  CHECK(checked(PlainLoop{.kp = -0.01}, "G[0,3] y <= 100").verdict == Verdict::violated);
  // The gain is 0.5, so y = 22 needs u = 44.
  const std::string step = "G r == 22 & G load == 0 -> G y <= 100";
  CHECK(checked(PlainLoop{.upper = 44.1}, step).verdict == Verdict::holds);
  CHECK(checked(PlainLoop{.upper = 43.9}, step).verdict == Verdict::violated);
  CHECK(checked(PlainLoop{.upper = 43.9, .setpoint_rest = 22}, "true").verdict ==
        Verdict::violated);
}

TEST_CASE("an output that creeps up to its setpoint does not pass it") {
  const PlainLoop slow{.kp = 0.3, .setpoint_rest = 19.3};
  for (const char* premise : {"G r == 21.7", "step(r) & r >= 19.3"}) {
    const std::string formula = fmt::format("{} & G load == 0 -> G y in [19.3, r]", premise);
    CHECK(checked(slow, formula).verdict == Verdict::holds);
  }
  CHECK(checked(slow, "G r == 21.7 & G load == 0 -> G y > 19.3").verdict == Verdict::violated);
}

const std::string tank =
    "setpoint r in [-1, 1] input u in [-50, 50] disturbance d in [-1, 1] output y "
    "records(period = 1)\n";

TEST_CASE("a run does not end while an echo is on its way, or an integral unwinds") {
  Vector echo = Vector::Zero(50);
  echo.tail(2) << 1, -1;
  CHECK(checked("input u in [0, 1] output y disturbance w in [-1, 1] at u model fir(50)",
                "G y <= 0.5", echo)
            .margin.value() == Approx(0.5 - 3));
  const std::string start = "setpoint r in [-2, 2] input u in [-2, 2] output y ";
  CHECK(checked(start + "model y = (0.5 * z^50 + 0.3 * z - 0.3) / z^51 * u controller u = r",
                "G r == 1 -> G y <= 0.6")
            .margin.value() == Approx(0.6 - 0.8));
  // The gain is 0.4, so y goes from 0.8 to -0.8, some 200 samples after r.
  CHECK(checked(start + "model y = 0.2 / (z - 0.5) * u "
                        "controller u = filter(r - y, [1, -0.5], [1, -1])",
                "G[0,499] r == 2 & G[500,inf] r == -2 -> G[400,3000] y >= 0.5")
            .margin.value() == Approx(-0.8 - 0.5));
}

TEST_CASE("two flows into one tank, or one unstable pole, have one state between them") {
  for (const char* pole : {"(z - 1)", "(z - 1.05)"}) {
    const std::string text =
        tank + fmt::format("model y = 0.1 / {0} * u + 0.2 / {0} / z^2 * d\n", pole);
    CHECK(stability_of(text + "controller u = pid(r, y, 4, 20)").stable);
    // Feed-forward at the same time cancels it.
    const Decision fed = checked(text + "controller u = pid(r, y, 4, 20) - 2 * prev(d, 2)",
                                 "G r == 0 -> G abs(y) <= 1");
    CHECK(fed.margin.value() == Approx(1));
  }
  // No controller holds a level that only the disturbance fills.
  CHECK(!stability_of(tank + "model y = 0.1 / (z - 0.9) * u + 0.2 / (z - 1) * d\n"
                             "controller u = pid(r, y, 4, 20)")
             .stable);
}

TEST_CASE("two sensors of one integrator settle together") {
  const std::string text =
      "setpoint r in [0, 3] rest 1 input u in [-50, 50] output y output late records(period = 1)\n"
      "model y = 0.1 / (z - 1) * u model late = 0.2 / (z - 1) / z^3 * u controller u = r - y";
  CHECK(checked(text, "G rest(late) <= 5").margin.value() == Approx(3));
  CHECK(checked(text, "step(r) -> G late <= 7").margin.value() == Approx(1));
}

TEST_CASE("controllers nest, read each other, and may be written as differences") {
  const PlainLoop loop;
  const std::string plant = loop.signals() + "model y = 20 + 0.05 / (z - 0.9) / z^2 * u\n";
  const std::string formula = "G abs(y - r) <= 9";
  const double wanted = checked(loop, formula).margin.value();
  for (const char* controller :
       {"prev(u) - rest(u) + 3.3 * (r - y) - 3 * prev(r - y)", "pid(r, y, 3, ki = 0.6, kd = 0)",
        "filter(r - y, [6.6, -6], [2, -2]) + 0 * pid(r, y, 1, 1)",
        "pid(pid(r, y, 6, 5) + y, y, 0.5)",
        "3 * (r - y) + filter(r - y, [0.3, -0.3], [1, -2, 1])"}) {
    CAPTURE(controller);
    CHECK(checked(plant + "controller u = " + controller, formula).margin.value() ==
          Approx(wanted));
  }
  const std::string shared =
      loop.signals() +
      "input v in [-1e6, 1e6] controller v = 2 * (u - 40)\n"
      "model y = 20 + 0.01 / (z - 0.9) / z^2 * u + 0.02 / (z - 0.9) / z^2 * v\n";
  const std::string quiet = "G load == 0 -> " + formula;
  CHECK(checked(shared + "controller u = pid(r, y, 3, 5)", quiet).margin.value() ==
        Approx(checked(loop, quiet).margin.value()));
  const double edge = stability_of(loop.specification(), loop.theta()).gain_margin;
  for (const double share : {0.99, 1.01}) {
    CHECK(stability_of(shared + fmt::format("controller u = pid(r, y, {}, 5)", 3 * edge * share))
              .stable == (share < 1));
  }
}

TEST_CASE("with no controller, an unrecorded disturbance adds where it enters") {
  const std::string text =
      "input u in [-1, 1] output y disturbance load in [-0.5, 0.25] at u "
      "disturbance w in [-0.1, 0.1] at y model state_space(0.5, 1)\n";
  CHECK(checked(text, "G y <= 9", Vector{{2.0}}).margin.value() == Approx(9 - 4 * 1.25 - 0.1));
  CHECK(checked(text + "initial box(0, 3)", "G[1,1] y <= 9", Vector{{2.0}}).margin.value() ==
        Approx(9 - 3 - 2.5 - 0.1));
}

TEST_CASE("faults in a loop are located") {
  const std::string start = "setpoint r in [-1, 1] input u in [-9, 9] output y\n";
  const std::string timed = "records(period = 1) model fir(2) property p = G y <= 1";
  const std::vector<std::array<std::string, 3>> cases{
      {"controller u = r - u " + timed, ":2:12:", "algebraic loop"},
      {"controller u = r controller u = y " + timed, ":2:29:", "already has a controller"},
      {"controller u = pid(r, y, 1, 5) model fir(2) property p = G y <= 1", ":2:16:", "period"},
      {"tunable k in [1, 2] const c = k controller u = c * r " + timed, ":2:31:", "only in a"},
      {"tunable k in [1, 2] controller u = k * r " + timed, ":2:9:", "--set"},
      {"tunable k in [1, 2] controller u = r " + timed, ":2:9:", "no controller uses"},
      {"controller r = y " + timed, ":2:12:", "cascade"},
      {"controller u = abs(r) " + timed, ":2:16:", "linear"},
      {"controller u = pid(r, y, 1, ti = 0) " + timed, ":2:34:", "above 0"},
      {"controller u = pid(r, y, 1, ti = 1, ki = 1) " + timed, ":2:42:", "only one"},
      {"controller u = filter(r, 1, [0, 1]) " + timed, ":2:29:", "first coefficient"},
      {"signal c = pid(r, y, 1) " + timed, ":2:12:", "only in a `controller`"},
      {"disturbance d in [-1, 1] at r " + timed, ":2:29:", "input or an output"},
      {"disturbance d in [1, 2] at u " + timed, ":2:18:", "rests at 0"},
      {"disturbance d in [-1, 1] at u controller u = d " + timed, ":2:46:", "not recorded"},
      {"controller u = r initial point([1, 1]) " + timed, ":2:12:", "initial"},
      {"controller u = r model fir(2, feedthrough = 1) property p = true", ":2:12:", "same sample"},
      {"model fir(2) property p = G measured(y) <= 1", ":2:27:", "bounds"},
      {"model fir(2) property p = X measured(y) <= 1", ":2:29:", "verify"}};
  for (const auto& fault : cases) {
    const std::string message = testing::message_of([&] {
      const Specification spec = parse_specification(start + fault[0]);
      std::ignore = check(spec, spec.properties[0], Vector::Ones(2));
    });
    CHECK_MESSAGE((contains(message, fault[1]) && contains(message, fault[2])), message);
  }
}

TEST_CASE("the words of a loop are not reserved") {
  const std::string text =
      "input setpoint in [-1, 1] input at in [0, 1] output controller const tunable = 2 "
      "signal disturbance = setpoint + at const pid = 1 model fir(1)";
  CHECK(checked(text, "G controller + disturbance <= tunable + pid", Vector::Zero(2))
            .margin.value() == Approx(1));
}

}  // namespace
}  // namespace ltlpc::compiler
