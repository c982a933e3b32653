#include "ltlpc/runtime/simulate.hpp"

#include <doctest/doctest.h>

#include <cmath>

namespace ltlpc::runtime {
namespace {

const compiler::Specification& plant() {
  static const auto spec = compiler::parse_specification(
      "model state_space(0.999, 1, delay = 1500, feedthrough = true, offset = 7) noise white(4) "
      "input u in [0, 3] rest 1 output y property p = true");
  return spec;
}

TEST_CASE("a step follows the closed form, through the delay and from an initial state") {
  const Record record = simulate(plant(), Vector{{0.5, 3}}, Rows::Constant(4000, 1, 3),
                                 {.initial_state = Vector{{10}}});
  for (Index t = 0; t < record.rows(); t += 25) {
    const double forced = t < 1500 ? 0 : 2 * (3 + 0.5 * (1 - std::pow(0.999, t - 1500)) / 0.001);
    CHECK(record.outputs(t, 0) ==
          doctest::Approx(7 + 5 * std::pow(0.999, t) + forced).epsilon(1e-11));
  }
}

TEST_CASE("noise has the declared variance, and follows the seed") {
  const auto noisy = [](std::uint64_t seed) {
    return simulate(plant(), Vector::Zero(2), Rows::Ones(20'000, 1), {.noise_seed = seed}).outputs;
  };
  CHECK((noisy(1).array() - 7).square().mean() == doctest::Approx(4).epsilon(0.03));
  CHECK(noisy(1) == noisy(1));
  CHECK(noisy(1) != noisy(2));
}

TEST_CASE("sizes are checked") {
  CHECK_THROWS_AS(std::ignore = simulate(plant(), Vector::Zero(3), Rows::Ones(2, 1)),
                  std::invalid_argument);
  CHECK_THROWS_AS(std::ignore = simulate(plant(), Vector::Zero(2), Rows::Ones(2, 2)),
                  std::invalid_argument);
}

}  // namespace
}  // namespace ltlpc::runtime
