#include "decide/refutation.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>
#include <random>

#include "decide/excursion.hpp"
#include "ltlpc/compiler/monitor.hpp"
#include "ltlpc/runtime/simulate.hpp"
#include "ltlpc/runtime/verify.hpp"
#include "support/formulas.hpp"
#include "support/plants.hpp"
#include "support/text.hpp"

namespace ltlpc::runtime {
namespace {

using compiler::Flags;
using compiler::Monitor;
using compiler::Node;

Vector white(Index rows, double deviation, unsigned seed) {
  std::mt19937 random(seed);
  std::normal_distribution<> normal(0, deviation);
  return Vector::NullaryExpr(rows, [&] { return normal(random); });
}

/// `high` and 0 in turn, each for `hold` rows.
Vector square(Index rows, Index hold, double high = 1) {
  return Vector::NullaryExpr(rows, [&](Index t) { return t / hold % 2 == 0 ? high : 0; });
}

/// y = 20 + a lag of gain 10 with this pole, and noise of 0.05.
Record logged(const Vector& input, double pole = 0.8) {
  const Vector impulse = Vector::NullaryExpr(
      input.size(), [&](Index t) { return t > 0 ? 10 * (1 - pole) * std::pow(pole, t - 1) : 0; });
  return {input,
          test::convolve(impulse, input).array() + 20 + white(input.size(), 0.05, 1).array()};
}

/// The rows that break a formula, given the true dynamics.
std::optional<RowSpan> refuted(const Record& record, const std::string& formula,
                               const std::string& lines = "records(start = rest)",
                               double pole = 0.8) {
  const auto spec = compiler::parse_specification(
      fmt::format("model state_space({}, {}, offset = true) input u in [0, 1] output y\n{}\n"
                  "property p = {}",
                  pole, 1 - pole, lines, formula));
  const auto found = verify(spec, {&record, 1}, {.error = 0.05}).properties[0].refutation;
  return found ? std::optional(found->rows) : std::nullopt;
}

/// The textbook meaning, on a trace whose last row lasts.
bool is_true(const compiler::Property& property, const std::vector<Flags>& failing,
             std::size_t index, Index t) {
  const Node& node = property.nodes[index];
  const auto part = [&](std::size_t i, Index delay) {
    return is_true(property, failing, node.children[i], t + delay);
  };
  if (node.kind == Node::Kind::comparison) {
    return !failing[index][std::min(t, failing[index].size() - 1)];
  }
  if (node.kind == Node::Kind::all) return part(0, 0) && part(1, 0);
  if (node.kind == Node::Kind::any) return part(0, 0) || part(1, 0);
  const bool some = node.kind == Node::Kind::eventually || node.kind == Node::Kind::until;
  for (Index i = node.window.first; i <= node.window.last; ++i) {
    bool value = part(node.children.size() - 1, i);
    for (Index j = 0; j < i && node.children.size() > 1; ++j) {
      value = some ? value && part(0, j) : value || part(0, j);
    }
    if (value == some) return some;
  }
  return !some;
}

TEST_CASE("the monitor gives the textbook meaning, and a decisive row does break the formula") {
  constexpr Index rows = 12;
  std::mt19937 random(1);
  int decisive = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    compiler::Property property{.nodes = std::vector<Node>(3, {Node::Kind::comparison})};
    std::vector<Flags> failing;
    while (failing.size() < 3) {
      failing.emplace_back(Flags::NullaryExpr(rows, [&] { return random() % 3 > 0; }));
    }
    while (property.nodes.size() < 6) {
      const std::size_t known = property.nodes.size();
      const auto first = static_cast<Index>(random() % 3);
      Node node{static_cast<Node::Kind>(1 + random() % 6),
                {known - 1},
                {first, first + static_cast<Index>(random() % 4)}};
      if (node.kind != Node::Kind::always && node.kind != Node::Kind::eventually) {
        node.children.insert(node.children.begin() + static_cast<Index>(random() % 2),
                             random() % (known - 1));
      }
      property.nodes.push_back(node);
    }
    Monitor monitor(property, rows, [&](std::size_t node) { return failing[node]; });
    for (Index t = 0; t < rows; ++t) {
      REQUIRE(monitor.fails(5)[t] == !is_true(property, failing, 5, t));
    }
    Flags first_row = Flags::Constant(rows, false);
    first_row[0] = true;
    for (const auto& [node, flags] : monitor.decisive_rows(5, first_row)) {
      for (Index t = 0; t < rows; ++t) {
        std::vector<Flags> changed = failing;
        changed[node][t] = true;
        decisive += flags[t] ? 1 : 0;
        REQUIRE_FALSE((flags[t] && is_true(property, changed, 5, 0)));
      }
    }
  }
  CHECK(decisive > 2000);
}

TEST_CASE("the white level is found beside a large signal, and never far too low") {
  const Vector wave =
      Vector::NullaryExpr(4000, [](Index t) { return 50 * std::sin(0.01 * double(t)); });
  CHECK(white_level({wave, wave + white(4000, 0.1, 1)}, 0) == doctest::Approx(0.105).epsilon(0.01));
  for (unsigned seed = 0; seed < 200; ++seed) {
    REQUIRE(white_level({wave.head(60), white(60, 1, seed)}, 0) > 0.75);
  }
  CHECK(std::isinf(white_level({wave.head(8), white(8, 1, 1)}, 0)));
}

TEST_CASE("a sensor that sits right on a limit refutes nothing, whatever its faults") {
  constexpr Index rows = 3000;
  for (unsigned seed = 0; seed < 20; ++seed) {
    const Vector noise = white(rows, 1, seed);
    const Vector wild =
        (white(rows, 1, 100 + seed).array() > 2.3).select(Vector::Constant(rows, 500), noise);
    const Vector rounded = 5 * ((noise.array() - 3) / 5).round() + 3;
    const Vector held = Vector::NullaryExpr(rows, [&](Index t) { return noise[t / 8]; });
    const Vector sparse = (noise.reverse().array() > 0).select(noise, std::nan(""));
    for (const Vector& readings : {noise, wild, rounded, held, sparse}) {
      REQUIRE_FALSE(excursion(readings / white_level({noise, readings}, 0), 1, rows));
    }
  }
}

TEST_CASE("a long slight excursion is found, and so are brief peaks that recur") {
  Vector scores = white(3000, 1, 1).array() - 3;
  scores.segment(1000, 200).array() += 4.2;
  const compiler::Interval found = excursion(scores, 1, 3000).value();
  CHECK(std::abs(found.first - 1000) < 10);
  CHECK(std::abs(found.last - 1199) < 10);
  const Vector peaks = Vector::NullaryExpr(600, [](Index t) { return t % 20 < 3 ? 9 : -30; });
  CHECK(excursion(peaks, 1, 600));
  CHECK_FALSE(excursion(peaks.head(60), 1, 600));
}

TEST_CASE("the rows named are those in which the output passes its limit") {
  Vector step = square(200, 100).reverse();
  // 10 (1 - 0.8^k) passes 9 at k = 11.
  const RowSpan rows = refuted(logged(step), "G y <= 29").value();
  CHECK(rows.first == 111);
  CHECK(rows.last == 199);
  CHECK(refuted(logged(step), "G[50,60] y - rest(y) <= 9"));
  CHECK_FALSE(refuted(logged(step), "G y <= 30"));
  CHECK(refuted(logged(step), "G[1,50] y - 5 * prev(u) <= 24"));
  CHECK_FALSE(refuted(logged(step), "G[1,50] y - 5 * prev(u) <= 25"));
}

TEST_CASE("only rows that the property speaks of count") {
  // The input leaves its range, or breaks an assumption.
  CHECK_FALSE(refuted(logged(square(400, 50, 1.5)), "G y <= 30.2"));
  CHECK(refuted(logged(square(400, 50)), "G y <= 26"));
  CHECK_FALSE(
      refuted(logged(square(400, 50)), "G y <= 26", "records(start = rest) assume u <= 0.5"));

  // The record starts hot, from inputs that it does not hold.
  Vector input = square(900, 150);
  input.head(150) *= 3;
  const Record whole = logged(input, 0.97);
  const Record cooling{whole.inputs.bottomRows(750), whole.outputs.bottomRows(750)};
  CHECK_FALSE(refuted(cooling, "G y <= 30.5", "", 0.97));
  CHECK(refuted(cooling, "G y <= 28", "", 0.97).value().first > 150);

  // In 20 rows a slow plant gets to 10 (1 - 0.97^20) = 4.56, and in 60 rows to 8.4.
  const Record slow = logged(square(900, 150), 0.97);
  CHECK_FALSE(refuted(slow, "G[0,20] y <= 24.7", "records(start = rest)", 0.97));
  CHECK(refuted(slow, "G[0,60] y <= 24.7", "records(start = rest)", 0.97).value().last <= 60);
}

TEST_CASE("a premise picks the rows") {
  const Record record = logged(square(600, 50));
  CHECK(refuted(record, "G[0,40] u >= 1 -> G[20,40] y >= 30.5"));
  CHECK_FALSE(refuted(record, "G[0,40] u >= 1 -> G[20,40] y >= 29.5"));
  CHECK_FALSE(refuted(record, "G[0,40] u <= 0.5 -> G[0,40] y <= 25.1"));
  CHECK(refuted(record, "G[0,40] u >= 1 -> F[0,40] y >= 31"));
  CHECK_FALSE(refuted(record, "G[0,40] u >= 1 -> F[0,40] y >= 29.9"));
  CHECK(refuted(record, "G[0,60] (G[0,20] u <= 0 -> X[20] y <= 19.7)"));
  CHECK_FALSE(refuted(record, "G[0,60] (G[0,20] u <= 0 -> X[20] y <= 20.2)"));
  CHECK(refuted(record, "G[0,60] (y <= 29 | y >= 31)"));
  CHECK_FALSE(refuted(record, "G[0,60] (y <= 29 | y >= 28)"));
}

TEST_CASE("declared wandering excuses a level, and no rate") {
  const Record record = logged(square(1200, 10));
  CHECK(refuted(record, "G[0,99] y <= 27", ""));
  CHECK_FALSE(refuted(record, "G[0,99] y <= 27", "noise coloured()"));
  CHECK(refuted(record, "G[1,99] y - prev(y) <= 0.2", "noise coloured()"));
  CHECK_FALSE(refuted(record, "G[1,99] y - prev(y) <= 2", "noise coloured()"));
}

TEST_CASE("no record of a plant refutes a formula that holds for it") {
  std::mt19937_64 random(1);
  std::uniform_real_distribution<> uniform(-1, 1);
  testing::FormulaMaker maker{random, 2, 2, [&] { return 2 * uniform(random); }, 8};
  const Vector theta{{0.5, 0.3, -0.4, 0.2, 0.1, 0.6, 0.3, -0.2}};
  int held = 0;
  int refutations = 0;
  for (int trial = 0; trial < 300; ++trial) {
    const std::string text = fmt::format(
        "model fir(2) input u0 in [-1, 1] input u1 in [-1, 1] output y0 output y1 "
        "noise white(1e-6) {} property p = G[1,{}] ({})",
        trial % 2 == 0 ? "records(start = rest)" : "", 1 + maker.below(6), maker.make(2).text());
    CAPTURE(text);
    compiler::Specification spec;
    // Some formulas are refused, as saying nothing.
    if (!testing::message_of([&] { spec = compiler::parse_specification(text); }).empty()) continue;
    // Long holds, some of them out of range; and a gap in time.
    const Rows levels = Rows::NullaryExpr(20, 2, [&] { return 1.2 * uniform(random); });
    const Rows inputs =
        Rows::NullaryExpr(300, 2, [&](Index t, Index i) { return levels(t / 15, i); });
    Record record = simulate(spec, theta, inputs, {.noise_seed = trial});
    record.breaks = {150, 151};
    record.outputs(maker.below(300), 0) = std::nan("");
    const Identified plant = identify(spec, {record});
    const bool found = Refuter(spec, plant, Rows::Zero(1, 2))(spec.properties[0]).has_value();
    const bool holds = compiler::check(spec, spec.properties[0], theta).verdict == Verdict::holds;
    REQUIRE_FALSE((found && holds));
    held += holds ? 1 : 0;
    refutations += found ? 1 : 0;
  }
  CHECK(held > 30);
  CHECK(refutations > 30);
}

TEST_CASE("rows that break a property overrule a model that is sure of it") {
  // The prior fixes half the true gain, which the checks would find too.
  const auto spec = compiler::parse_specification(
      "model state_space(0.8, 0.2, offset = 20) input u in [0, 1] output y prior normal(5, 0.01) "
      "records(start = rest) property broken = G y <= 28 property seen = G y <= 22 "
      "property kept = G y in [10, 35]");
  Identified plant = identify(spec, {});
  plant.summary = identify(spec, {logged(square(400, 50))}).summary;
  plant.records = std::make_shared<std::vector<Record>>(1, logged(square(400, 50)));
  const std::vector<Assessment> answers = decide(spec, plant).properties;

  CHECK(answers[0].verdict == Verdict::misfit);
  CHECK(answers[0].reason == Cause::refuted);
  CHECK_FALSE(answers[0].supported());
  CHECK_FALSE(answers[0].margin);
  CHECK(answers[1].verdict == Verdict::violated);
  CHECK(testing::contains(answers[1].notes.at(0), "In data rows"));
  // Only the lower side may be promised, since the log reaches 30.
  CHECK(answers[2].verdict == Verdict::holds);
  CHECK(answers[2].broken_promise);
  REQUIRE(answers[2].promises.at(0).limits.size() == 1);
  CHECK(answers[2].promises[0].limits[0].value == doctest::Approx(20));
}

}  // namespace
}  // namespace ltlpc::runtime
