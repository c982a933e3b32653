#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>
#include <random>

#include "ltlpc/runtime/verify.hpp"
#include "support/plants.hpp"

using namespace ltlpc;
using runtime::Check;
using runtime::Record;
using runtime::Verdict;
using runtime::Verification;

// Every open-loop plant here has a response that is nowhere negative and sums to 1, so its largest
// swing is 1.
namespace {

constexpr Index rows = 600;

class Simulator {
 public:
  explicit Simulator(unsigned seed) : random_(seed) {}

  Vector noise(double deviation) {
    return Vector::NullaryExpr(rows, [&] { return deviation * normal_(random_); });
  }

  /// ±1, drawn afresh every `hold` rows.
  Vector binary(Index hold = 5) {
    const Vector signs = noise(1).cwiseSign();
    return Vector::NullaryExpr(rows, [&](Index t) { return signs[t / hold]; });
  }

  Record open_loop(const Vector& impulse, const Vector& input, double deviation) {
    return {input, test::convolve(impulse, input) + noise(deviation)};
  }

  /// A lag under PI control at a constant setpoint. The controller reads the output `late` rows on.
  Record closed_loop(double proportional, double integral, Index late) {
    Record record{Rows::Zero(rows, 1), Rows::Zero(rows, 1)};
    double state = 0;
    double disturbance = 0;
    double sum = 0;
    for (Index t = 0; t < rows; ++t) {
      disturbance = 0.9 * disturbance + 0.1 * normal_(random_);
      record.outputs(t, 0) = state + disturbance + 0.02 * normal_(random_);
      const double error = t < late ? 0 : -record.outputs(t - late, 0);
      sum += integral * error;
      record.inputs(t, 0) = std::round(100 * (proportional * error + sum)) / 100;
      state = 0.8 * state + 0.2 * record.inputs(t, 0);
    }
    return record;
  }

 private:
  std::mt19937 random_;
  std::normal_distribution<> normal_;
};

Vector lag(double pole) {
  return Vector::NullaryExpr(
      300, [&](Index t) { return t > 0 ? (1 - pole) * std::pow(pole, t - 1) : 0; });
}

Verification verified(const Record& record, const std::string& property) {
  const std::string spec = fmt::format("input u in [-1, 1]\noutput y\nproperty p = {}\n", property);
  return runtime::verify(compiler::parse_specification(spec), {&record, 1}, {.error = 0.005});
}

std::string within(double limit) { return fmt::format("G[0,200] abs(y - rest(y)) <= {}", limit); }

Verdict verdict(const Record& record, double limit) {
  return verified(record, within(limit)).properties[0].verdict;
}

Check::Status status_of(const Verification& result, std::string_view name) {
  const auto found = std::ranges::find(result.checks, name, &Check::name);
  REQUIRE(found != result.checks.end());
  return found->status;
}

}  // namespace

TEST_CASE("a log with no signal shows no violation") {
  for (unsigned seed = 1; seed <= 3; ++seed) {
    Simulator simulator(seed);
    CHECK(verdict(simulator.open_loop(lag(0.8), 0.001 * simulator.binary(), 0.05), 1.2) ==
          Verdict::undecided);
  }
}

TEST_CASE("good data show a slight violation") {
  for (unsigned seed = 1; seed <= 3; ++seed) {
    Simulator simulator(seed);
    CHECK(verdict(simulator.open_loop(lag(0.8), simulator.binary(), 0.05), 0.97) ==
          Verdict::violated);
  }
}

TEST_CASE("a log under feedback gives no verdict") {
  Simulator simulator(4);
  for (const Record& record : {simulator.closed_loop(3, 0.3, 0), simulator.closed_loop(3, 0, 0),
                               simulator.closed_loop(2, 0.1, 1)}) {
    const Verification result = verified(record, within(0.8));
    CHECK(status_of(result, "feedback") == Check::Status::misfit);
    CHECK(result.properties[0].verdict == Verdict::misfit);
  }
}

TEST_CASE("feed-through in open loop is not taken for feedback") {
  Simulator simulator(5);
  Vector impulse = 0.5 * lag(0.8);
  impulse[0] = 0.5;
  for (const Vector& input : {simulator.binary(), simulator.binary(40), simulator.noise(0.5),
                              simulator.binary(3), simulator.binary(8)}) {
    const Verification result = verified(simulator.open_loop(impulse, input, 0.03), within(1.3));
    CHECK(status_of(result, "feedback") == Check::Status::ok);
    CHECK(result.properties[0].verdict == Verdict::holds);
  }
}

TEST_CASE("a sensor that clips does not hide the swing, and one that is only coarse is believed") {
  Simulator simulator(6);
  Record clipped = simulator.open_loop(lag(0.9), simulator.binary(12), 0.01);
  clipped.outputs = clipped.outputs.cwiseMax(-0.6).cwiseMin(0.5);
  const Verification result = verified(clipped, within(0.85));
  CHECK(status_of(result, "clipping") == Check::Status::warning);
  CHECK(result.properties[0].verdict == Verdict::violated);
  CHECK(std::abs(result.properties[0].margin.value()[1] + 0.15) < 0.03);
  CHECK(result.posterior.records->front().outputs == clipped.outputs);

  Record coarse = simulator.open_loop(lag(0.7), simulator.binary(40), 0.003);
  coarse.outputs = (20 * coarse.outputs).array().round() / 20;
  CHECK(status_of(verified(coarse, within(1.2)), "clipping") == Check::Status::ok);
}
