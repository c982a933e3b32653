// Formulas with windows of thousands of samples, on both sides of an edge that has a closed form.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>

#include "ltlpc/compiler/lowering.hpp"
#include "support/formulas.hpp"

namespace ltlpc::testing {
namespace {

using compiler::Verdict;

/// y(t + 1) = pole·y(t) + (1 - pole)·u(t)
struct Lag {
  double pole = 0;

  [[nodiscard]] compiler::Specification with(const std::string& formula) const {
    return compiler::parse_specification(fmt::format(
        "model state_space({}, 1) input u in [-1, 1] output y property p = {}", pole, formula));
  }
  [[nodiscard]] Vector theta() const { return Vector{{1 - pole}}; }
  [[nodiscard]] compiler::Decision decide(const std::string& formula) const {
    const compiler::Specification spec = with(formula);
    return compiler::check(spec, spec.properties[0], theta());
  }

  /// The formula holds with its `{}` a little above `edge`, and below it has a witness that
  /// replays.
  void check_edge(const std::string& pattern, double edge, double share = 0.01) const {
    INFO(pattern);
    CHECK(decide(fmt::format(fmt::runtime(pattern), edge * (1 + share))).verdict == Verdict::holds);
    const compiler::Specification spec =
        with(fmt::format(fmt::runtime(pattern), edge * (1 - share)));
    const compiler::Decision decision = compiler::check(spec, spec.properties[0], theta());
    REQUIRE(decision.verdict == Verdict::violated);
    CHECK(broken_by(formula_of(spec.properties[0], decision.witness->time), spec, theta(),
                    *decision.witness));
  }
};

TEST_CASE("a fall that lasts a whole window needs an input that varies throughout") {
  // From y = 1 at a slope s to where full input no longer gives it: 1 - 600·s = -1 + s / (1 -
  // pole).
  Lag{0.95}.check_edge("G[0,800] F[0,600] y - prev(y) >= -{}", 2 / (600 + 20.0));
}

TEST_CASE("a bound over a long premise carries over to a later time") {
  // The fastest rise starts from y = -0.5.
  Lag{0.99}.check_edge("G[0,1500] abs(y) <= 0.5 -> G[0,1000] y - prev(y, 20) <= {}",
                       1.5 * (1 - std::pow(0.99, 20)));
}

TEST_CASE("one late time decides an always with no end") {
  Lag{0.9}.check_edge("G (historically[1,5] u >= 1 -> -y <= {})", 2 * std::pow(0.9, 5) - 1, 1e-9);
  Lag{0.9}.check_edge("G (step(u) -> G[30,inf] abs(y - u) <= {})", 2 * std::pow(0.9, 30), 1e-6);
  Lag{0.9}.check_edge("held(u, 100) -> G (abs(u - prev(u)) > 0.5 -> F[0,20] abs(y - u) <= {})",
                      2 * std::pow(0.9, 20), 1e-3);
  // The least y is approached, and never reached.
  CHECK(Lag{0.5}.decide("G (u > 2 | y > -1)").reason == compiler::Obstacle::rounding);
}

TEST_CASE("a huge window costs no more than the plant's memory") {
  const Lag lag{0.5};
  const compiler::Specification spec = lag.with("G[0,500000] F[0,500000] y <= 1");
  CHECK(compiler::response_layout(spec, spec.properties[0], std::array{&*spec.model}).length < 100);
  CHECK(lag.decide("G[0,1000000] y <= 3").margin.value() == doctest::Approx(2));
  CHECK(lag.decide("G[0,500000] F[0,500000] y - prev(y) <= 0.1").verdict == Verdict::holds);
  const compiler::Decision stuck = lag.decide("G[0,500000] F[0,500000] abs(y - 0.5) >= 0.1");
  REQUIRE(stuck.verdict == Verdict::violated);
  CHECK(stuck.witness->inputs.rows() > 500000);
  CHECK(((stuck.witness->inputs.bottomRows(500000).array() - 0.5).abs() < 0.1).all());
  lag.check_edge("G[9000,9001] (u > 0 | X y <= {})", 0.5);
}

}  // namespace
}  // namespace ltlpc::testing
