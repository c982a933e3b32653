#include "ltlpc/runtime/rule.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "ltlpc/runtime/design.hpp"
#include "ltlpc/runtime/simulate.hpp"
#include "ltlpc/runtime/wording.hpp"
#include "support/text.hpp"

namespace ltlpc::runtime {
namespace {

/// y(1) = theta·u(0), with theta ~ N(mean, 0.1²).
compiler::Specification gain(double mean, const std::string& formula = "X y <= 2") {
  return compiler::parse_specification(fmt::format(
      "model fir(1) input u in [-1, 1] output y noise white(0.0001) prior normal({}, 0.01) "
      "property p = {}",
      mean, formula));
}

TEST_CASE("whatever the findings and their order, numbers that are given decide alone") {
  std::mt19937 random(1);
  for (int trial = 0; trial < 5000; ++trial) {
    const double inside = std::array{0.001, 0.04, 0.5, 0.96, 0.999}[random() % 5];
    const Numbers numbers{.mass = {inside, 1 - inside, random() % 2 == 0 ? 0 : 0.005},
                          .input_scale = static_cast<double>(random() % 2)};
    std::vector<Finding> findings(random() % 4);
    for (Finding& finding : findings) {
      finding = {.check = static_cast<Cause>(random() % static_cast<int>(Cause::more_data)),
                 .status = static_cast<Status>(random() % 3),
                 .size = static_cast<double>(random() % 3),
                 .reference = 1};
    }
    const Ruling ruling = rule(numbers, findings, 0.95);
    const double needed = 0.95 + 3 * numbers.mass.error;
    const bool decided = ruling.verdict == Verdict::holds || ruling.verdict == Verdict::violated;
    REQUIRE(decided == !ruling.reason);
    REQUIRE((ruling.verdict == Verdict::holds) == (ruling.supported && inside > needed));
    REQUIRE((ruling.verdict == Verdict::violated) == (ruling.supported && 1 - inside > needed));
    if (std::ranges::contains(findings, Status::misfit, &Finding::status)) {
      REQUIRE((ruling.verdict == Verdict::misfit && !ruling.supported));
    }
    std::ranges::shuffle(findings, random);
    const Ruling again = rule(numbers, findings, 0.95);
    REQUIRE((again.verdict == ruling.verdict && again.reason == ruling.reason));
  }
}

TEST_CASE("an undecided property names what stands in the way") {
  const auto reason = [](const solver::Mass& mass) { return rule({mass}, {}, 0.95).reason; };
  CHECK(reason({0.9, 0.1, 0.001}) == Cause::more_data);
  CHECK(reason({0.5, 0.5, 0.02, false, false}) == Cause::more_data);
  CHECK(reason({0.96, 0.04, 0.02, false, false}) == Cause::budget);
  CHECK(reason({0.8, 0.01, 0.001}) == Cause::linearity);
  CHECK(reason({0.6, 0.3, 0.001}) == Cause::more_data);
}

TEST_CASE("a declared model's verdict stands only if a far better model reaches it too") {
  const auto judged = [](double declared, double rival) {
    const compiler::Specification spec = gain(declared);
    Identified plant = identify(spec, {});
    plant.rival = std::make_shared<Identified>(identify(gain(rival), {}));
    return assess(spec, spec.properties[0], plant);
  };
  for (const auto& [declared, rival, verdict] : {std::tuple{1.0, 3.0, Verdict::misfit},
                                                 {3.0, 1.0, Verdict::misfit},
                                                 {1.0, 2.0, Verdict::undecided}}) {
    const Assessment answer = judged(declared, rival);
    CHECK(answer.verdict == verdict);
    CHECK(answer.reason == Cause::model_error);
    CHECK_FALSE(answer.supported());
  }
  CHECK(judged(3, 2).verdict == Verdict::violated);
  CHECK(judged(3, 2).promises.empty());
  const Assessment agreed = judged(1, 1.5);
  CHECK(agreed.verdict == Verdict::holds);
  CHECK(agreed.promises.at(0).limits.at(0).value == doctest::Approx(1.6645).epsilon(1e-3));
}

TEST_CASE("a premise that no probable plant meets gives no verdict") {
  const compiler::Specification spec = gain(1, "X y >= 5 -> X[2] y <= 0");
  const Assessment answer = verify(spec, {}).properties[0];
  CHECK(answer.verdict == Verdict::undecided);
  CHECK(answer.reason == Cause::vacuous);
  CHECK_FALSE(answer.supported());
}

TEST_CASE("nothing holds more than the tested range's width beyond it, unless it is declared") {
  std::mt19937 random(1);
  const Rows inputs = Rows::NullaryExpr(300, 1, [&] { return random() % 2 == 0 ? 1.0 : -1.0; });
  const std::vector records{simulate(gain(1), Vector::Ones(1), inputs, {.noise_seed = 1})};
  const auto with = [](const std::string& lines, double limit = 9) {
    return compiler::parse_specification(
        fmt::format("{}\noutput y property p = G[0,5] y <= {}", lines, limit));
  };
  const auto answer = [&](const compiler::Specification& spec) {
    return verify(spec, records, {.error = 0.01}).properties[0];
  };
  const compiler::Specification far = with("input u in [-1, 3.1]");
  CHECK(answer(far).reason == Cause::input_range);
  CHECK_FALSE(answer(far).supported());
  const Design next = design(far, records, {.rows = 20, .criterion = Criterion::none});
  CHECK(next.properties[0].reason == Cause::input_range);
  CHECK_FALSE(next.properties[0].wrong.now);
  CHECK(answer(with("input u in [-1, 3]")).verdict == Verdict::holds);
  CHECK(answer(with("input u in [-1, 5] assume u <= 2")).verdict == Verdict::holds);

  const Assessment violated = answer(with("input u in [-1, 5]", 2));
  CHECK(violated.verdict == Verdict::violated);
  CHECK(violated.promises.empty());
  const Assessment linear = answer(with("model linear\ninput u in [-1, 5]"));
  CHECK(linear.verdict == Verdict::holds);
  CHECK(testing::contains(linear.notes.at(0), "far outside all that was logged"));
}

TEST_CASE("the risk in words covers the plants that count for neither side") {
  const compiler::Specification spec = gain(1);
  Assessment assessment;
  assessment.mass = {0.96, 0, 0.01};
  CHECK(wording::explanation(spec, spec.properties[0], {}, assessment, 0.95).at(0) ==
        "Confidence 96.00% (risk 0 to 0.04 \u00B1 0.01); a verdict needs 95% either way, by three "
        "times that error.");
}

}  // namespace
}  // namespace ltlpc::runtime
