#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "support/formulas.hpp"
#include "support/text.hpp"

namespace ltlpc::testing {
namespace {

using compiler::Decision;
using compiler::Verdict;

const std::string delay = "model fir(order = 1) input u in [-1, 1] output y\n";
const std::string lag = "model laguerre(order = 2, pole = 0.4) input u in [-1, 1] output y\n";

Decision decided(const std::string& plant, const std::string& formula, const Vector& theta,
                 std::uint64_t budget = compiler::default_budget) {
  const compiler::Specification spec =
      compiler::parse_specification(plant + "property p = " + formula);
  return compiler::check(spec, spec.properties.back(), theta, budget);
}

/// For the plant y(t + 1) = gain·u(t).
std::string_view verdict(const std::string& formula, double gain) {
  return to_string(decided(delay, formula, Vector{{gain}}).verdict);
}

bool says(const Decision& decision, std::string_view words) {
  return std::ranges::any_of(decision.notes,
                             [&](const std::string& note) { return contains(note, words); });
}

TEST_CASE("for all inputs is neither split across an or nor tried at vertices alone") {
  CHECK(verdict("X (y <= 0.1 | y >= -0.1)", 1) == "holds");
  CHECK(verdict("X (y <= -0.1 | y >= 0.1)", 1) == "violated");
  CHECK(verdict("X abs(y) > 0", 1) == "violated");
}

TEST_CASE("limits are exact, to the last bit") {
  CHECK(verdict("u >= 1 -> X y >= 2", 2) == "holds");
  CHECK(verdict("u >= 1 -> X y >= 2", std::nextafter(2.0, 0.0)) == "violated");
  CHECK(verdict("u >= 1 -> X y > 2", 2) == "violated");
  CHECK(verdict("u >= 1 -> X y > 2", std::nextafter(2.0, 3.0)) == "holds");
  CHECK(verdict("u > 0.5 -> X y > 1", 2) == "holds");
  CHECK(verdict("u >= 0.5 -> X y > 1", 2) == "violated");
  CHECK(verdict("u == 0.25 -> X y == 0.5", 2) == "holds");
  CHECK(verdict("X y == 0.5 -> u == 0.25", 2) == "holds");
  CHECK(verdict("X y == 0.5 -> u == 0.25", std::nextafter(2.0, 3.0)) == "violated");
  CHECK(verdict("G[1,9] u == prev(u) -> G[2,10] y == prev(y)", 0.3) == "holds");
  CHECK(verdict("G[1,9] u == prev(u) -> G[1,10] y == prev(y)", 0.3) == "violated");
}

TEST_CASE("tautologies hold although their rows round differently") {
  const Vector theta{{0.3, 0.7}};
  for (const char* formula :
       {"G[1,30] (y <= 0.3 & prev(y) >= 0.3 -> y <= prev(y))", "G[0,30] (y <= 0.25 | 3*y > 0.75)",
        "G[0,30] (y < 0 | y >= 0)", "G[0,30] (y > u & u >= 0.1 -> y > 0.1)",
        "G[0,9] ((y < 0.3 U[0,4] y >= 0.3) | G[0,4] y < 0.3)"}) {
    INFO(formula);
    CHECK(decided(lag, formula, theta).verdict == Verdict::holds);
  }
}

TEST_CASE("the rounding of a response is not taken for a violation") {
  // Both follow from y(t + 1) = a·y(t) + u(t), which the rounded powers of a do not quite meet.
  const std::string signals = " input u in [-1, 1] output y\n";
  CHECK(decided("model state_space(0.9, 1)" + signals, "G[0,20] (y <= 1 & u <= 0 -> X y <= 0.9)",
                Vector{{1.0}})
            .verdict != Verdict::violated);
  CHECK(decided("model state_space(3, 1)" + signals, "G[0,60] (y > 1 -> X y > 1.5)", Vector{{1.0}})
            .verdict != Verdict::violated);
}

TEST_CASE("a positive plant keeps its sign, over a long horizon too") {
  CHECK(decided(lag, "G[0,2000] u >= 0 -> G[0,2000] y >= 0", Vector{{1, 0}}).verdict ==
        Verdict::holds);
  CHECK(decided(lag, "G[0,2000] u >= 0 -> G[0,2000] y >= 0", Vector{{1, -0.1}}).verdict ==
        Verdict::violated);
  CHECK(decided(lag, "G[0,30] u > 0 -> G[1,30] y > 0", Vector{{1, 0}}).verdict == Verdict::holds);
}

TEST_CASE("units do not matter") {
  // With y(t) = u(t-1) - u(t-3) and a rate limit of 0.1, y reaches 0.2.
  for (const double in : {1e-9, 1.0, 1e9}) {
    for (const double out : {1e-9, 1.0, 1e9}) {
      const std::string plant =
          fmt::format("model fir(order = 3) input u in [{}, {}] rest {} output y\n", 99 * in,
                      101 * in, 100 * in);
      const Vector theta = out / in * Vector{{1, 0, -1}};
      const auto formula = [&](double limit) {
        return fmt::format("G[1,20] abs(u - prev(u)) <= {} -> G[3,20] y <= {}", 0.1 * in,
                           limit * out);
      };
      CHECK(decided(plant, formula(0.2000001), theta).verdict == Verdict::holds);
      const Decision decision = decided(plant, formula(0.1999999), theta);
      REQUIRE(decision.verdict == Verdict::violated);
      const Vector u = decision.witness->inputs.col(0);
      const Index t = decision.witness->time;
      CHECK((u.tail(20) - u.head(20)).cwiseAbs().maxCoeff() <= 0.1 * in);
      CHECK(theta[0] * (u[t - 1] - u[t - 3]) > 0.1999999 * out);
    }
  }
}

TEST_CASE("assumptions and initial sets are not taken for their boxes") {
  const std::string pair = "model fir(order = 1) input a in [0, 1] input b in [0, 1] output y\n";
  const std::string formula = "a >= 0.5 -> X y <= 1";
  CHECK(decided(pair, formula, Vector{{1, 1}}).verdict == Verdict::violated);
  CHECK(decided(pair + "assume a + b <= 1\n", formula, Vector{{1, 1}}).verdict == Verdict::holds);

  const std::string states =
      "model state_space([0, 1; 0, 0], [0, 0]) input u in [-1, 1] output y\n";
  const std::string both = "y <= 0.5 | X y <= 0.5";
  CHECK(decided(states + "initial hull([0, 0; 1, 0; 0, 1])\n", both, Vector{{1, 0}}).verdict ==
        Verdict::holds);
  const Decision boxed = decided(states + "initial box([0, 0], [1, 1])\n", both, Vector{{1, 0}});
  REQUIRE(boxed.verdict == Verdict::violated);
  CHECK(boxed.witness->initial_state.minCoeff() > 0.5);
}

TEST_CASE("an always with no end may stand beside choices") {
  const std::string plant = "model state_space(0.9, 1) input u in [-1, 1] output y\n";
  const Vector theta{{1.0}};
  CHECK(decided(plant, "G y <= 10.1 & (u >= 0.5 -> X y >= 0.5)", theta).verdict == Verdict::holds);
  CHECK(decided(plant, "G y <= 9.9 & (u >= 0.5 -> X y >= 0.5)", theta).witness->comparison ==
        "y <= 9.9");
  CHECK(decided(plant, "G y <= 10.1 & (u >= 0.5 -> X y >= 0.6)", theta).witness->comparison ==
        "y >= 0.6");
  CHECK_FALSE(decided(plant, "G y <= 10.1 & (u < 0.5 | X y >= 0.5)", theta).margin);
}

TEST_CASE("a witness is the earliest violation, and ends with it") {
  const Decision early = decided(delay, "G[0,500] (y > 0.5 -> F[1,2] y <= 0.5)", Vector{{1.0}});
  CHECK(early.witness->time == 3);
  CHECK(early.witness->inputs.rows() == 4);
  CHECK(says(early, "`y > 0.5` is true at t = 1; `y <= 0.5` is false at t = 2..3"));
  // The premise must be seen out, although the output fails before.
  const Decision late = decided(delay, "G[0,9] u >= 0.5 -> G[1,3] y <= 0.7", Vector{{1.0}});
  CHECK(late.witness->inputs.rows() == 10);
  CHECK(late.witness->comparison == "y <= 0.7");
  CHECK(late.witness->time <= 3);
}

TEST_CASE("a premise that nothing meets is pointed out") {
  const Vector theta{{1.0}};
  CHECK(says(decided(delay, "G[0,5] (u > 1 -> y > 5)", theta), "premise `u > 1`, so"));
  CHECK(says(decided(delay, "G[0,5] (y > 1 -> y > 5)", theta), "premise `y > 1` for this plant"));
  CHECK(
      says(decided(delay, "X (G[1,30] u - prev(u) >= 0.1 -> y > 5)", theta), "line 2, column 44"));
  CHECK_THROWS_AS(decided(delay, "G[1,30] u - prev(u) >= 0.1 -> y > 5", theta),
                  grammar::SourceError);
  const Decision empty = decided(delay, "X y > 1 -> false", theta);
  CHECK(empty.verdict == Verdict::undecided);
  CHECK(empty.reason == compiler::Obstacle::vacuous);
  CHECK(decided(delay, "X y > 1 -> u > 0", Vector{{2.0}}).verdict == Verdict::holds);
  CHECK(decided(delay, "G[0,5] (y >= 1 -> y > 0)", theta).notes.empty());
  CHECK(decided(delay, "G[1,19] u - prev(u) >= 0.1 -> y < 5", theta).notes.empty());
}

TEST_CASE("long windows and shared parts are not multiplied out") {
  const Vector theta{{1.0}};
  CHECK(decided(delay, "G[0,100000] (u >= 0.5 -> F[1,3] y >= 0.5)", theta).verdict ==
        Verdict::holds);
  CHECK(decided(delay, "G[0,300] F[0,300] u >= 0.5 -> G[0,300] F[1,301] y >= 0.5", theta).verdict ==
        Verdict::holds);
  CHECK(decided(delay, "y <= 1 U[0,20000] y > 0.5", theta).witness->time == 20000);
  std::string doubling = delay + "property p0 = u >= 0.5 -> X y >= 0.5\n";
  for (int i = 1; i <= 60; ++i) {
    doubling += fmt::format("property p{0} = (p{1} & X p{1}) | (u > 0.{0} & p{1})\n", i, i - 1);
  }
  CHECK(decided(doubling, "p60", theta).verdict == Verdict::holds);
  CHECK(decided(doubling, "p60", Vector{{0.9}}).verdict == Verdict::violated);
}

TEST_CASE("a premise with a choice at every sample") {
  // The relay turns the input against an output past ±0.5. With y(t + 1) = y(t)/2 + u(t), the
  // output peaks at 0.5/2 + 1 from inside the band, and falls from outside it.
  const std::string plant = "model state_space(0.5, 1) input u in [-1, 1] output y\n";
  const std::string relay =
      "G[0,40] ((y > 0.5 -> u <= -0.2) & (y < -0.5 -> u >= 0.2)) -> G[0,40] abs(y) ";
  CHECK(decided(plant, relay + "<= 1.25", Vector{{1.0}}).verdict == Verdict::holds);
  CHECK(decided(plant, relay + "< 1.25", Vector{{1.0}}).verdict == Verdict::violated);
}

/// Some two of `count` inputs lie within 2.05/(count - 1) of each other: one case for each order.
std::string crowded(int count) {
  std::vector<std::string> pairs;
  std::string earlier = "u";
  for (int distance = 1; distance < count; ++distance) {
    earlier = fmt::format("prev({})", earlier);
    pairs.push_back(fmt::format("F[{},{}] abs(u - {}) <= {}", distance, count - 1, earlier,
                                2.05 / (count - 1)));
  }
  return fmt::to_string(fmt::join(pairs, " | "));
}

TEST_CASE("work past the budget ends as undecided, with the reason") {
  const Vector theta{{1.0}};
  CHECK(decided(delay, crowded(5), theta).verdict == Verdict::holds);
  const Decision hard = decided(delay, crowded(12), theta, 100'000'000);
  CHECK(hard.verdict == Verdict::undecided);
  CHECK(says(hard, "budget of 1e+08 steps"));
  CHECK_FALSE(hard.witness);
  const Decision large =
      decided(delay, "y > 5 | G[0,900000] (y <= 2 U[0,9] (y <= 1 | u > 0.3 | u < 0))", theta);
  CHECK(large.verdict == Verdict::undecided);
  CHECK(says(large, "more than 4000000 parts"));
  // A convex conjunct that fails still decides it.
  CHECK(decided(delay, "X y <= 0.5 & (" + crowded(12) + ")", theta, 1000).verdict ==
        Verdict::violated);
}

}  // namespace
}  // namespace ltlpc::testing
