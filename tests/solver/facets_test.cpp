#include "ltlpc/solver/facets.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <set>

#include "exact/wide.hpp"
#include "facets/gather.hpp"
#include "facets/image.hpp"
#include "facets/interior.hpp"
#include "facets/sieve.hpp"
#include "polyhedra/rational.hpp"

namespace ltlpc::solver {
namespace {

Rows whole_numbers(Index rows, Index columns, int reach, std::mt19937_64& random) {
  std::uniform_int_distribution<int> draw(-reach, reach);
  return Rows::NullaryExpr(rows, columns, [&] { return static_cast<double>(draw(random)); });
}

std::vector<std::vector<double>> sorted(const Rows& rows) {
  std::vector<std::vector<double>> list;
  for (const auto& row : rows.rowwise()) list.emplace_back(row.begin(), row.end());
  std::ranges::sort(list);
  return list;
}

/// Follows a random formula, with many cancellations, beside its exact value.
template <class T>
void check_signs(const auto& make) {
  std::mt19937_64 random(1);
  int zeros = 0;
  int known = 0;
  for (int trial = 0; trial < 400; ++trial) {
    std::vector<std::pair<T, mpq_class>> values;
    for (const double x : {0.1, 0.3, -3.0, 1e-17, 1 + 0x1p-52, 1e200})
      values.emplace_back(make(x), x);
    for (int step = 0; step < 14; ++step) {
      const auto [a, exact_a] = values[random() % values.size()];
      const auto [b, exact_b] = values[random() % values.size()];
      try {
        const auto kind = random() % 5;
        if (kind == 0) values.emplace_back(a + b, exact_a + exact_b);
        if (kind == 1) values.emplace_back(a * b, exact_a * exact_b);
        if (kind == 2) values.emplace_back((a + b) - a, exact_b);
        if (kind == 3) values.emplace_back((a + b) * (a - b) - (a * a - b * b), 0);
        if (kind == 4 && exact_b != 0)
          values.emplace_back(a * b.inverse() - a, exact_a / exact_b - exact_a);
        const int sign = values.back().first.sign();
        CHECK(sign == sgn(values.back().second));
        ++(sign == 0 ? zeros : known);
      } catch (const exact::TooFewBits&) {
        CHECK((values.back().second != 0 || exact_b != 0));
      }
    }
  }
  CHECK(zeros > 1000);
  CHECK(known > 1000);
}

TEST_CASE("a residue times its inverse is 1") {
  std::mt19937_64 random(2);
  const exact::Residue one(1.0);
  for (int exponent = -300; exponent <= 300; ++exponent) {
    for (const double digits : {1.0, -1.0, static_cast<double>(random() >> 11)}) {
      const exact::Residue x(std::ldexp(digits, exponent));
      CHECK(x * x.inverse() == one);
    }
  }
}

TEST_CASE("a sign is that of exact arithmetic, or in doubt") {
  check_signs<exact::Ball>([](double x) { return exact::Ball(x); });
  check_signs<exact::Wide>([](double x) { return exact::Wide(x, 192); });
}

TEST_CASE("a zonotope of small whole numbers has the vertices that cddlib finds") {
  std::mt19937_64 random(2);
  for (int trial = 0; trial < 40; ++trial) {
    const Index dimension = 2 + trial % 4;
    const Index count = 5 + trial % 2;
    const Rows steps = whole_numbers(count, dimension, 1 + trial % 3 / 2, random);
    // A signed sum is a vertex if some direction has just those signs on the steps that are not 0.
    std::set<std::vector<double>> vertices;
    for (Index signs = 0; signs < Index{1} << count; ++signs) {
      Polyhedron directions{steps, -steps.cwiseAbs().rowwise().sum()};
      for (Index j = 0; j < count; ++j) directions.H.row(j) *= (signs >> j) % 2 == 0 ? 1 : -1;
      const Vector sum = directions.H.colwise().sum();
      if (generators(directions).vertices.rows() > 0) vertices.emplace(sum.begin(), sum.end());
    }
    Rows rows = Rows::Zero(count + 1, dimension);
    rows.topRows(count) = steps;
    const SupportSet set{.step_set = Polytope::box(Vector::Constant(1, -1), Vector::Ones(1)),
                         .chains = {{0, {{.length = count, .fixed = count}}}},
                         .rows = rows.sparseView(),
                         .constants = -Vector::Unit(count + 1, count)};
    CAPTURE(steps);
    CHECK(sorted(describe(set, PowerMap::identity(dimension)).inequalities.H) ==
          std::vector(vertices.begin(), vertices.end()));
  }
}

TEST_CASE("what the sieve settles, the exact search confirms, however near a tie") {
  std::mt19937_64 random(3);
  constexpr Index count = 7;
  std::array<int, 2> settled{};
  for (int trial = 0; trial < 120; ++trial) {
    // Two sums of small whole numbers, which tie often, moved by 1 down to 2^-57.
    const Index dimension = 2 + trial % 6;
    Rows rows = Rows::Zero(2 * count + 1, dimension);
    rows.topRows(2 * count) =
        whole_numbers(count, dimension, 2, random).replicate(2, 1) +
        std::ldexp(1e-3, -trial / 6 * 3) * whole_numbers(2 * count, dimension, 1000, random);
    const SupportSet set{
        .step_set = Polytope::box(Vector::Constant(1, -1), Vector::Constant(1, 2)),
        .chains = {{0, {{.length = count, .fixed = 2 * count}}},
                   {count,
                    {{.length = count, .sign = trial % 5 < 2 ? 1 : -1, .fixed = 2 * count}}}},
        .rows = rows.sparseView(),
        .constants = -Vector::Unit(2 * count + 1, 2 * count)};
    const PowerMap map = PowerMap::identity(dimension);
    const facets::Sums sums = facets::gather(set, map, 1000).value();
    const facets::Cone cone(sums, [&](std::size_t level) {
      return facets::image<exact::Wide>(set, map, sums.entries, exact::AdaptiveTable::bits[level]);
    });
    const facets::Sieve sieve(cone);
    facets::Budget budget(1e12);
    const facets::Sieve::Test test = sieve.test(1);
    facets::Pick pick{1, std::vector<facets::Choice>(sums.sums[1].size())};
    for (Index signs = 0; signs < Index{1} << pick.choices.size(); ++signs) {
      for (std::size_t j = 0; j < pick.choices.size(); ++j) pick.choices[j] = (signs >> j) % 2;
      const std::optional<bool> known = test(pick);
      if (!known) continue;
      ++settled[*known];
      CAPTURE(trial);
      CHECK(*known == facets::is_facet(cone, pick, budget));
    }
  }
  CHECK(settled[0] > 1000);
  CHECK(settled[1] > 1000);
}

TEST_CASE("moving, scaling and shuffling a polyhedron moves its description alike") {
  std::mt19937_64 random(3);
  int flat = 0;
  for (int trial = 0; trial < 150; ++trial) {
    const Index dimension = 1 + trial % 4;
    const Index count = 3 + trial % 11;
    Polyhedron set{whole_numbers(count, dimension, 2, random),
                   whole_numbers(count, 1, 2, random).array() + 2};
    if (trial % 3 == 0) {
      set.H.row(1) = -set.H.row(0);
      set.b[1] = -set.b[0];
    }
    const Description plain = describe(set, {.generators = true});
    const Generators wanted = generators(set);
    CHECK(plain.generators->vertices.rows() == wanted.vertices.rows());
    CHECK(plain.generators->rays.rows() == wanted.rays.rows());
    CHECK(plain.generators->lines.rows() == wanted.lines.rows());
    if (wanted.lines.rows() == 0)
      CHECK(sorted(plain.generators->vertices) == sorted(wanted.vertices));
    flat += plain.equations > 0 ? 1 : 0;

    // All of these changes are exact in doubles.
    set.b += set.H * (1e11 * Vector(whole_numbers(dimension, 1, 9, random)));
    for (Index k = 0; k < dimension; ++k)
      set.H.col(k) *= std::ldexp(1, static_cast<int>(random() % 200) - 100);
    std::vector<Index> order(count);
    std::ranges::iota(order, 0);
    std::ranges::shuffle(order, random);
    const Vector scales = 600 * whole_numbers(count, 1, 1, random).array().abs() + 1;
    const Description changed = describe({scales.asDiagonal() * set.H(order, Eigen::indexing::all),
                                          scales.cwiseProduct(set.b(order))});
    CHECK(changed.kind == plain.kind);
    CHECK(changed.equations == plain.equations);
    CHECK(changed.inequalities.b.size() == plain.inequalities.b.size());
  }
  CHECK(flat > 10);
}

TEST_CASE("of thousands of rows, those tangent to a parabola stay and those between them go") {
  // The tangents 2t·x - y ≤ t² at whole t meet at (t + 1/2, t² + t), which the others only touch.
  constexpr Index tangents = 1500;
  Polyhedron set{Rows(2 * tangents - 1, 2), Vector(2 * tangents - 1)};
  for (Index i = 0; i < set.b.size(); ++i) {
    const double t = static_cast<double>(i) / 2 - 700;
    set.H.row(i) << 2 * t, -1;
    set.b[i] = t * t + (i % 2 == 1 ? 0.25 : 0);
  }
  const Description found = describe(set, {.generators = true});
  REQUIRE(found.inequalities.b.size() == tangents);
  CHECK(found.inequalities.b == set.b(Eigen::seq(0, Eigen::indexing::last, 2)));
  CHECK(found.generators->vertices.rows() == tangents - 1);
  CHECK(found.generators->rays.rows() == 2);
}

TEST_CASE("the tighter of two parallel rows stays, however far from the origin") {
  const double next = std::nextafter(-1000.0, 0);
  const Polyhedron set =
      without_redundant_rows({Rows{{1}, {2}, {-1}}, Vector{{next, -2000, 30000}}});
  CHECK(set.H == Rows{{-1}, {2}});
  CHECK(set.b == Vector{{30000, -2000}});
}

TEST_CASE("a flat set starts with its equations") {
  const Description segment =
      describe({Rows{{2, 2}, {-1, -1}, {-1, 0}, {0, -1}, {1, 0}}, Vector{{2, -1, 0, 0, 1}}});
  CHECK(segment.kind == SetKind::bounded);
  REQUIRE(segment.inequalities.b.size() == 4);
  CHECK(segment.inequalities.H == Rows{{1, 1}, {-1, -1}, {0, -1}, {0, 1}});
  CHECK(segment.inequalities.b == Vector{{1, -1, 0, 1}});
}

TEST_CASE("rows that are not finite, or lack a bound, are refused") {
  CHECK_THROWS_AS(std::ignore = without_redundant_rows({Rows{{NAN}}, Vector{{1.0}}}),
                  std::invalid_argument);
  CHECK_THROWS_AS(std::ignore = without_redundant_rows({Rows{{1.0}}, Vector()}),
                  std::invalid_argument);
}

}  // namespace
}  // namespace ltlpc::solver
