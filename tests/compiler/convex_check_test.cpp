#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "support/formulas.hpp"

namespace ltlpc::testing {
namespace {

using compiler::Decision;
using compiler::Verdict;

Decision decided(const std::string& text, const Vector& theta) {
  const compiler::Specification spec = compiler::parse_specification(text);
  return compiler::check(spec, spec.properties.front(), theta);
}

TEST_CASE("the margin is the least slack over every vertex input, and the witness attains it") {
  constexpr Index last = 4;
  const std::vector<Vector> corners{Vector{{1, 0}}, Vector{{2, 0}}, Vector{{2, 0.5}},
                                    Vector{{1, 1}}};
  const compiler::Specification spec = compiler::parse_specification(R"(
    model state_space([0.5, 0.3; -0.4, 0.6], [1, 0; 0.5, -1], feedthrough = true, offset = true)
    input a in [1, 2] rest 1.1
    input b in [0, 1] rest 0.3
    output y
    assume a + 2*b <= 3
    initial box([-1, 0], [0.5, 2])
    property p = G[1,4] y - 0.5*prev(y) + b <= 1.5)");
  const auto slack = [&](const Vector& theta, const compiler::Witness& run, Index t) {
    const Rows y = replay(spec, theta, run);
    return 1.5 - (y(t, 0) - 0.5 * y(t - 1, 0) + run.inputs(t, 1));
  };
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> uniform(-1, 1);
  for (int trial = 0; trial < 4; ++trial) {
    const Vector theta = Vector::NullaryExpr(5, [&] { return uniform(random); });
    double least = std::numeric_limits<double>::infinity();
    for (unsigned code = 0; code < 1U << (2 * last + 4); ++code) {
      compiler::Witness run{Rows(last + 1, 2),
                            Vector{{code % 2 == 0 ? -1 : 0.5, code % 4 < 2 ? 0 : 2.0}}};
      for (Index t = 0; t <= last; ++t) run.inputs.row(t) = corners[(code >> (2 * t + 2)) % 4];
      for (Index t = 1; t <= last; ++t) least = std::min(least, slack(theta, run, t));
    }
    const Decision decision = compiler::check(spec, spec.properties[0], theta);
    CHECK(*decision.margin == doctest::Approx(least).epsilon(1e-12));
    CHECK(decision.verdict == (least < 0 ? Verdict::violated : Verdict::holds));
    const compiler::Witness& witness = *decision.witness;
    CHECK(witness.inputs.rows() == witness.time + 1);
    CHECK(slack(theta, witness, witness.time) == doctest::Approx(least).epsilon(1e-12));
    CHECK((witness.inputs.col(0) + 2 * witness.inputs.col(1)).maxCoeff() <= 3);
  }
}

TEST_CASE("a limit that is only reached breaks a strict comparison alone") {
  const std::string plant = "model fir(order = 2) input u in [-1, 1] output y property p = ";
  const Vector theta{{1.5, -0.5}};
  CHECK(decided(plant + "G[0,5] y <= 2", theta).verdict == Verdict::holds);
  CHECK(decided(plant + "G[0,5] y < 2", theta).verdict == Verdict::violated);
  CHECK(decided(plant + "G[0,5] y <= 2 & G[0,5] y > -2", theta).verdict == Verdict::violated);
  CHECK(*decided(plant + "G[0,5] y < 2", theta).margin == 0);
  CHECK(decided(plant + "true", theta).verdict == Verdict::holds);
  CHECK_FALSE(decided(plant + "true", theta).margin);
  CHECK(decided(plant + "X false", theta).verdict == Verdict::violated);
}

TEST_CASE("a witness ends as soon as the worst case is reached") {
  const std::string plant = "model fir(order = 2) input u in [-1, 1] output y property p = ";
  const Vector theta{{1.5, -0.5}};
  CHECK(decided(plant + "G[0,900] y <= 1", theta).witness->inputs == Rows{{-1}, {1}, {0}});
  CHECK(decided(plant + "G y <= 1", theta).witness->time == 2);
  CHECK(decided(plant + "X y <= 1 & G[7,9] y <= 1", theta).witness->time == 7);
}

TEST_CASE("a witness has the very ends of the range, whatever rest is") {
  const Decision decision = decided(
      "model fir(order = 2) input u in [0.1, 0.9] rest 0.3 output y property p = X[2] !(y > 0)",
      Vector{{1, -1}});
  CHECK(decision.witness->inputs == Rows{{0.1}, {0.9}, {0.3}});
  CHECK(decision.witness->comparison == "not (y > 0)");
}

TEST_CASE("an always with no end has the margin of the geometric series") {
  const Decision decision =
      decided("model state_space(-0.9, 1) input u in [-1, 1] output y property p = G abs(y) <= 12",
              Vector{{1.0}});
  CHECK(*decision.margin == doctest::Approx(2).epsilon(1e-12));
}

}  // namespace
}  // namespace ltlpc::testing
