#include "ltlpc/compiler/feasible_set.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <random>

#include "ltlpc/compiler/check.hpp"
#include "support/convex_specs.hpp"
#include "support/text.hpp"

namespace ltlpc::testing {
namespace {

using compiler::CompileOptions;
using compiler::parse_specification;
using solver::Description;
using solver::SetKind;

const std::string signals = " input u in [-0.2, 0.2] output y ";

Description compile(const std::string& text, const CompileOptions& options = {}) {
  const compiler::Specification spec = parse_specification(text);
  return compiler::feasible_set(spec, spec.properties[0], options);
}

std::string refusal(const std::string& text, const CompileOptions& options = {}) {
  return message_of([&] { std::ignore = compile(text, options); });
}

Index facets(const std::string& text) { return compile(text).inequalities.b.size(); }

double least_slack(const solver::Polyhedron& set, const Vector& theta) {
  return set.b.size() == 0 ? HUGE_VAL : (set.b - set.H * theta).minCoeff();
}

Vector random_vector(Index size, std::mt19937_64& random) {
  std::normal_distribution<double> normal;
  return Vector::NullaryExpr(size, [&] { return normal(random); });
}

bool same(const solver::Polyhedron& a, const solver::Polyhedron& b) {
  return a.b.size() == b.b.size() && a.H == b.H && a.b == b.b;
}

/// The least slack of Lemma 4's own inequality, over the initial vertices.
double lemma_slack(const compiler::Specification& spec, const compiler::Lemma4& lemma,
                   const Vector& theta) {
  const Index states = spec.model->states();
  const auto by_output = theta.reshaped(spec.model->parameters_per_output(), spec.model->outputs);
  const Vector c = by_output.topRows(states).reshaped();
  const Vector d = by_output.bottomRows(by_output.rows() - states).reshaped();
  const Matrix per_state = Vector(lemma.N * c).reshaped(states, lemma.b.size());
  double least = HUGE_VAL;
  for (const Vector& x : corners(spec.initial_set, states)) {
    least = std::min(least,
                     (lemma.b - per_state.transpose() * x - lemma.K * c - lemma.D * d).minCoeff());
  }
  return least;
}

TEST_CASE("the factors, Lemma 4 multiplied out, the facets and simulation of every input agree") {
  std::mt19937_64 random(1);
  int inside = 0;
  int outside = 0;
  for (int seed = 1000; seed < 1200; ++seed) {
    const std::string text = random_convex_spec(seed).text();
    INFO(text);
    const compiler::Specification spec = parse_specification(text);
    const compiler::Lemma4 lemma = compiler::lemma4(spec, spec.properties[0]);
    const Description set = compiler::feasible_set(spec, spec.properties[0]);
    const SimulatedRows<double> simulated(spec);
    for (const double scale : {0.1, 0.3, 1.0, 3.0}) {
      const Vector theta = scale * random_vector(spec.model->parameters(), random);
      double wanted = HUGE_VAL;
      for (const std::vector<double>& row : simulated.rows) {
        wanted = std::min(wanted, row.back() - Vector::Map(row.data(), theta.size()).dot(theta));
      }
      CHECK(compiler::check(spec, spec.properties[0], theta).margin.value() ==
            doctest::Approx(wanted).epsilon(1e-11));
      CHECK(lemma_slack(spec, lemma, theta) == doctest::Approx(wanted).epsilon(1e-11));
      CHECK(least_slack(lemma.inequalities, theta) == doctest::Approx(wanted).epsilon(1e-11));
      if (std::abs(wanted) < 1e-9) continue;
      CHECK((least_slack(set.inequalities, theta) >= 0) == (wanted > 0));
      ++(wanted > 0 ? inside : outside);
    }
  }
  CHECK(inside > 100);
  CHECK(outside > 100);
}

TEST_CASE("the order of conjuncts and the number of threads change no byte") {
  for (int seed = 2000; seed < 2150; ++seed) {
    ConvexSpec spec = random_convex_spec(seed);
    INFO(spec.text());
    const Description first =
        compile(spec.text(), {.generators = true, .execution = {.threads = 1}});
    std::ranges::reverse(spec.conjuncts);
    const Description second =
        compile(spec.text(), {.generators = true, .execution = {.threads = 3}});
    CHECK(same(first.inequalities, second.inequalities));
    REQUIRE(first.generators->vertices.rows() == second.generators->vertices.rows());
    CHECK(first.generators->vertices == second.generators->vertices);
  }
}

TEST_CASE("generators in general position give the count of an arrangement's cells") {
  // 2·Σ_{i<n} C(k-1, i).
  CHECK(facets("model laguerre(4, 0.4)" + signals + "property p = G[1,40] abs(y) <= 1") == 19840);
  CHECK(facets("model kautz(6, 0.9, 0.7)" + signals + "property p = G[1,14] y <= 1") == 4760);
  // A few signs here are zero for a pole of 4/5, and out of a double's reach for 0.8.
  CHECK(facets("model laguerre(4, 0.8)" + signals + "property p = G[1,30] y - prev(y) <= 1") ==
        8180);
  // The last generators agree to 140 digits in direction.
  CHECK(facets("model state_space([0.9, 1, 2; 0, 0.001, 1; 0, 0, -0.0003], [1, 1, 1])" + signals +
               "property p = G[1,48] abs(y) <= 1") == 2 * (1 + 47 + 47 * 46 / 2));
  // Two inputs multiply, and a quarter turn repeats its generators.
  CHECK(facets("model laguerre(2, 0.4) input v in [-1, 1]" + signals +
               "property p = G[1,12] abs(y) <= 1") == 24 * 24);
  CHECK(facets("model state_space([0, -1; 1, 0], [1, 0])" + signals +
               "property p = G[1,200] abs(y) <= 1") == 4);
}

TEST_CASE("one limit has two vertices for each line in which its hyperplanes meet") {
  const std::string text = "model laguerre(5, 0.8)" + signals + "property p = G[1,12] abs(y) <= 1";
  const Rows vertices = compile(text, {.generators = true}).generators->vertices;
  CHECK(vertices.rows() == 2 * 495);  // C(12, 4)
  // A second limit that cuts nothing sends it by the walk.
  CHECK(compile(text + " & X y <= 1e9", {.generators = true}).generators->vertices == vertices);
}

TEST_CASE("units change no count") {
  const auto counts = [](double input, double output) {
    const Description set =
        compile(fmt::format("model laguerre(3, 0.6) input u in [-{0}, 2 * {0}] output y "
                            "property p = G[1,8] (-{1} <= y <= 3 * {1} & abs(y - prev(y)) <= {1})",
                            input, output),
                {.generators = true});
    return std::pair(set.inequalities.b.size(), set.generators->vertices.rows());
  };
  for (const double input : {0x1p-200, 0x1p-30, 0x1p40}) {
    for (const double output : {0x1p-90, 0x1p300}) CHECK(counts(input, output) == counts(1, 1));
  }
}

TEST_CASE("a range that is symmetric but for rounding gives no facet twice") {
  CHECK(facets("model laguerre(3, 0.6) input u in [0.1, 0.5] rest 0.3 output y property p = G[1,8] "
               "abs(y) <= 1") == 58);
}

TEST_CASE("a limit at rest keeps the smallest generators") {
  // Each of theta·A^j·B must not be negative, and the first and the last imply the others.
  // The last is too small for a double.
  const Description set =
      compile("model laguerre(2, 0.002) input u in [0, 1] output y property p = G[1,150] y >= 0");
  REQUIRE(set.inequalities.b.size() == 2);
  const Vector slopes = set.inequalities.H.col(1).cwiseQuotient(set.inequalities.H.col(0));
  CHECK(slopes.minCoeff() == doctest::Approx(-0.002));
  CHECK(slopes.maxCoeff() == doctest::Approx(149 * (500 - 0.002) - 0.002));
}

TEST_CASE("a comparison far from the set costs nothing, however many rows it has") {
  const std::string tight = "model laguerre(6, 0.8)" + signals + "property p = G[1,8] abs(y) <= 1";
  CHECK(
      same(compile(tight + " & G[1,150] abs(y) <= 1e9").inequalities, compile(tight).inequalities));
}

TEST_CASE("a strict comparison is closed unless it has the row 0 < 0") {
  const std::string plant = "model fir(1) input u in [0, 1] output y property p = ";
  CHECK(compile(plant + "X y < 0").kind == SetKind::empty);
  CHECK(compile(plant + "X y <= 0").kind == SetKind::unbounded);
  CHECK(compile(plant + "X y < 1").kind == SetKind::unbounded);
  CHECK(compile(plant + "u < 1").kind == SetKind::empty);
  CHECK(compile(plant + "u <= 1").kind == SetKind::everything);
}

/// Along random rays from a point inside, the compiled set must end within the true one, and past
/// that of limits moved by the tolerance. `formula` has the factor on the limits as its {0}.
void check_endless(const std::string& plant, const std::string& formula, const Vector& centre) {
  constexpr double tolerance = 1e-3;
  const auto with = [&](double factor) {
    return parse_specification(plant +
                               " property p = " + fmt::format(fmt::runtime(formula), factor));
  };
  const compiler::Specification whole = with(1);
  const compiler::Specification moved = with(1 - tolerance);
  INFO(whole.source.text);
  const solver::Polyhedron set =
      compiler::feasible_set(whole, whole.properties[0], {.tolerance = tolerance}).inequalities;
  REQUIRE(least_slack(set, centre) > 0);
  std::mt19937_64 random(2);
  for (int ray = 0; ray < 30; ++ray) {
    const Vector direction = random_vector(centre.size(), random);
    const Vector edge =
        centre + direction / (set.H * direction).cwiseQuotient(set.b - set.H * centre).maxCoeff();
    CHECK(compiler::check(whole, whole.properties[0], edge).margin.value() > -1e-13);
    CHECK(compiler::check(moved, moved.properties[0], edge).margin.value() < 1e-13);
  }
}

TEST_CASE("an always with no end lies inside the true set, and within the tolerance") {
  check_endless("model laguerre(3, 0.7)" + signals, "G abs(y) <= {0}", Vector::Zero(3));
  check_endless("model kautz(2, 0.9, 0.5) input u in [0, 1] output y",
                "G[400,inf] (-{0} <= y <= 2 * {0})", Vector::Zero(2));
  check_endless(
      "model laguerre(2, -0.6, delay = 2)" + signals + "initial box([0, -0.1], [0.2, 0.1])",
      "X G (abs(y) <= {0} & abs(y - prev(y)) <= {0})", Vector::Zero(2));
  check_endless("model state_space([0.5, 0; 0, -0.9], [1, 0])" + signals + "initial point([0, 1])",
                "G abs(y) <= {0}", Vector::Zero(2));
  check_endless("model laguerre(2, 0.5, offset = true)" + signals,
                "G ({0} * (4 - rest(y)) <= y - rest(y) <= {0} * (9 - rest(y)))", Vector{{0, 0, 6}});
}

TEST_CASE("whatever an always with no end lets in satisfies it") {
  std::mt19937_64 random(3);
  int inside = 0;
  for (int seed = 3000; seed < 3120; ++seed) {
    ConvexSpec finite = random_convex_spec(seed);
    for (std::string& conjunct : finite.conjuncts) {
      const std::size_t comma = conjunct.find(',');
      conjunct.replace(comma + 1, conjunct.find(']') - comma - 1, "inf");
    }
    INFO(finite.text());
    const compiler::Specification spec = parse_specification(finite.text());
    if (spec.model->parameters() > 3) continue;
    solver::Generators found;
    const std::string refused = message_of([&] {
      found =
          compiler::feasible_set(spec, spec.properties[0], {.generators = true, .tolerance = 0.05})
              .generators.value();
    });
    if (!refused.empty()) {
      CHECK((contains(refused, "stable") || contains(refused, "can be guaranteed")));
      continue;
    }
    for (Index i = 0; i < found.vertices.rows(); i += 1 + found.vertices.rows() / 10) {
      const Vector theta =
          found.vertices.row(i).transpose() +
          found.rays.transpose() * random_vector(found.rays.rows(), random).cwiseAbs() +
          found.lines.transpose() * random_vector(found.lines.rows(), random);
      CHECK(compiler::check(spec, spec.properties[0], theta).margin.value() >
            -1e-12 * (1 + theta.norm()));
      ++inside;
    }
  }
  CHECK(inside > 100);
}

TEST_CASE("an output that must stay at rest forever leaves only the plant with no gain") {
  const Description set = compile("model laguerre(2, 0.4)" + signals + "property p = G y == 0");
  CHECK(set.kind == SetKind::bounded);
  CHECK(set.equations == 2);
}

TEST_CASE(
    "an always with no end has no sliver of a facet where an unknown offset meets its limit") {
  const solver::Polyhedron set =
      compile("model laguerre(2, 0.4, offset = true)" + signals + "property p = G 4.1 <= y <= 9.3")
          .inequalities;
  // Each side has one row for each of the 2k vertices of one polygon.
  CHECK(set.b.size() % 4 == 0);
  CHECK((set.b.array() == 9.3 || set.b.array() == -4.1).all());
  CHECK((set.H.col(0).array() != 0).all());
}

TEST_CASE("an always with no end is exact for a response that ends") {
  const std::string plant = "model fir(4, delay = 3)" + signals;
  CHECK(same(compile(plant + "property p = G abs(y) <= 1").inequalities,
             compile(plant + "property p = G[0,7] abs(y) <= 1").inequalities));
  CHECK(
      compile("model laguerre(2, 0.5)" + signals + "initial point([1, 1]) property p = G y >= 0.1")
          .kind == SetKind::empty);
}

TEST_CASE("refusals name their cause") {
  const std::string plant = "model laguerre(2, 0.5) input u in [0, 1] output y\nproperty p = ";
  CHECK(contains(refusal(plant + "G y <= 1"), "2:14: error: no polyhedron can be guaranteed"));
  CHECK(contains(refusal(plant + "X y <= 1 & F[1,2] y <= 0"), "2:25: error: `F"));
  CHECK(contains(refusal(plant + "!G[1,2] y <= 0"), "being negated"));
  CHECK(contains(refusal(plant + "X abs(y) >= 1"), "ltlpc verify"));
  CHECK(contains(refusal(plant + "X y <= 1", {.tolerance = 0}), "tolerance"));
  CHECK(contains(refusal("model state_space([[9]], [1])" + signals + "property p = X[900] y <= 1"),
                 "overflow"));
  for (const char* range : {"[-1, 1]", "[-1, 2]"}) {
    CHECK(contains(
        refusal(fmt::format(
            "model laguerre(12, 0.8) input u in {} output y property p = G[1,100] abs(y) <= 1",
            range)),
        "facets, past the limit of 1000000"));
  }
  CHECK(
      contains(refusal("model fir(40)" + signals + "property p = X[40] y <= 1"), "at least 2^25"));
}

TEST_CASE("the limit on facets is met exactly") {
  for (const char* limits : {"abs(y) <= 1", "y <= 1 & abs(y - prev(y)) <= 1"}) {
    const std::string text =
        "model laguerre(3, 0.6)" + signals + "property p = G[1,8] (" + limits + ")";
    const Index count = facets(text);
    CHECK(compile(text, {.max_facets = count}).inequalities.b.size() == count);
    CHECK_THROWS_AS(compile(text, {.max_facets = count - 1}), solver::LimitError);
  }
  const auto spec =
      parse_specification("model fir(1)" + signals + "property p = G[1,4] abs(y) <= 1");
  CHECK(compiler::lemma4(spec, spec.properties[0], 60).b.size() == 60);
  CHECK_THROWS_AS(std::ignore = compiler::lemma4(spec, spec.properties[0], 59), solver::LimitError);
}

TEST_CASE("two threads may compile at once") {
  const std::string text =
      "model laguerre(3, 0.6) input u in [-1, 2] output y property p = G[1,20] abs(y) <= 1";
  auto other = std::async(std::launch::async, [&] { return compile(text); });
  const Description own = compile(text);
  CHECK(same(own.inequalities, other.get().inequalities));
}

}  // namespace
}  // namespace ltlpc::testing
