// The compiled set against cddlib in rational arithmetic, on the rows of every vertex input.

#include <doctest/doctest.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>

#include "ltlpc/compiler/feasible_set.hpp"
#include "polyhedra/cdd.hpp"
#include "support/convex_specs.hpp"

using namespace ltlpc;
using solver::RationalRow;
using solver::RationalRows;
using solver::SetKind;

namespace {

/// Divided by the largest of its first `count` entries in size.
RationalRow normalised(RationalRow row, Index count) {
  mpq_class largest = 0;
  for (Index k = 0; k < count; ++k) largest = std::max<mpq_class>(largest, abs(row[k]));
  for (mpq_class& x : row) x /= largest == 0 ? 1 : largest;
  return row;
}

/// The rows that are facets, one for each: those that touch a largest set of generators, short of
/// all.
RationalRows facets_among(const RationalRows& rows, const solver::cdd::ExactGenerators& set) {
  const std::size_t all = set.vertices.size() + set.rays.size();
  std::map<std::vector<std::size_t>, RationalRow> faces;
  for (const RationalRow& row : rows) {
    std::vector<std::size_t> touched;
    for (std::size_t g = 0; g < all; ++g) {
      const bool vertex = g < set.vertices.size();
      const RationalRow& point = vertex ? set.vertices[g] : set.rays[g - set.vertices.size()];
      mpq_class slack = vertex ? row.back() : 0;
      for (std::size_t k = 0; k < point.size(); ++k) slack -= row[k] * point[k];
      if (slack == 0) touched.push_back(g);
    }
    if (!touched.empty() && touched.front() < set.vertices.size() && touched.size() < all) {
      faces[touched] = row;
    }
  }
  RationalRows facets;
  for (const auto& face : faces) {
    const auto covers = [&](const auto& other) {
      return &other != &face && std::ranges::includes(other.first, face.first);
    };
    if (std::ranges::none_of(faces, covers)) facets.push_back(face.second);
  }
  return facets;
}

/// Whether each wanted row is among those got, to a relative tolerance.
bool has_all(const Rows& got, const Rows& wanted, double tolerance) {
  for (Index i = 0; i < wanted.rows(); ++i) {
    bool found = false;
    for (Index j = 0; j < got.rows() && !found; ++j) {
      found =
          ((got.row(j) - wanted.row(i)).array().abs() <= tolerance * wanted.row(i).array().abs())
              .all();
    }
    if (!found) return false;
  }
  return true;
}

Rows scaled_rows(const solver::Polyhedron& set) {
  Rows rows(set.b.size(), set.H.cols() + 1);
  for (Index i = 0; i < rows.rows(); ++i) {
    rows.row(i) << set.H.row(i), set.b[i];
    rows.row(i) /= set.H.row(i).cwiseAbs().maxCoeff();
  }
  return rows;
}

/// Whether the points keep h·x ≤ weight·b for every row, up to rounding.
bool within(const Rows& rows, const Rows& points, double weight) {
  const Index n = points.cols();
  for (Index i = 0; i < rows.rows(); ++i) {
    for (Index j = 0; j < points.rows(); ++j) {
      const auto terms = rows.row(i).head(n).array() * points.row(j).array();
      if (terms.sum() - weight * rows(i, n) > 1e-14 * terms.abs().sum()) return false;
    }
  }
  return true;
}

void check_generators(const solver::Generators& got, const solver::cdd::ExactGenerators& wanted,
                      const Rows& rows) {
  const Index n = got.vertices.cols();
  CHECK(got.lines.rows() == std::ssize(wanted.lines));
  CHECK(within(rows, got.vertices, 1));
  CHECK(within(rows, got.rays, 0));
  CHECK(within(rows, got.lines, 0));
  CHECK(within(rows, -got.lines, 0));
  // Those that round to the same doubles count once.
  CHECK(got.vertices.rows() <= std::ssize(wanted.vertices));
  CHECK(got.rays.rows() <= std::ssize(wanted.rays));
  if (!wanted.lines.empty()) return;
  RationalRows rays;
  for (const RationalRow& ray : wanted.rays) rays.push_back(normalised(ray, n));
  CHECK(has_all(got.vertices, solver::nearest(wanted.vertices, n), 3e-16));
  CHECK(has_all(got.rays, solver::nearest(rays, n), 3e-16));
}

/// Returns the set, for the caller to count its kinds.
solver::Description check_against_cddlib(const std::string& text) {
  INFO(text);
  const compiler::Specification spec = compiler::parse_specification(text);
  const Index n = spec.model->parameters();
  std::set<RationalRow> distinct;
  const testing::SimulatedRows<mpq_class> simulated(spec);
  for (const RationalRow& row : simulated.rows) distinct.insert(normalised(row, n));
  const RationalRows rows(distinct.begin(), distinct.end());
  const solver::cdd::ExactGenerators wanted = solver::cdd::generators(rows, n);
  solver::Description got = compiler::feasible_set(spec, spec.properties[0], {.generators = true});

  CHECK((got.kind == SetKind::empty) == wanted.vertices.empty());
  if (wanted.vertices.empty()) return got;
  CHECK((got.kind == SetKind::everything) == (std::ssize(wanted.lines) == n));
  CHECK((got.kind == SetKind::bounded) == (wanted.lines.empty() && wanted.rays.empty()));
  const RationalRows facets = facets_among(rows, wanted);
  const Rows got_rows = scaled_rows(got.inequalities);
  if (got.equations == 0) {
    CHECK(got_rows.rows() <= std::ssize(facets));
    CHECK(has_all(got_rows, solver::nearest(facets, n + 1), 1e-15));
  } else {
    CHECK(got_rows.rows() == std::ssize(facets) + 2 * got.equations);
    CHECK(within(got_rows, solver::nearest(wanted.vertices, n), 1));
    CHECK(within(got_rows, solver::nearest(wanted.rays, n), 0));
  }
  check_generators(*got.generators, wanted, solver::nearest(rows, n + 1));
  return got;
}

}  // namespace

TEST_CASE("random and degenerate specifications agree with exact cddlib") {
  const char* asked = std::getenv("LTLPC_SEEDS");
  std::map<SetKind, int> kinds;
  int flat = 0;
  for (int seed = 0; seed < (asked != nullptr ? std::atoi(asked) : 120); ++seed) {
    CAPTURE(seed);
    const solver::Description set = check_against_cddlib(testing::random_convex_spec(seed).text());
    ++kinds[set.kind];
    flat += set.equations > 0 ? 1 : 0;
  }
  CHECK(kinds.size() == 4);
  CHECK(flat > 0);
}

TEST_CASE("lopsided ranges, several limits and single limits agree with exact cddlib") {
  for (const char* model :
       {"laguerre(3, 0.8)", "kautz(4, 0.5, pi / 2)", "fir(3)", "laguerre(1, 0.5)"}) {
    for (const char* range : {"[-0.1, 0.3]", "[0, 1]", "[-1, 1]"}) {
      for (const char* limits : {"y <= 0.5", "abs(y) <= 0.5", "y <= 0.5 & y - prev(y) >= -0.2",
                                 "y <= 0.5 & y - prev(y) <= 0.5000000000000001"}) {
        check_against_cddlib(std::string("model ") + model + " input u in " + range +
                             " output y property p = G[1,5] (" + limits + ")");
      }
    }
  }
}

TEST_CASE("sums that differ in only some of the parameters agree with exact cddlib") {
  for (const std::string more : {"feedthrough", "offset"}) {
    check_against_cddlib("model laguerre(2, -0.6, " + more +
                         " = true) input u in [-0.1, 0.3] output y "
                         "initial box([-1, -1], [0.5, 0.5]) property p = G[1,4] y <= 0.5");
  }
}

TEST_CASE("rows that only touch the set, or repeat a facet at another scale, are left out") {
  for (const char* text : {
           "model laguerre(3, 0.4) input u in [-0.2, 0.2] output y "
           "property p = G[1,6] (abs(y) <= 0.5 & abs(y - prev(y)) <= 1 & 3 * y <= 1.5)",
           "model fir(2) input u in [0, 1] output y initial box([1, 1], [2, 1]) "
           "property p = G[0,3] y >= 0",
           "model state_space([1, 0; 0, 1], [1, 0; 0, 1]) input v in [0, 1] input w in [0, 1] "
           "assume v + w <= 1 output y property p = G[1,4] -1 <= y <= 2",
           "model kautz(4, 0.5, pi / 2) input u in [-1, 1] output y property p = X[6] abs(y) <= 1",
       }) {
    check_against_cddlib(text);
  }
}
