// What `identify` hands over: a plant's modes, its state space, its validation and its file.
#include "ltlpc/runtime/description.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <Eigen/LU>
#include <cmath>
#include <complex>
#include <numbers>
#include <random>
#include <sstream>

#include "ltlpc/runtime/diagnostics.hpp"
#include "ltlpc/runtime/files.hpp"
#include "ltlpc/runtime/saved_plant.hpp"
#include "ltlpc/runtime/verify.hpp"
#include "support/plants.hpp"
#include "support/text.hpp"
#include "support/workspace.hpp"

namespace ltlpc::runtime {
namespace {

using compiler::parse_specification;
using doctest::Approx;
using testing::contains;
using testing::message_of;

const std::string signals = "input u in [-1, 1] output y ";
const std::string bounded = " property p = G[0,300] y <= 7.1";

/// The step response of 2·exp(-L·s) / (tau·s + 1), with the time in samples.
double lag_step(Index t, double tau, Index dead_time) {
  return t <= dead_time ? 0 : -2 * std::expm1(static_cast<double>(dead_time - t) / tau);
}

/// That plant about a level of 5, under random holds and white noise of 0.05.
Record lag_log(double tau, Index dead_time, std::uint64_t seed, Index rows = 500) {
  std::mt19937_64 random(seed);
  const auto uniform = [&] { return static_cast<double>(random() >> 11) / 0x1p52 - 1; };
  Record record{Rows(rows, 1)};
  for (Index t = 0; t < rows; ++t) {
    record.inputs(t, 0) = t == 0 || uniform() > 1 - 3 / tau ? uniform() : record.inputs(t - 1, 0);
  }
  record.outputs = test::convolve(
      Vector::NullaryExpr(
          rows,
          [&](Index t) { return lag_step(t, tau, dead_time) - lag_step(t - 1, tau, dead_time); }),
      record.inputs);
  for (double& y : record.outputs.col(0)) y += 5 + 0.05 * (uniform() + uniform() + uniform());
  record.period = 2;
  return record;
}

const Identified& learned_lag() {
  static const Identified plant = identify(parse_specification(signals), {lag_log(8, 3, 1, 2000)});
  return plant;
}

Vector steps_of(const StateSpace& plant, Index length) {
  Vector steps(length);
  Vector state = Vector::Zero(plant.A.rows());
  for (double& y : steps) {
    y = plant.C.row(0).dot(state) + plant.D(0, 0);
    state = plant.A * state + plant.B.col(0);
  }
  return steps;
}

std::string saved(const std::string& text, const Identified& plant) {
  std::ostringstream out;
  save_plant(out, parse_specification(text), plant);
  return out.str();
}

std::string refusal(const std::string& text, std::string_view bytes) {
  return message_of([&] { std::ignore = open_plant(parse_specification(text), bytes, "plant"); });
}

/// Few plants, which keeps a file small.
Identified thinned(Identified plant) {
  plant.blocks[0] = plant.blocks[0].thinned(16);
  return plant;
}

TEST_CASE("a mode's intervals are narrow, and lie around the true lag and dead time") {
  const Identified& plant = learned_lag();
  const ModeSpread lag = mode_spread(plant, 0, plant.summary.outputs[0].paths[0].modes.at(0));
  CHECK(lag.chance > 0.95);
  CHECK(lag.time_constant[0] < 8.05);
  CHECK(lag.time_constant[2] > 7.95);
  CHECK(lag.time_constant[2] - lag.time_constant[0] < 0.5);
  CHECK(lag.dead_time[1] == Approx(3).epsilon(0.1));
}

TEST_CASE("the state space is of low order, within the band, and near the true plant") {
  const auto spec = parse_specification(signals);
  const StateSpace plant = state_space(spec, learned_lag());
  CHECK(plant.A.rows() <= 6);
  CHECK(plant.offset[0] == Approx(5).epsilon(0.005));
  const Vector steps = steps_of(plant, 80);
  const Rows band = step_response(learned_lag(), 0, 0, 80);
  for (Index t = 0; t < steps.size(); ++t) {
    const double room = t < 5 ? 0.011 : 3e-4;
    CHECK(steps[t] >= band(t, 0) - room);
    CHECK(steps[t] <= band(t, 2) + room);
    CHECK(std::abs(steps[t] - lag_step(t, 8, 3)) < 0.04);
  }
}

TEST_CASE("a long dead time takes fewer states than samples") {
  const auto spec = parse_specification(
      fmt::format("{} model state_space({}, 1, delay = 400, offset = 5) noise white()", signals,
                  std::exp(-1e-3)));
  const StateSpace plant = state_space(spec, identify(spec, {lag_log(1000, 400, 2, 6000)}));
  CHECK(plant.A.rows() <= 151);
  const Vector steps = steps_of(plant, 5000);
  for (Index t = 0; t < steps.size(); t += 50) {
    CHECK(std::abs(steps[t] - lag_step(t, 1000, 400)) < 0.03);
  }
}

TEST_CASE("validation gives the fit that the noise leaves, and tells a level apart") {
  const auto spec = parse_specification(signals);
  Record other = lag_log(8, 3, 3);
  const Eigen::ArrayXd y = other.outputs.col(0);
  const double deviation = std::sqrt((y - y.mean()).square().mean());
  CHECK(validation(spec, learned_lag(), other).fits[0] ==
        Approx(1 - 0.05 / deviation).epsilon(0.01));
  other.outputs.array() += 0.3;
  const Validation shifted = validation(spec, learned_lag(), other);
  CHECK(shifted.biases[0] == Approx(0.3).epsilon(0.03));
  CHECK(shifted.fits[0] == Approx(1 - std::hypot(0.05, 0.3) / deviation).epsilon(0.02));
  other.period = 1;
  CHECK_THROWS_AS(std::ignore = validation(spec, learned_lag(), other), RecordError);
  CHECK_THROWS_AS(std::ignore = validation(spec, learned_lag(), lag_log(8, 3, 1, 2000)),
                  RecordError);
}

TEST_CASE("the frequency response is the true lag's, with its dead time's phase") {
  const Vector frequencies = Vector::LinSpaced(100, 0.001, 0.1);
  const auto [gain, phase] =
      frequency_response(parse_specification(signals), learned_lag(), 0, 0, frequencies);
  const double pole = std::exp(-1.0 / 8);
  for (Index k = 0; k < frequencies.size(); ++k) {
    const double angle = 2 * std::numbers::pi * frequencies[k];
    const std::complex<double> lag = 2 * (1 - pole) / (1.0 - std::polar(pole, -angle));
    CHECK(gain(k, 1) / std::abs(lag) == Approx(1).epsilon(0.02));
    CHECK(std::abs(phase(k, 1) - (std::arg(lag) - 4 * angle) * 180 / std::numbers::pi) < 3);
    CHECK(gain(k, 0) < gain(k, 2));
  }
}

TEST_CASE("residuals that hold an earlier input show it at that lag") {
  Identified plant = learned_lag();
  plant.noise[0].ar.resize(0);
  const Rows& inputs = plant.records->front().inputs;
  Rows residuals = Rows::Constant(inputs.rows(), 1, NAN);
  residuals.bottomRows(inputs.rows() - 5) = 7 - 3 * inputs.topRows(inputs.rows() - 5).array();
  const Correlation found = residual_correlations(plant, {&residuals, 1}, 0, 9).inputs[0];
  CHECK(found.values[5] == Approx(-1).epsilon(0.005));
  // The input keeps its value with a chance of 13/16.
  CHECK(found.values[4] == Approx(-13.0 / 16).epsilon(0.03));
  CHECK(found.bounds[0] == Approx(2.576 / std::sqrt(1995)));
}

TEST_CASE("correlations are the plain means over pairs within a segment") {
  Identified plant = learned_lag();
  plant.noise[0].ar = Vector{{0.5, -0.25}};
  Record record = lag_log(8, 3, 9, 3000);
  record.breaks = {1500};
  record.outputs(700, 0) = NAN;
  plant.records = std::make_shared<std::vector<Record>>(1, record);
  const auto centred = [](const Vector& x) -> Vector {
    return x.array() - x.array().isNaN().select(0, x).sum() / 2999;
  };
  const Vector own = centred(record.outputs.col(0));
  Vector filled = own;
  Vector white = own;
  for (Index t = 0; t < 3000; ++t) {
    const auto earlier = [&](Index lag) { return t >= lag ? filled[t - lag] : 0; };
    const double predicted = 0.5 * earlier(1) - 0.25 * earlier(2);
    white[t] -= predicted;
    if (std::isnan(own[t])) filled[t] = predicted;
  }
  const auto check = [](const Vector& x, Index gap, const Correlation& found) {
    for (Index lag = 0; lag < 6; ++lag) {
      double sum = 0;
      double pairs = 0;
      for (Index t = lag; t < 3000; ++t) {
        if (std::isnan(x[t] * x[t - lag]) || (t >= gap && t - lag < gap)) continue;
        sum += x[t] * x[t - lag];
        ++pairs;
      }
      const double variance = x.array().isNaN().select(0, x).squaredNorm() / 2999;
      CHECK(found.values[lag] == Approx(sum / pairs / variance).epsilon(1e-10));
      CHECK(found.bounds[lag] == Approx(2.576 / std::sqrt(pairs)).epsilon(1e-10));
    }
  };
  check(own, 1500, residual_correlations(plant, {&record.outputs, 1}, 0, 6).own);
  record.breaks.clear();
  plant.records = std::make_shared<std::vector<Record>>(1, record);
  check(centred(white), 0, residual_correlations(plant, {&record.outputs, 1}, 0, 6).whitened);
}

TEST_CASE("a limited quantity is measured as its formula says") {
  const auto spec = parse_specification(signals + "property p = G[0,9] y - 2 * prev(y) + u <= 1");
  const Record& record = learned_lag().records->front();
  const auto found = measured_quantities(spec, spec.properties[0], learned_lag(), {}, 9);
  REQUIRE(found.size() == 1);
  const double wanted = record.outputs(8, 0) - 2 * record.outputs(7, 0) + record.inputs(8, 0);
  CHECK(found[0].values[8] == Approx(found[0].quantity.limits[0].upper ? wanted : -wanted));
}

TEST_CASE("a saved plant gives the numbers that its records do") {
  Record record = lag_log(8, 3, 4, 300);
  record.outputs(40, 0) = NAN;
  record.name = "l\xF6g.csv";
  // The first of these has a learned rival.
  for (const char* model : {"model laguerre(2, 0.5) noise coloured()", "model fir(40)"}) {
    const std::string text = signals + model;
    const auto spec = parse_specification(text + bounded);
    const Identified plant = identify(spec, {record});
    const OpenedPlant opened = open_plant(spec, saved(text, plant), "plant");
    CHECK_FALSE(opened.identified_again);
    CHECK(saved(text, opened.plant) == saved(text, plant));
    CHECK((opened.plant.rival == nullptr) == (plant.rival == nullptr));
    CHECK(opened.plant.parameters().factor == plant.parameters().factor);
  }
  const auto spec = parse_specification(signals + bounded);
  const Assessment direct = decide(spec, learned_lag()).properties[0];
  const Assessment again =
      decide(spec, open_plant(spec, saved(signals, learned_lag()), "plant").plant).properties[0];
  CHECK(again.mass.outside == direct.mass.outside);
  CHECK(again.margin.value() == direct.margin.value());
}

TEST_CASE("plants that were saved in version 1 of the format open") {
  for (const auto& [name, model] :
       {std::pair{"learned.json", ""}, {"declared.json", " model fir(2) noise white(0.01)"}}) {
    const auto spec = parse_specification(signals + "property p = G[0,9] y <= 9" + model);
    const OpenedPlant opened =
        open_plant(spec, read_file(testing::source_path("tests/fuzz/plant") / name, 1 << 20), name);
    CHECK(!opened.identified_again);
    // Its record is of two taps, which least squares gives.
    const Record& record = opened.plant.records->front();
    const Index rows = record.rows() - 2;
    Eigen::MatrixX2d before(rows, 2);
    before << record.inputs.middleRows(1, rows), record.inputs.topRows(rows);
    const Eigen::Vector2d taps = before.transpose().lazyProduct(before).inverse() *
                                 before.transpose().lazyProduct(record.outputs.col(0).tail(rows));
    const double margin = decide(spec, opened.plant).properties[0].margin.value()[1];
    CHECK(std::abs(margin - (9 - taps.lpNorm<1>())) < 0.05);
  }
}

TEST_CASE("other declarations identify again, and other signals are an error") {
  const std::string few = signals + "model fir(30)";
  const std::string bytes = saved(few, identify(parse_specification(few), {lag_log(4, 0, 5)}));
  for (const char* other :
       {"model fir(31)", "model fir(30, delay = 1)", "model fir(30) noise white()"}) {
    const auto spec = parse_specification(signals + other);
    const OpenedPlant opened = open_plant(spec, bytes, "plant");
    CHECK(opened.identified_again);
    CHECK(opened.plant.parameters().mean == identify(spec, {lag_log(4, 0, 5)}).parameters().mean);
  }
  CHECK(contains(refusal("input v in [-1, 1] output y", bytes), "inputs are `u`, but"));
  CHECK(contains(refusal(signals + "output z", bytes), "outputs are `y`, but"));
  CHECK(contains(refusal(few + " records(period = 1)", bytes), "has `period = 2 s`, but"));
  CHECK(contains(refusal(few + " records(resample = 4)", bytes), "has no `resample`, but"));
}

TEST_CASE(
    "a file that is cut short, changed, foreign or later is refused, and a reformatted one not") {
  const std::string bytes = saved(signals, thinned(learned_lag()));
  for (std::size_t length = 30; length + 2 < bytes.size(); length += bytes.size() / 12) {
    CHECK(contains(refusal(signals, bytes.substr(0, length)), "cut short"));
  }
  const auto with = [&](std::string_view part, std::string_view other) {
    return std::string(bytes).replace(bytes.find(part), part.size(), other);
  };
  CHECK(contains(refusal(signals, with("\"weight\":0.0625", "\"weight\":0.0626")), "changed"));
  CHECK(contains(refusal(signals, with("\"version\":1", "\"version\":2")), "later"));
  CHECK(contains(refusal(signals, with("\"noise\"", "\"noisy\"")), "damaged"));
  for (const char* foreign : {"", "u,y\n1,2\n", "[1]", R"({"format": 3})"}) {
    CHECK(contains(refusal(signals, foreign), "no saved plant"));
  }
  CHECK(refusal(signals, "\xEF\xBB\xBF" + with(",\"plant\":", ",\r\n  \"plant\": ")).empty());

  Identified wrong = thinned(learned_lag());
  wrong.blocks[0].components[3].parameters.mean.resize(1);
  wrong.blocks[0].components[3].parameters.mean[0] = 0;
  CHECK(contains(refusal(signals, saved(signals, wrong)), "does not fit"));
}

TEST_CASE("the command saves a plant, answers from it, and keeps a record from being replaced") {
  const testing::Workspace here;
  const std::string heater = " examples/heater.ltl ";
  CHECK(here.run("ltlpc identify" + heater + "examples/heater.csv --save p.json").exit == 0);
  CHECK(here.run("ltlpc verify" + heater + "--identified p.json").out ==
        here.run("ltlpc verify" + heater + "examples/heater.csv").out);
  CHECK(contains(here.run("ltlpc verify" + heater + "p.json").err, "--identified"));
  CHECK(here.run("ltlpc verify" + heater + "examples/heater.csv --identified p.json").exit == 2);
  CHECK(contains(here.run("cp examples/heater.csv log.csv; ltlpc identify" + heater +
                          "examples/heater.csv --save log.csv")
                     .err,
                 "looks like a record"));
}

}  // namespace
}  // namespace ltlpc::runtime
