#include <doctest/doctest.h>

#include <cmath>
#include <numbers>
#include <random>

#include "ltlpc/runtime/verify.hpp"
#include "ltlpc/runtime/wording.hpp"
#include "support/plants.hpp"

using namespace ltlpc;
using runtime::Check;
using runtime::Record;
using runtime::Verdict;
using runtime::Verification;
using test::Scenario;
using test::simulate_log;
using test::SimulatedLog;

namespace {

Verification verified(const std::string& spec, const std::vector<Record>& records,
                      int threads = 0) {
  return runtime::verify(compiler::parse_specification(spec), records,
                         {.error = 0.01, .execution = {.threads = threads}});
}

/// The limit is a quarter above the worst case, which must be found to within `tolerance`.
Verification check_worst_case(const SimulatedLog& log, double tolerance) {
  const double truth = log.worst_case();
  Verification result = verified(log.specification(1.25 * truth), {log.record});
  CHECK(std::abs(result.properties[0].margin.value()[1] / truth - 0.25) < tolerance);
  CHECK(result.properties[0].verdict == Verdict::holds);
  return result;
}

Check::Status status_of(const Verification& result, std::string_view name) {
  const auto found = std::ranges::find(result.checks, name, &Check::name);
  REQUIRE(found != result.checks.end());
  return found->status;
}

void check_misfit(const Verification& result, std::string_view name) {
  CHECK(status_of(result, name) == Check::Status::misfit);
  CHECK(result.properties[0].verdict == Verdict::misfit);
}

/// The same inputs into another plant, with white noise.
SimulatedLog with_plant(SimulatedLog log, const Matrix& impulse, double noise) {
  std::mt19937 random(1);
  std::normal_distribution<> normal(0, noise);
  log.impulse = impulse;
  log.clean = test::convolve(impulse, log.record.inputs.array() - 5);
  log.record.outputs = log.clean.unaryExpr([&](double y) { return y + normal(random); });
  return log;
}

/// A lag of unit gain after a dead time.
Vector lag(double pole, Index delay) {
  return Vector::NullaryExpr(
      400, [&](Index t) { return t > delay ? (1 - pole) * std::pow(pole, t - delay - 1) : 0; });
}

}  // namespace

TEST_CASE("the worst case is learned from every kind of log") {
  for (std::size_t row = 0; row < test::scenario_names.size(); ++row) {
    CAPTURE(row);
    const auto scenario = static_cast<Scenario>(row);
    const SimulatedLog log = simulate_log(scenario, 2);
    if (scenario != Scenario::drift && scenario != Scenario::brief) {
      check_worst_case(log, 0.12);
      continue;
    }
    // These cannot rule out a slow tail, which widens the interval on its unsafe side.
    const auto margin =
        verified(log.specification(log.worst_case()), {log.record}).properties[0].margin.value();
    CHECK(std::abs(margin[1]) < 0.12 * log.worst_case());
    CHECK(margin[0] < 0);
    CHECK(margin[1] - margin[0] > margin[2] - margin[1]);
  }
}

TEST_CASE("the summary is in plant units") {
  const SimulatedLog log = with_plant(simulate_log(Scenario::white, 3), -4 * lag(0.8, 6), 0.1);
  const runtime::Summary summary = check_worst_case(log, 0.03).summary;
  const runtime::PathSummary& path = summary.outputs[0].paths[0];
  CHECK(path.gain.value()[0] < -3.97);
  CHECK(path.gain.value()[0] > -4.15);
  CHECK(path.gain.value()[2] > -4.03);
  CHECK(path.gain.value()[2] < -3.85);
  CHECK(path.delay == 6);
  CHECK(std::abs(path.settling_time.value() - 20) <= 1);
  CHECK(std::abs(summary.outputs[0].noise_level - 0.1) < 0.01);
  CHECK(summary.outputs[0].fit > 0.9);
  CHECK(summary.inputs[0].lower == 4);
  CHECK(summary.inputs[0].upper == 6);
}

TEST_CASE("dead times are found: long ones, and one for each input") {
  const SimulatedLog late = with_plant(simulate_log(Scenario::white, 4), lag(0.5, 110), 0.1);
  CHECK(check_worst_case(late, 0.08).summary.outputs[0].paths[0].delay == 110);
  Matrix impulse(400, 2);
  impulse << lag(0.9, 17), lag(0.3, 0);
  impulse(0, 1) = -0.5;
  const auto paths =
      check_worst_case(with_plant(simulate_log(Scenario::two_inputs, 5), impulse, 0.05), 0.05)
          .summary.outputs[0]
          .paths;
  CHECK(paths[0].delay == 17);
  CHECK(std::abs(paths[1].gain.value()[1] - 0.5) < 0.03);
}

TEST_CASE("missed measurements keep their place in time, and the noise its colour") {
  for (const Index kept : {2, 3}) {
    SimulatedLog log = simulate_log(Scenario::ar, 6, 1500);
    for (Index t = 0; t < 1500; ++t) {
      if (t % kept != 0 || t % 14 == 0) log.record.outputs(t, 0) = std::nan("");
    }
    const Vector ar = check_worst_case(log, 0.1).posterior.noise[0].ar;
    REQUIRE(ar.size() == 1);
    CHECK(ar[0] > 0.5);
  }
}

TEST_CASE("a noise-free log is no misfit") {
  for (const std::uint64_t seed : {7, 8, 9}) {
    SimulatedLog log = simulate_log(Scenario::white, seed);
    log.record.outputs = log.clean;
    check_worst_case(log, 0.005);
  }
}

TEST_CASE("the answer depends on neither units nor threads") {
  SimulatedLog log = simulate_log(Scenario::drift, 10);
  const double limit = 1.1 * log.worst_case();
  const auto plain = verified(log.specification(limit), {log.record}, 1).properties[0];
  const auto& margin = plain.margin.value();
  CHECK(margin == verified(log.specification(limit), {log.record}, 2).properties[0].margin.value());
  log.record.outputs = 1e-6 * log.record.outputs.array() + 3;
  const auto scaled = verified(log.specification(1e-6 * limit), {log.record}).properties[0];
  CHECK(std::abs(1e6 * scaled.margin.value()[1] - margin[1]) < 0.05 * (margin[2] - margin[0]));
  CHECK(std::abs(scaled.mass.inside - plain.mass.inside) <
        3 * std::hypot(scaled.mass.error, plain.mass.error));
}

TEST_CASE("what is declared wrongly is a misfit") {
  const SimulatedLog log = with_plant(simulate_log(Scenario::white, 11), lag(0.8, 0), 0.05);
  const auto with = [&](const char* lines) {
    return verified(log.specification(2) + lines, {log.record});
  };
  const Verification right =
      with("model laguerre(1, 0.8)\nnoise white(0.0025)\nprior normal(0, 1)");
  for (const Check& check : right.checks) CHECK(check.status == Check::Status::ok);
  check_misfit(with("model laguerre(2, 0.2)"), "dynamics");
  check_misfit(with("model laguerre(1, 0.8)\nnoise white(0.001)"), "noise level");
  check_misfit(with("model laguerre(1, 0.8)\nprior normal(0.1, 1e-4)"), "prior");
  check_misfit(with("model laguerre(1, 0.8)\nprior normal(0.3, 0)"), "prior");
  const SimulatedLog coloured = simulate_log(Scenario::ar, 12);
  check_misfit(verified(coloured.specification(2) + "noise white()", {coloured.record}),
               "noise colour");
}

TEST_CASE("a bent output is learned unless it is declared linear") {
  SimulatedLog log = with_plant(simulate_log(Scenario::white, 13), lag(0.7, 0), 0.03);
  Record bent = log.record;
  bent.outputs += 0.2 * log.clean.cwiseAbs2();
  check_misfit(verified(log.specification(2) + "model linear", {bent}), "linearity");
  const auto sides = verified(log.specification(2), {bent}).properties[0].margins;
  REQUIRE(sides.size() == 2);
  const auto [up, down] = std::minmax({sides[0].quantiles[1], sides[1].quantiles[1]});
  CHECK(std::abs(up - 0.8) < 0.03);
  CHECK(std::abs(down - 1.2) < 0.03);
}

TEST_CASE(
    "a curve at the input is a misfit, even when it shows in only a short part of a long record") {
  for (const Index rows : {600, 600'000}) {
    std::srand(1);
    Rows moves = Rows::Random(1, rows / 5).replicate(5, 1).reshaped(rows, 1);
    moves.topRows(rows - 600) *= 0.01;
    SimulatedLog log{.record = {moves.array() + 5}};
    log = with_plant(log, lag(0.7, 0).head(60), 0.002);
    log.record.outputs += test::convolve(log.impulse, moves.cwiseAbs2());
    const Verification result =
        verified(log.specification(2) + "model laguerre(1, 0.7)\nnoise white()", {log.record});
    check_misfit(result, "linearity");
  }
}

TEST_CASE("a sharp resonance is not left to the noise, and hum is not taken for one") {
  for (const std::uint64_t seed : {159, 216}) {
    check_worst_case(simulate_log(Scenario::resonance, seed), 0.08);
  }
  SimulatedLog log = with_plant(simulate_log(Scenario::white, 17), lag(0.8, 0), 0.1);
  for (Index t = 0; t < log.record.rows(); ++t)
    log.record.outputs(t, 0) += 0.3 * std::sin(1.9 * double(t));
  CHECK(std::abs(verified(log.specification(1), {log.record}).properties[0].margin.value()[1]) <
        0.1);
}

TEST_CASE("hum that is many times the noise is a tone, at whatever pitch") {
  for (const double angle : {0.5, 0.87, 1.6, 2.4}) {
    SimulatedLog log = with_plant(simulate_log(Scenario::white, 17), lag(0.9, 3), 0.02);
    for (Index t = 0; t < log.record.rows(); ++t)
      log.record.outputs(t, 0) += 0.3 * std::sin(angle * static_cast<double>(t));
    check_worst_case(log, 0.05);
  }
}

TEST_CASE("what a sine wave cannot show keeps its prior weight, and the answer says so") {
  SimulatedLog sine = simulate_log(Scenario::white, 18);
  for (Index t = 0; t < sine.record.rows(); ++t)
    sine.record.inputs(t, 0) = 5 + std::sin(0.06 * double(t));
  sine = with_plant(sine, lag(0.8, 0), 0.01);
  sine.record = {sine.record.inputs.bottomRows(300), sine.record.outputs.bottomRows(300)};
  const Verification plain = verified(sine.specification(1.25), {sine.record});
  CHECK(plain.properties[0].reason == runtime::Cause::more_data);
  CHECK(plain.summary.outputs[0].paths[0].fastest_shown > 10);
  const auto spec = compiler::parse_specification(sine.specification(1.25));
  CHECK(wording::next_move(spec, spec.properties[0], plain.summary).contains("'u1': switch it"));
}

TEST_CASE("wild readings are set aside by row, the first and the last too") {
  SimulatedLog log = with_plant(simulate_log(Scenario::white, 19), lag(0.8, 0), 0.05);
  log.record.outputs(300, 0) = log.record.outputs(301, 0) = -9999;
  log.record.outputs(5, 0) += 4;
  log.record.outputs(499, 0) += 0.9;
  std::vector<Index> rows;
  const Verification result = check_worst_case(log, 0.03);
  for (const auto& [record, first, last] : result.summary.outputs[0].set_aside) {
    rows.insert(rows.end(), {first, last});
  }
  CHECK(rows == std::vector<Index>{5, 5, 300, 301, 499, 499});
}

TEST_CASE("an echo and faint resonances are in the margin, and are named") {
  const auto ringing = [](double period) -> Vector {
    return Vector::NullaryExpr(400, [&](Index t) {
      return 0.012 * std::pow(0.97, t) * std::sin(2 * std::numbers::pi * double(t) / period);
    });
  };
  const Vector impulse = 0.7 * lag(0.8, 0) + 0.3 * lag(0.6, 90) + ringing(23) + ringing(7);
  const SimulatedLog log = with_plant(simulate_log(Scenario::white, 21, 1500), impulse, 0.01);
  std::vector<double> periods;
  double latest = 0;
  const Verification result = check_worst_case(log, 0.03);
  for (const auto& [branch, share] : result.summary.outputs[0].paths[0].modes) {
    if (branch.period < runtime::learned::never) periods.push_back(std::round(branch.period));
    latest = std::max(latest, branch.delay - 1);
  }
  std::ranges::sort(periods);
  CHECK(periods == std::vector<double>{7, 23});
  CHECK(std::abs(latest - 90) < 1);
}

TEST_CASE("an input whose effect turns round within its range is a misfit") {
  SimulatedLog log = with_plant(simulate_log(Scenario::white, 13), lag(0.7, 0), 0.03);
  // A motor's duty without its direction: nothing at rest, backwards at one level, else forwards.
  std::mt19937 random(2);
  Rows effect = log.record.inputs;
  for (Index t = 0, level = 0; t < effect.rows(); ++t) {
    if (t % 10 == 0) level = static_cast<Index>(random() % 3);
    log.record.inputs(t, 0) = std::array{4.0, 4.8, 6.0}[level];
    effect(t, 0) = std::array{0.0, -0.6, 1.0}[level];
  }
  log.record.outputs += test::convolve(log.impulse, effect) - log.clean;
  const Verification result = verified(log.specification(10), {log.record});
  check_misfit(result, "linearity");
  CHECK(std::ranges::find(result.checks, "linearity", &Check::name)->detail.contains("opposite"));
}

TEST_CASE("a long record of two like lags gives one path and plain noise") {
  const Vector impulse = test::convolve(lag(0.95, 0), lag(0.945, 0));
  const SimulatedLog log = with_plant(simulate_log(Scenario::white, 4, 50'000), impulse, 0.003);
  const Verification result = check_worst_case(log, 0.003);
  const auto& modes = result.summary.outputs[0].paths[0].modes;
  REQUIRE(modes.size() == 1);
  const double both = -1 / std::log(0.95) - 1 / std::log(0.945);
  CHECK(modes[0].branch.time_constant + modes[0].branch.second_lag ==
        doctest::Approx(both).epsilon(0.02));
  CHECK(result.summary.outputs[0].noise_level == doctest::Approx(0.003).epsilon(0.05));
}

TEST_CASE("a plant whose pole repeats six times is no misfit") {
  const Vector stage = lag(0.6, -1);
  Vector impulse = Vector::Zero(stage.size());
  Vector series = lag(0.6, 0);
  for (const double weight : {0.4, -0.9, 1.1, 1.6, -0.5, -0.7}) {
    impulse += weight * series;
    series = test::convolve(stage, series);
  }
  check_worst_case(with_plant(simulate_log(Scenario::white, 3), impulse, 0.01), 0.03);
}

TEST_CASE("a level that integrates has a bound for a while, and none for ever") {
  const Vector tank = Vector::NullaryExpr(500, [](Index t) { return t > 0 ? 0.05 : 0; });
  const SimulatedLog log = with_plant(simulate_log(Scenario::white, 22), tank, 0.03);
  CHECK(!check_worst_case(log, 0.05).summary.outputs[0].paths[0].gain);
  const Verification endless =
      verified("input u1 in [4, 6] rest 5\noutput y\nproperty p = G y <= 1e6", {log.record});
  CHECK(endless.properties[0].verdict != Verdict::holds);
  CHECK(std::isinf(endless.properties[0].margin.value()[0]));
}

TEST_CASE("a verdict covers each run, in whatever order the runs and the signals come") {
  Matrix impulse(400, 2);
  impulse << 0.6 * lag(0.8, 0), 0.4 * lag(0.5, 3);
  std::vector<Record> runs;
  for (const double gain : {1.0, 1.2, 0.95}) {
    const SimulatedLog log = simulate_log(Scenario::two_inputs, runs.size(), 300);
    runs.push_back(with_plant(log, gain * impulse, 0.02).record);
  }
  const std::string rest = " in [4, 6] rest 5\n";
  const std::string property = "output y\nproperty p = G y - rest(y) <= 1.15";
  const auto answer = verified("input a" + rest + "input b" + rest + property, runs).properties[0];
  CHECK(answer.verdict == Verdict::violated);
  CHECK(std::abs(answer.margin.value()[1] + 0.05) < 0.02);
  std::ranges::reverse(runs);
  for (Record& run : runs) run.inputs.rowwise().reverseInPlace();
  const auto other = verified("input b" + rest + "input a" + rest + property, runs).properties[0];
  CHECK(other.mass.inside == answer.mass.inside);
  CHECK(other.margin.value()[0] == doctest::Approx(answer.margin.value()[0]).epsilon(1e-9));
}

TEST_CASE("a plant that changes its dynamics between runs is a misfit") {
  const SimulatedLog quick = with_plant(simulate_log(Scenario::white, 14), lag(0.3, 0), 0.02);
  const SimulatedLog slow = with_plant(simulate_log(Scenario::white, 15), lag(0.8, 0), 0.02);
  check_misfit(verified(quick.specification(2), {quick.record, slow.record}), "agreement");
}

TEST_CASE("a declared model that misses an echo is outdone by a learned one") {
  const SimulatedLog base = simulate_log(Scenario::white, 23, 1000);
  const std::string spec = base.specification(1.05) + "model laguerre(1, 0.8, offset = true)";
  const Verification right = verified(spec, {with_plant(base, lag(0.8, 0), 0.1).record});
  CHECK(!right.posterior.rival);
  CHECK(right.properties[0].verdict == Verdict::holds);
  const Vector echoing = lag(0.8, 0) + 0.12 * lag(0.3, 120);
  const Verification wrong = verified(spec, {with_plant(base, echoing, 0.1).record});
  CHECK(wrong.properties[0].reason == runtime::Cause::model_error);
}

TEST_CASE("an untested range and a short horizon are warned of") {
  const SimulatedLog log = with_plant(simulate_log(Scenario::white, 16), lag(0.9, 0), 0.05);
  const Verification result = verified(
      "input u in [3, 7] rest 5\noutput y\nproperty p = G[0,5] y - rest(y) <= 9", {log.record});
  CHECK(status_of(result, "input range") == Check::Status::warning);
  CHECK(status_of(result, "horizon") == Check::Status::warning);
  CHECK(result.properties[0].verdict == Verdict::holds);
}
