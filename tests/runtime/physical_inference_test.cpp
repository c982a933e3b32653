#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <boost/random/normal_distribution.hpp>
#include <cmath>
#include <random>
#include <sstream>

#include "identify/physical/surrogate.hpp"
#include "ltlpc/compiler/check.hpp"
#include "ltlpc/runtime/saved_plant.hpp"
#include "ltlpc/runtime/verify.hpp"
#include "support/text.hpp"
#include "support/workspace.hpp"

namespace ltlpc::runtime {
namespace {

using compiler::parse_specification;
using doctest::Approx;
using testing::contains;

const std::string signals = "input u in [-1, 1] output y ";
const std::string ranges = "parameter K in [0.5, 2] parameter tau in [3, 20] ";
const std::string delayed_lag =
    "parameter L in [0, 4] model y = K * exp(-L * s) / (tau * s + 1) * u ";
const VerifyOptions rough{.error = 0.01};

/// The response from rest of K·exp(-L·s) / (tau·s + 1), from the input's changes.
Vector lag_response(const Rows& inputs, double K, double tau, double L) {
  const auto whole = static_cast<Index>(L);
  const double kept = std::exp(-1 / tau);
  const double early = std::exp((L - static_cast<double>(whole) - 1) / tau);
  Vector outputs = Vector::Zero(inputs.rows());
  double gap = 0;
  for (Index t = 0; t + whole + 1 < inputs.rows(); ++t) {
    gap = kept * gap + early * (inputs(t, 0) - (t > 0 ? inputs(t - 1, 0) : 0));
    outputs[t + whole + 1] = K * (inputs(t, 0) - gap);
  }
  return outputs;
}

/// Random holds, and only noise for the output.
Record noise_log(Index rows, double deviation, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  Record record{Rows(rows, 1), Rows(rows, 1)};
  record.period = 1;
  for (Index t = 0; t < rows; ++t) {
    const double level = static_cast<double>(random() % 5) / 2 - 1;
    record.inputs(t, 0) = t == 0 || random() % 6 == 0 ? level : record.inputs(t - 1, 0);
    record.outputs(t, 0) = deviation * boost::random::normal_distribution<>()(random);
  }
  return record;
}

Record lag_log(Index rows, double deviation, std::uint64_t seed, double L = 1.6) {
  Record record = noise_log(rows, deviation, seed);
  record.outputs += lag_response(record.inputs, 1.3, 8, L);
  return record;
}

/// A resonance with poles 0.97·exp(±0.9i).
Record ringing_log() {
  Record record = noise_log(300, 0.1, 5);
  std::array<double, 2> past{};
  for (Index t = 2; t < record.rows(); ++t) {
    past = {1.94 * std::cos(0.9) * past[0] - 0.97 * 0.97 * past[1] + record.inputs(t - 2, 0),
            past[0]};
    record.outputs(t, 0) += past[0];
  }
  return record;
}

Verification verified(const std::string& text, const Record& record,
                      const VerifyOptions& options = rough) {
  return verify(parse_specification(signals + text), {&record, 1}, options);
}

/// The midpoint rule over K, tau and L; with no cell for L, it is 0.
struct Quadrature {
  Eigen::Array3d mean = Eigen::Array3d::Zero();
  Eigen::Array3d deviation = Eigen::Array3d::Zero();
  /// That the step response at t = 20 is at most 1.17.
  double chance = 0;

  /// likelihood(sum, squares) is of the residuals.
  Quadrature(const Record& record, int delays, const auto& likelihood) {
    constexpr int lags = 80;
    constexpr int gains = 400;
    const auto y = record.outputs.col(0);
    double total = 0;
    for (int cell = 0; cell < lags * std::max(delays, 1); ++cell) {
      const int place = cell / lags;
      const double tau = 3 + 17 * (cell % lags + 0.5) / lags;
      const double L = delays == 0 ? 0 : 4 * (place + 0.5) / delays;
      const Vector x = lag_response(record.inputs, 1, tau, L);
      const std::array sums{y.sum(), x.sum(), y.squaredNorm(), x.dot(y), x.squaredNorm()};
      const double step = 1 - std::exp((L - 20) / tau);
      for (int k = 0; k < gains; ++k) {
        const double K = 0.5 + 1.5 * (k + 0.5) / gains;
        const double weight =
            likelihood(sums[0] - K * sums[1], sums[2] - 2 * K * sums[3] + K * K * sums[4]);
        total += weight;
        mean += weight * Eigen::Array3d(K, tau, L);
        deviation += weight * Eigen::Array3d(K, tau, L).square();
        if (K * step <= 1.17) chance += weight;
      }
    }
    mean /= total;
    deviation = (deviation / total - mean.square()).sqrt();
    chance /= total;
  }

  void compare(const Verification& answer) const {
    const solver::Gaussian found = answer.posterior.parameters();
    for (Index k = 0; k < found.mean.size(); ++k) {
      CHECK(std::abs(found.mean[k] - mean[k]) < 0.05 * deviation[k]);
      CHECK(std::abs(found.factor.row(k).norm() / deviation[k] - 1) < 0.05);
    }
    const solver::Mass& mass = answer.properties[0].mass;
    CHECK(mass.error <= 0.01);
    CHECK(std::abs(mass.inside - chance) < 4 * mass.error + 0.003);
  }
};

const std::string from_rest = "records(start = rest) property p = G[0,20] y - rest(y) <= 1.17 ";

TEST_CASE("the posterior of two parameters agrees with quadrature") {
  for (const std::uint64_t seed : {1, 2, 3}) {
    CAPTURE(seed);
    const double noise = 0.1 * static_cast<double>(seed);
    const Record record = lag_log(60, noise, seed, 0);
    Quadrature(record, 0,
               [&](double, double squares) { return std::exp(-squares / (2 * noise * noise)); })
        .compare(verified(fmt::format("{}{} model y = K / (tau * s + 1) * u + 0 noise white({})",
                                      ranges, from_rest, noise * noise),
                          record));
  }
}

TEST_CASE("so does that of three, with a dead time and an unknown level and noise") {
  for (const std::uint64_t seed : {4, 5}) {
    CAPTURE(seed);
    const Record record = lag_log(80, 0.15, seed);
    // A flat prior on the level, and Jeffreys' on the noise, leave Student's form.
    Quadrature(record, 60, [](double sum, double squares) {
      return std::pow(squares - sum * sum / 80, -79 / 2.0);
    }).compare(verified(ranges + delayed_lag + from_rest + "noise white()", record));
  }
}

TEST_CASE("the density under several colours has its closed form, with cubics and without") {
  const auto spec =
      parse_specification(signals + ranges + delayed_lag + "+ 0 records(start = rest, period = 1)");
  // The second dead time lies where the response bends.
  for (const double L : {1.5, 2.0}) {
    Record record = noise_log(1203, 0.1, 12);
    for (Index t = 1; t < record.rows(); ++t)
      record.outputs(t, 0) += 0.7 * record.outputs(t - 1, 0);
    record.outputs += lag_response(record.inputs, 1.3, 8, L);
    const Dataset data = make_dataset(spec, {&record, 1}, 0);
    const physical::Density density{
        &data, {{Colour{Vector{{0.7}}}, Colour{Vector{{0.67}}}, Colour{Vector{{0.73}}}}}};
    const auto exact = [&](const Vector& z) {
      const Vector values = physical::values_at(spec, physical::places_of(z));
      const Vector e =
          record.outputs.col(0) - lag_response(record.inputs, values[0], values[1], values[2]);
      double sum = 0;
      for (const double a : {0.7, 0.67, 0.73}) {
        const double squares =
            (1 - a * a) * e[0] * e[0] + (e.tail(1202) - a * e.head(1202)).squaredNorm();
        sum += std::sqrt(1 - a * a) * std::pow(squares / 12.03, -1203 / 2.0);
      }
      return std::log(sum) - z.squaredNorm() / 2;
    };
    const physical::Mode mode = physical::find_modes(density.likeliest(), {}, true, {})[0];
    const physical::Surrogate cubics(density, mode, 4096, {});
    CHECK(cubics.is_whole());
    const double constant = density(mode.z).log_density - exact(mode.z);
    for (int k = 0; k < 20; ++k) {
      const Vector z =
          mode.z + 1.5 * mode.factor * Vector{{std::sin(k), std::cos(2 * k), std::sin(3 * k + 1)}};
      CHECK(std::abs(density(z).log_density - constant - exact(z)) < 1e-5);
      CHECK(std::abs(cubics(z).log_density - constant - exact(z)) < 0.05);
    }
  }
}

TEST_CASE("with no record, the confidence is the share of the ranges") {
  const auto spec = parse_specification(
      signals + "parameter a in [0, 1] parameter b in [0, 1] records(period = 1) " +
      "model y = a * b / (3 * s + 1) * u property p = G y <= 0.3");
  const solver::Mass mass = verify(spec, {}).properties[0].mass;
  CHECK(mass.error <= 2e-3);
  CHECK(std::abs(mass.inside - 0.3 * (1 - std::log(0.3))) < 4 * mass.error);
}

TEST_CASE("with nothing unknown, the answer is exact and has its safe input") {
  const auto spec =
      parse_specification(signals + "model y = 2 / (z - 0.5) * u property p = G y <= 3");
  const Assessment answer = verify(spec, {}).properties[0];
  CHECK(answer.verdict == Verdict::violated);
  CHECK(answer.mass.outside == 1);
  CHECK(answer.margin.value()[1] == Approx(-1));
  CHECK(answer.input_scale.value() == Approx(0.75));
}

TEST_CASE("a ridge stays wide, and a parameter that does nothing is named") {
  const Verification answer = verified(
      "parameter a in [1, 4] parameter b in [0.1, 2] parameter idle in [0, 1] noise white() "
      "model y = a * b / (8 * s + 1) * u",
      lag_log(200, 0.01, 6, 0));
  // On a·b = 1.3, the density of a is 1 / a.
  const std::vector<ParameterSummary>& found = answer.summary.parameters;
  CHECK(found[0].quantiles[0] == Approx(std::pow(4, 0.05)).epsilon(0.02));
  CHECK(found[0].quantiles[1] == Approx(2).epsilon(0.04));
  CHECK(found[0].quantiles[2] == Approx(std::pow(4, 0.95)).epsilon(0.02));
  CHECK(found[1].informed);
  CHECK_FALSE(found[2].informed);
}

TEST_CASE("a resonance and a long dead time are found among their local optima") {
  const auto ringing = verified(
      "parameter r in [0.5, 0.999] parameter w in [0.05, 3] parameter b in [-5, 5] "
      "model y = b / (z^2 - 2 * r * cos(w) * z + r^2) * u",
      ringing_log());
  CHECK(ringing.summary.parameters[1].quantiles[1] == Approx(0.9).epsilon(0.002));
  const auto late =
      verified(ranges + "parameter L in [0, 90] model y = K * exp(-L * s) / (tau * s + 1) * u",
               lag_log(400, 0.05, 7, 71.3));
  CHECK(std::abs(late.summary.parameters[2].quantiles[1] - 71.3) < 0.3);
}

TEST_CASE("a plant is found in ranges that are far too wide") {
  const auto found = verified(
      "parameter K in [-1000, 1000] parameter tau in [0, 1e5] parameter L in [0, 100] "
      "model y = K * exp(-L * s) / (tau * s + 1) * u",
      lag_log(400, 0.1, 10));
  CHECK(found.summary.parameters[1].quantiles[1] == Approx(8).epsilon(0.1));
}

TEST_CASE("a record of a plant with no input teaches it, and its start refutes nothing") {
  const auto spec = parse_specification(
      "output y parameter a in [0.5, 1] model state_space([a], C = [1]) initial box([-1], [1]) "
      "property p = G[40,60] abs(y) <= 0.2");
  Record record{Rows(100, 0), noise_log(100, 0.01, 11).outputs};
  for (Index t = 0; t < record.rows(); ++t) record.outputs(t, 0) += std::pow(0.95, t);
  const Assessment answer = verify(spec, {&record, 1}, rough).properties[0];
  CHECK(answer.verdict == Verdict::holds);
  CHECK(std::abs(answer.margin.value()[1] - (0.2 - std::pow(0.95, 40))) < 0.005);
}

TEST_CASE("an unstable plant is found from a log under control, with no bias") {
  // y = 0.1 / (z - 1.05)·u, whose controller reads the noise too.
  Record record = noise_log(2000, 0.2, 9);
  double state = 0.3;
  for (Index t = 0; t < record.rows(); ++t) {
    record.inputs(t, 0) = 0.3 * record.inputs(t, 0) - 2 * (record.outputs(t, 0) += state);
    state = 1.05 * state + 0.1 * record.inputs(t, 0);
  }
  const solver::Gaussian found =
      verified(
          "parameter b in [0.01, 1] parameter p in [0.5, 1.5] model y = b / (z - p) * u + 0 "
          "noise white() records(loop = closed)",
          record)
          .posterior.parameters();
  const Vector deviations = found.factor.rowwise().norm();
  CHECK(deviations.maxCoeff() < 0.01);
  CHECK((found.mean - Eigen::Vector2d(0.1, 1.05)).cwiseQuotient(deviations).norm() < 4);
}

TEST_CASE("a wrong structure is a misfit, and a range that excludes the plant never holds") {
  const std::string model = ranges + delayed_lag + "property p = G abs(y - rest(y)) <= 50";
  CHECK(verified(model, ringing_log()).properties[0].verdict == Verdict::misfit);
  Record strong = lag_log(300, 0.05, 8);
  strong.outputs *= 2;
  const Verification answer = verified(model, strong);
  CHECK(answer.properties[0].verdict != Verdict::holds);
  CHECK(std::ranges::any_of(answer.checks, [](const Check& own) {
    return contains(own.detail, "'K' presses against the end of its range at 2");
  }));
}

TEST_CASE("a dead time that presses on 0 is not told to widen its range") {
  // The input is logged a sample late.
  Record record = lag_log(300, 0.05, 8, 0.5);
  record.inputs.bottomRows(299) = record.inputs.topRows(299).eval();
  const std::vector<Check> checks = verified(ranges + delayed_lag, record).checks;
  CHECK(std::ranges::any_of(checks, [](const Check& own) {
    return contains(own.detail, "'L' presses") && contains(own.detail, "logged late") &&
           !contains(own.detail, "Widen");
  }));
}

TEST_CASE("wild readings count as empty cells, also in plants that are drawn later") {
  const auto spec = parse_specification(signals + ranges + delayed_lag + "noise white()");
  Record wild = lag_log(400, 0.05, 13);
  Record holed = wild;
  for (const Index row : {90, 250}) {
    wild.outputs(row, 0) = 40;
    holed.outputs(row, 0) = NAN;
  }
  const Identified found = identify(spec, {wild});
  const Identified clean = identify(spec, {holed});
  REQUIRE(found.summary.outputs[0].set_aside.size() == 2);
  CHECK(found.summary.outputs[0].set_aside[1].first == 250);
  CHECK(found.records->front().outputs == wild.outputs);
  CHECK(found.summary.parameters[1].quantiles == clean.summary.parameters[1].quantiles);
  CHECK(found.blocks[0].redraw(2048, {}).members.back().physical()->values ==
        clean.blocks[0].redraw(2048, {}).members.back().physical()->values);
}

TEST_CASE("an output that integrates does not keep another from holding for ever") {
  const auto spec = parse_specification(
      signals + "output angle parameter K in [1, 2] records(period = 1) property p = G y <= 1.7 " +
      "model y = K / (3 * s + 1) * u model angle = K / (s * (3 * s + 1)) * u");
  const solver::Mass mass = verify(spec, {}).properties[0].mass;
  CHECK(std::abs(mass.inside - 0.7) < 4 * mass.error);
}

TEST_CASE("a witness breaks the plant that is given with it") {
  const auto spec = parse_specification(signals + ranges + delayed_lag + from_rest);
  const Record record = lag_log(80, 0.15, 4);
  const Counterexample example =
      verify(spec, {&record, 1}, {.error = 0.01, .counterexamples = true})
          .properties[0]
          .counterexample.value();
  const Vector& values = example.models[0].physical()->values;
  CHECK(lag_response(example.witness.inputs, values[0], values[1], values[2]).maxCoeff() > 1.17);
}

TEST_CASE("a saved plant gives the numbers that its records do, on any number of threads") {
  const Record record = lag_log(80, 0.15, 4);
  for (const std::string& model :
       {ranges + delayed_lag,
        std::string("model y = 0 + 1.3 * exp(-1.6 * s) / (8 * s + 1) * u ")}) {
    const auto spec = parse_specification(signals + model + from_rest);
    const Identified plant = identify(spec, {record}, {.threads = 1});
    std::ostringstream file;
    save_plant(file, spec, plant);
    const OpenedPlant opened = open_plant(spec, file.str(), "plant");
    CHECK_FALSE(opened.identified_again);
    // This error takes more plants than were saved.
    const Assessment direct = verify(spec, {&record, 1}, {.error = 3e-3}).properties[0];
    const Assessment again = decide(spec, opened.plant, {.error = 3e-3}).properties[0];
    CHECK(again.mass.inside == direct.mass.inside);
    CHECK(again.margin.value() == direct.margin.value());
  }
}

TEST_CASE("every command takes the examples") {
  const testing::Workspace here;
  const std::string oven = " examples/physical/oven.ltl ";
  const std::string log = "examples/physical/oven.csv ";
  const std::string values = "--set K=0.8 --set tau=90 --set 'L=13 s' ";
  for (const std::string& command :
       {"verify" + oven + log + "--report report.html", "identify" + oven + log,
        "check" + oven + values + "--witness worst.csv", "simulate" + oven + "worst.csv " + values,
        "design" + oven + log + "--length 60 -o next.csv",
        std::string("verify examples/physical/motor.ltl examples/physical/motor.csv")}) {
    const auto result = here.run("ltlpc " + command);
    CHECK_MESSAGE(result.exit == 0, command, result.err);
  }
  CHECK(contains(here.read("report.html"), "tau, in s: "));
}

}  // namespace
}  // namespace ltlpc::runtime
