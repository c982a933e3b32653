#include "ltlpc/runtime/assessment.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>
#include <numbers>

#include "support/formulas.hpp"
#include "support/text.hpp"

namespace ltlpc::runtime {
namespace {

double normal_below(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }

struct Case {
  explicit Case(const std::string& text)
      : spec(compiler::parse_specification(text)), posterior(infer(spec, {})) {}

  [[nodiscard]] Assessment assessed(const VerifyOptions& options = {}) const {
    return assess(spec, spec.properties.front(), posterior, options);
  }
  [[nodiscard]] bool replays(const Counterexample& example) const {
    return testing::broken_by(testing::formula_of(spec.properties.front()), spec,
                              example.parameters.front(), example.witness);
  }

  compiler::Specification spec;
  Posterior posterior;
};

/// y(t) = Σ θ_k u(t - k), with independent θ_k of mean 1 and deviation 0.5. The `| false` keeps a
/// scenario from being convex, so that its plants are drawn and searched.
Case taps(int order, const std::string& formula) {
  return Case(
      fmt::format("model fir(order = {}) input u in [-1, 1] output y prior normal(1, 0.25)\n"
                  "property p = ({}){}",
                  order, formula, testing::contains(formula, "->") ? " | false" : ""));
}

TEST_CASE("the confidence matches closed forms, and two errors cover it") {
  const double inside = 1 - normal_below(-0.6);
  const std::vector<std::pair<Case, double>> cases{
      // Σ θ is normal, with mean 4 and deviation 1.
      {taps(4, "G[0,3] u >= 1 -> X[4] y >= 3"), normal_below(1)},
      {taps(4, "G[0,3] u >= 1 -> X[4] abs(y - 4) >= 1"), 2 * normal_below(-1)},
      {taps(4, "G[0,3] u >= 1 -> X[4] y >= 1.5"), normal_below(2.5)},
      // A pulse shows one θ at each time.
      {taps(4, "u >= 1 & G[1,3] u == 0 -> F[1,4] y < 0.7"), 1 - std::pow(inside, 4)},
      {taps(1, "X y <= 1.5 & (u >= 0.5 -> X y >= 0.25)"), normal_below(1) - normal_below(-1)}};
  for (const auto& [example, truth] : cases) {
    constexpr int seeds = 12;
    int covered = 0;
    for (std::uint64_t seed = 0; seed < seeds; ++seed) {
      const solver::Mass mass = example.assessed({.error = 5e-3, .execution = {.seed = seed}}).mass;
      CHECK(mass.error <= 5e-3);
      CHECK(mass.inside + mass.outside == doctest::Approx(1));
      CHECK(std::abs(mass.inside - truth) < 5 * mass.error);
      covered += std::abs(mass.inside - truth) < 2 * mass.error ? 1 : 0;
    }
    CHECK(covered >= seeds - 3);
  }
}

TEST_CASE("a mixture of models is weighed member by member") {
  Case mixed = taps(1, "u >= 1 -> X y >= 0.5");
  Posterior::Block& block = mixed.posterior.blocks.front();
  compiler::Model longer = *block.members.front().declared();
  longer.basis = compiler::Basis::fir(3);
  block.members.emplace_back(longer);
  block.components.front().weight = 0.7;
  block.components.push_back({0.3, 1, {Vector::Zero(3), Matrix::Identity(3, 3)}});
  const Assessment result = mixed.assessed({.counterexamples = true});
  const double truth = 0.7 * normal_below(1) + 0.3 * normal_below(-0.5);
  CHECK(std::abs(result.mass.inside - truth) < 4 * result.mass.error);
  CHECK(result.counterexample->parameters.front()[0] < 0.5);
  CHECK(result.counterexample->parameters.front().size() ==
        result.counterexample->models.front().parameters());
}

TEST_CASE("no failure seen gives a bound, as tight as the verdict needs") {
  const Case sure = taps(4, "G[0,3] u >= 1 -> X[4] y >= -4");
  for (const double confidence : {0.95, 0.9999}) {
    const Assessment result = sure.assessed({.confidence = confidence});
    CHECK(result.mass.bound);
    CHECK(result.mass.outside > 0);
    CHECK(result.mass.outside <= 2e-3);
    CHECK(result.verdict == Verdict::holds);
    CHECK_FALSE(result.margin);
  }
  const Assessment never = taps(4, "F[0,3] y >= 0.1").assessed();
  CHECK(never.verdict == Verdict::violated);
  CHECK(never.mass.bound);
  CHECK(never.mass.inside > 0);
}

const std::string rate_limited = "G[1,8] abs(u - prev(u)) <= 0.2 -> G[4,8] y - 4*u <= 2.1";

TEST_CASE("threads change nothing") {
  const Case example = taps(4, rate_limited);
  const Assessment one =
      example.assessed({.error = 0.01, .counterexamples = true, .execution = {.threads = 1}});
  const Assessment many =
      example.assessed({.error = 0.01, .counterexamples = true, .execution = {.threads = 3}});
  CHECK(one.mass.inside > 0.05);
  CHECK(one.mass.inside == many.mass.inside);
  CHECK(one.mass.error == many.mass.error);
  CHECK(one.counterexample->parameters == many.counterexample->parameters);
  CHECK(one.counterexample->witness.inputs == many.counterexample->witness.inputs);
  CHECK(example.replays(*one.counterexample));
}

TEST_CASE("draws that run out of work never raise the confidence, nor give a verdict") {
  const Case example = taps(4, "G[1,8] abs(u - prev(u)) <= 0.01 -> G[5,8] abs(y - prev(y)) <= 0.1");
  CHECK(example.assessed().verdict == Verdict::holds);
  const Assessment starved = example.assessed({.budget = 400'000});
  CHECK(starved.verdict == Verdict::undecided);
  CHECK(starved.reason == Cause::budget);
  CHECK(std::isnan(starved.mass.inside));
  CHECK_FALSE(starved.mass.converged);
  CHECK(testing::contains(starved.notes.at(0), "left undecided"));

  // Support functions decide the plants with a small gain, and the rest need more than they get.
  const Case split = taps(4, "G[1,8] abs(u - prev(u)) <= 0.01 -> G[5,8] abs(y - prev(y)) <= 4");
  const Assessment partly = split.assessed({.budget = 400'000});
  CHECK(partly.verdict == Verdict::undecided);
  CHECK(partly.mass.inside > 0.1);
  CHECK(partly.mass.inside < 0.9);
  CHECK(partly.mass.error >= partly.mass.outside);
  CHECK(testing::contains(partly.notes.at(0), "count against the confidence"));

  const Assessment cut =
      taps(4, "G[0,3] u >= 1 -> X[4] y >= 3").assessed({.error = 1e-9, .budget = 100'000'000});
  CHECK_FALSE(cut.mass.converged);
  CHECK(std::abs(cut.mass.inside - normal_below(1)) < 4 * cut.mass.error);
  CHECK(testing::contains(cut.notes.at(0), "budget"));
}

TEST_CASE("the counterexample is the most probable violating plant, however small the risk") {
  // Each fails first where every θ_k has moved by 3 deviations, which is 6 in all.
  for (const auto& [formula, theta] :
       {std::pair{"G[0,9] y <= 10", 2.5}, std::pair{"G[0,3] u >= 1 -> X[4] y >= -2", -0.5}}) {
    const Case example = taps(4, formula);
    const Assessment result = example.assessed({.counterexamples = true});
    CHECK(result.verdict == Verdict::holds);
    REQUIRE(result.counterexample);
    CHECK(result.counterexample->distance == doctest::Approx(6).epsilon(0.02));
    CHECK((result.counterexample->parameters.front().array() - theta).abs().maxCoeff() < 0.05);
    CHECK(example.replays(*result.counterexample));
  }
  CHECK(taps(2, "X y <= 0.5").assessed({.counterexamples = true}).counterexample->distance == 0);
  CHECK_FALSE(taps(2, "X (y <= 0 | y >= 0)").assessed({.counterexamples = true}).counterexample);
}

TEST_CASE("a premise that no probable plant meets is pointed out") {
  CHECK(testing::contains(taps(1, "X (u > 1 -> y > 5)").assessed().notes.at(0), "trivially"));
  CHECK(
      testing::contains(taps(1, "X (y > 9 -> y > 99)").assessed().notes.at(0), "probable plants"));
  CHECK(taps(1, "X (y > 1.5 -> y > 1)").assessed().notes.empty());
}

}  // namespace
}  // namespace ltlpc::runtime
