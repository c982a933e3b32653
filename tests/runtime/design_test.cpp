#include "ltlpc/runtime/design.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "design/descent.hpp"
#include "design/nested_monte_carlo.hpp"
#include "ltlpc/runtime/simulate.hpp"
#include "ltlpc/solver/sampling.hpp"
#include "support/text.hpp"

namespace ltlpc::runtime {
namespace {

using compiler::parse_specification;

double below(double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }
double density(double x, double mean, double variance) {
  return std::exp(-(x - mean) * (x - mean) / (2 * variance)) /
         std::sqrt(2 * std::numbers::pi * variance);
}

Rows noise(Index rows, Index columns, std::uint64_t seed) {
  Rows values(rows, columns);
  for (Index t = 0; t < rows; ++t)
    values.row(t) = solver::Sobol(columns, solver::subseed(seed, t)).normals(0, 1).transpose();
  return values;
}

bool mentions(const Design& design, std::string_view words) {
  return std::ranges::any_of(
      design.notes, [&](const std::string& note) { return testing::contains(note, words); });
}

/// The paper's design, which does not spare the outputs.
Design free_design(const compiler::Specification& spec, DesignOptions options) {
  options.may_exceed = true;
  return design(spec, {}, options);
}

/// y(1) = theta·u(0).
std::string gain(std::string_view property, std::string_view rest = "noise white(4)") {
  return fmt::format(
      "model fir(1) input u in [-1, 1] output y records(start = rest) prior normal(0.8, 0.25) {} "
      "property p = {}",
      rest, property);
}

struct Normal {
  double weight;
  double mean;
  double variance;
};

/// By quadrature, for |theta| ≤ 1 after one measurement of theta with this variance.
double wrong_after(const std::vector<Normal>& prior, double variance) {
  double sum = 0;
  for (int step = -20'000; step < 20'000; ++step) {
    const double s = step * 1e-3;
    double inside = 0;
    double all = 0;
    for (const Normal& part : prior) {
      const double left = 1 / (1 / part.variance + 1 / variance);
      const double mean = left * (part.mean / part.variance + s / variance);
      const double weight = part.weight * density(s, part.mean, part.variance + variance);
      inside +=
          weight * (below((1 - mean) / std::sqrt(left)) - below((-1 - mean) / std::sqrt(left)));
      all += weight;
    }
    sum += std::min(inside, all - inside) * 1e-3;
  }
  return sum;
}

const std::string paper =
    "model laguerre(2, 0.4) input u in [-0.2, 0.2] output y prior normal([1, 1], 0.2) "
    "noise white(0.5) records(start = rest) property p = G[1,4] abs(y) <= 0.5";

std::string two_inputs(std::string_view assumption) {
  return fmt::format(
      "model laguerre(2, 0.3) input a in [-0.7, 0.9] rest 0.1 input b in [-0.3, 1.1] rest 0.2 "
      "output y "
      "prior normal([1, 0.3, -0.5, 0.2], 0.1) noise white(2) assume {} property p = G[0,6] abs(y) "
      "<= 1.2",
      assumption);
}

TEST_CASE("a first experiment of few steps still moves every input") {
  const auto spec = parse_specification(
      "input a in [0, 1] input b in [0, 1] assume a + b <= 0.3 output y property p = X y <= 1");
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    const Rows inputs =
        free_design(spec, {.rows = 120, .hold = 20, .verify = {.execution = {.seed = seed}}})
            .inputs;
    CHECK(inputs.colwise().maxCoeff().minCoeff() > 0.29);
    CHECK(inputs.rowwise().sum().minCoeff() < 0.01);
  }
}

TEST_CASE("a score agrees with quadrature, whether or not the property is written as convex") {
  for (const char* property : {"X abs(y) <= 1", "X (abs(y) <= 1 | (y >= 5 & y <= 4))"}) {
    for (const Index rows : {2, 30}) {
      const Design scored = evaluate(parse_specification(gain(property)), {}, Rows::Ones(rows, 1));
      CHECK(std::abs(scored.wrong.now.value() - (below(-0.4) + below(-3.6))) < 2e-3);
      const double expected = wrong_after({{1, 0.8, 0.25}}, 4.0 / static_cast<double>(rows - 1));
      CHECK(std::abs(scored.wrong.after.value() - expected) <
            std::max(1e-3, 3 * scored.wrong.error));
    }
  }
}

TEST_CASE("a mixture of models is scored as the mixture, not by its moments") {
  const auto spec = parse_specification(gain("X abs(y) <= 1"));
  compiler::Model doubled = *spec.model;
  doubled.basis.B *= 2;
  const auto law = [](double mean, double deviation) {
    return solver::Gaussian{Vector::Constant(1, mean), Matrix::Constant(1, 1, deviation)};
  };
  const Posterior posterior{
      {{{*spec.model, doubled}, {{0.7, 0, law(0.7, 0.1)}, {0.3, 1, law(0.9, 0.3)}}}}, {{{}, 4}}};
  const WhitenedPosterior whitened(spec, posterior);
  const Region region(spec, spec.properties[0], whitened, 1);
  const Rows inputs = Rows::Ones(21, 1);
  const Preposterior preposterior(
      whitened, FisherInformation(spec, whitened, inputs, false).information(inputs),
      region.guides());
  const double inside = 0.7 * below(3) + 0.3 * below(-0.8 / 0.6);
  const DecisionError wrong = decision_error(region, preposterior, {inside, 1 - inside}, {});
  CHECK(std::abs(wrong.after.value() - wrong_after({{0.7, 0.7, 0.01}, {0.3, 1.8, 0.36}}, 0.2)) <
        1e-3);
}

TEST_CASE("the information of an input gives the covariance that inference then finds") {
  for (const auto& [start, tolerance] : {std::pair{"records(start = rest)", 1e-5}, {"", 0.05}}) {
    const auto spec =
        parse_specification(fmt::format("model laguerre(3, 0.7, delay = 2, feedthrough = true, "
                                        "offset = true) input a in [0, 3] rest 1 "
                                        "input b in [-1, 1] output y prior normal(0.5, 1) noise "
                                        "white(2) {} property p = G[0,9] y <= 4",
                                        start));
    const Posterior prior = infer(spec, {});
    const WhitenedPosterior whitened(spec, prior);
    const compiler::ResponseLayout layout{2, 1, 0, 12};
    const Matrix lifted = whitened.response(layout).linear;
    for (const Index rows : {60, 9000}) {
      const Record record = simulate(spec, Vector::Constant(9, 0.9), noise(rows, 2, 3), {1});
      const BlockMatrix J =
          FisherInformation(spec, whitened, record.inputs, false).information(record.inputs);
      const Vector predicted =
          (lifted * Surrogate(whitened, 1).covariance_factor(J)).rowwise().norm();
      const Vector found =
          (spec.model->response(layout).linear * infer(spec, {&record, 1}).parameters().factor)
              .rowwise()
              .norm();
      CHECK(((predicted - found).array().abs() <= tolerance * found.array()).all());
    }
  }
}

TEST_CASE("the gradient agrees with differences, under coloured noise and an unknown start") {
  const auto spec = parse_specification(
      "model laguerre(2, 0.6, delay = 1, offset = true) input a in [0, 3] rest 1 input b in [-1, "
      "1] "
      "output y output z prior normal(0.5, 1) property p = G[0,9] y + z <= 6");
  Posterior posterior = infer(spec, {});
  posterior.noise = {{Eigen::Vector2d(1.1, -0.3), 0.7}, {{}, 3}};
  const WhitenedPosterior whitened(spec, posterior);
  const Rows inputs = noise(40, 2, 1);
  const Rows move = 1e-5 * noise(40, 2, 2);
  Objective objective{FisherInformation(spec, whitened, inputs, true), Surrogate(whitened, 3)};
  for (const Matrix& normals : {Matrix(10, 0), Matrix(noise(10, 5, 3))}) {
    objective.surrogate.add(normals, 0.3);
    Rows gradient;
    objective(inputs, &gradient);
    CHECK((objective(inputs + move) - objective(inputs - move)) / 2 /
              gradient.cwiseProduct(move).sum() ==
          doctest::Approx(1).epsilon(1e-5));
  }
}

TEST_CASE("the default finds a known optimum, and is no worse than any baseline") {
  const auto spec = parse_specification(
      "model fir(2) input u in [-1, 1] output y prior normal([1, -1], 0.05) noise white(0.2) "
      "records(start = rest) property p = G[1,2] y <= 2");
  // The margin is 2 - (θ1 - θ2), so the best input alternates.
  const Design best = free_design(spec, {9});
  const Rows alternating = Eigen::Vector2d(1, -1).replicate(5, 1).topRows(9);
  CHECK(*best.wrong.after <= *evaluate(spec, {}, alternating).wrong.after + 5e-4);

  const auto study = parse_specification(paper);
  const double ours = *free_design(study, {101}).wrong.after;
  for (const Criterion criterion : {Criterion::relaxed, Criterion::d_optimal, Criterion::none}) {
    CHECK(ours <= *free_design(study, {101, criterion}).wrong.after + 1e-3);
    CHECK(ours < *free_design(study, {101, criterion, Multisine{}}).wrong.after);
  }
}

TEST_CASE("inputs keep their ranges, assumptions and hold to the last bit") {
  struct Case {
    const char* assumption;
    bool (*holds)(double a, double b);
  };
  const std::vector<Case> cases{
      {"0.3 * a + 0.7 * b <= 0.41", [](double a, double b) { return 0.3 * a + 0.7 * b <= 0.41; }},
      {"a - b < 0.3", [](double a, double b) { return a - b < 0.3; }},
      {"2 * a == b", [](double a, double b) { return 2 * a == b; }}};
  Index hold = 1;
  for (const Case& test : cases) {
    const auto spec = parse_specification(two_inputs(test.assumption));
    for (const auto& signal : {std::optional<Multisine>{}, std::optional(Multisine{23.5, 3})}) {
      // The range of a leaves out its rest.
      const Rows u =
          design(spec, {}, {47, Criterion::decision, signal, {{"a", 0.15, 0.7}}, hold}).inputs;
      REQUIRE(u.rows() == 47);
      for (Index t = 0, changed = 0; t < u.rows(); ++t) {
        CHECK((0.15 <= u(t, 0) && u(t, 0) <= 0.7 && -0.3 <= u(t, 1) && u(t, 1) <= 1.1));
        CHECK(test.holds(u(t, 0), u(t, 1)));
        if (t > 0 && u.row(t) != u.row(t - 1)) CHECK(t - std::exchange(changed, t) >= hold);
      }
      hold = hold % 4 + 1;
    }
  }
}

TEST_CASE("a multisine is periodic, has no mean and touches a limit") {
  const Rows u =
      free_design(parse_specification(paper), {40, Criterion::d_optimal, Multisine{}}).inputs;
  CHECK(u.topRows(30).isApprox(u.bottomRows(30), 1e-12));
  CHECK(std::abs(u.topRows(10).sum()) < 1e-12);
  CHECK(u.cwiseAbs().maxCoeff() == doctest::Approx(0.2));
}

TEST_CASE("the same seed gives the same design on any number of threads") {
  const auto spec = parse_specification(two_inputs("a + b <= 1"));
  DesignOptions options{50};
  const Design many = design(spec, {}, options);
  options.verify.execution.threads = 1;
  const Design one = design(spec, {}, options);
  CHECK(one.inputs == many.inputs);
  CHECK(one.wrong.after == many.wrong.after);
  CHECK(evaluate(spec, {}, one.inputs).wrong.after == one.wrong.after);
}

TEST_CASE("what cannot be told is absent, and a note says why") {
  const Design first = free_design(
      parse_specification("input u in [2, 8] rest 5 output y property p = G y <= 1"), {200});
  CHECK((!first.wrong.now && !first.wrong.after && mentions(first, "Nothing is known")));
  CHECK((first.inputs.minCoeff() == 2 && first.inputs.maxCoeff() == 8 && first.expected.empty()));

  const Design deaf = design(parse_specification(gain("X y <= 1", "")), {}, {20});
  CHECK((deaf.wrong.now && !deaf.wrong.after && mentions(deaf, "noise level")));

  const Design brief = free_design(parse_specification(paper), {1});
  CHECK((brief.wrong.after == brief.wrong.now && mentions(brief, "takes 2 rows")));

  CHECK(mentions(design(parse_specification(gain("X y <= 9")), {}, {20}), "already decided"));

  DesignOptions starved{20};
  starved.verify.budget = 1;
  const Design hard =
      design(parse_specification(gain("G[1,9] (y <= 0.5 | X y >= -0.5)")), {}, starved);
  CHECK((!hard.wrong.now && !hard.wrong.after && mentions(hard, "too long")));

  const Record loud{noise(100, 1, 1), 50 * noise(100, 1, 2)};
  const Design misfit = design(parse_specification(paper), {&loud, 1}, {20});
  CHECK((!misfit.wrong.now && misfit.properties[0].verdict == Verdict::misfit));
}

TEST_CASE("bad options are refused") {
  const auto spec = parse_specification(two_inputs("a + b <= 1"));
  const auto with = [&](std::vector<TestRange> ranges) {
    return design(spec, {}, {.rows = 9, .ranges = std::move(ranges)});
  };
  CHECK_THROWS_AS(with({{"c", 0, 1}}), std::invalid_argument);
  CHECK_THROWS_AS(with({{"a", 1, 0}}), std::invalid_argument);
  CHECK_THROWS_AS(with({{"a", 0, 1}, {"a", 0, 2}}), std::invalid_argument);
  CHECK_THROWS_AS(with({{"a", 2, 3}}), grammar::SourceError);
  CHECK_THROWS_AS(std::ignore = design(spec, {}, {0}), std::invalid_argument);
  CHECK_THROWS_AS(std::ignore = design(spec, {}, {max_experiment_rows + 1}), solver::LimitError);
  CHECK_THROWS_AS(std::ignore = design(spec, {}, {9, Criterion::decision, Multisine{1.5}}),
                  std::invalid_argument);
}

}  // namespace
}  // namespace ltlpc::runtime
