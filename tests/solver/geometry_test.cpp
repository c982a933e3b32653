#include <doctest/doctest.h>

#include <Eigen/LU>
#include <cmath>
#include <numbers>
#include <random>

#include "ltlpc/solver/admissible.hpp"
#include "ltlpc/solver/orthogonal.hpp"
#include "ltlpc/solver/polygon.hpp"
#include "ltlpc/solver/projection.hpp"

namespace ltlpc::solver {
namespace {

using Point = Eigen::Vector2d;

Matrix normals(Index rows, Index columns, std::mt19937_64& random) {
  std::normal_distribution<double> draw;
  return Matrix::NullaryExpr(rows, columns, [&] { return draw(random); });
}

/// The nearest point lies on the planes of some of the rows, so try every subset.
std::optional<Vector> nearest_by_subsets(const Polyhedron& set) {
  std::optional<Vector> best;
  for (Index subset = 0; subset < Index{1} << set.b.size(); ++subset) {
    Matrix H = set.H;
    Vector b = set.b;
    for (Index i = 0; i < b.size(); ++i) {
      if ((subset >> i) % 2 == 0) H.row(i) *= 0, b[i] = 0;
    }
    const Vector weights = Matrix(H.lazyProduct(H.transpose())).fullPivLu().solve(b);
    const Vector x = H.transpose() * weights;
    const bool inside = (set.H * x - set.b).maxCoeff() < 1e-8;
    if (inside && (!best || x.norm() < best->norm())) best = x;
  }
  return best;
}

TEST_CASE("the nearest point of half-spaces is the best over all active sets") {
  std::mt19937_64 random(1);
  int empty = 0;
  for (int trial = 0; trial < 120; ++trial) {
    const Index count = 1 + trial % 6;
    const Polyhedron set{normals(count, 1 + trial % 5, random), normals(count, 1, random)};
    const double depth = trial % 4 == 0 ? 0.05 : 0;
    const auto wanted = nearest_by_subsets({set.H, set.b - depth * set.H.rowwise().norm()});
    const auto found = nearest_point(set, depth);
    REQUIRE(found.has_value() == wanted.has_value());
    if (found) CHECK((*found - *wanted).norm() <= 1e-6 * (1 + wanted->norm()));
    empty += found ? 0 : 1;
  }
  CHECK(empty > 10);
  CHECK(empty < 60);
}

TEST_CASE("the nearest point may lie on many faces, of any scale") {
  const Vector scales = Vector::LinSpaced(40, -300, 300).array().exp();
  const auto found = nearest_point({Matrix(scales.asDiagonal()), -scales});
  REQUIRE(found);
  CHECK(found->isApprox(-Vector::Ones(40)));
}

TEST_CASE("leading directions are orthonormal, and as many as the rank") {
  std::mt19937_64 random(2);
  const auto exhausted = [](const Vector& squares) { return squares.sum() < 1e-20; };
  for (Index rank = 1; rank <= 6; ++rank) {
    const Rows rows = normals(9, rank, random).lazyProduct(normals(rank, 6, random));
    const Rows basis = leading_directions(rows, 6, exhausted);
    REQUIRE(basis.rows() == rank);
    CHECK(basis.lazyProduct(basis.transpose()).isIdentity(1e-13));
    const Rows coordinates = rows.lazyProduct(basis.transpose());
    CHECK(rows.isApprox(coordinates.lazyProduct(basis)));
    CHECK(leading_directions(rows, rank - 1, exhausted) == basis.topRows(rank - 1));
  }
  CHECK(leading_directions(Rows::Zero(3, 2), 2, exhausted).rows() == 0);
}

TEST_CASE("a reflection takes a direction to its axis, however near it already is") {
  std::mt19937_64 random(3);
  for (int trial = 0; trial < 60; ++trial) {
    const Index axis = trial % 5;
    Vector direction = normals(5, 1, random);
    direction.tail(4 - axis) *= std::pow(1e-5, trial % 4);
    Vector wanted = Vector::Unit(5, axis) * direction.tail(5 - axis).norm();
    wanted.head(axis) = direction.head(axis);
    const Reflection reflection(direction, axis);
    CHECK((reflection(direction) - wanted).norm() <= 2e-15 * wanted.norm());
    Matrix factor = normals(3, 5, random);
    const Vector z = normals(5, 1, random);
    const Vector image = factor * z;
    reflection.turn(factor);
    CHECK(image.isApprox(factor * reflection(z)));
  }
  for (const double entry : {0.0, std::nan(""), HUGE_VAL}) {
    CHECK(Reflection(Vector::Constant(2, entry))(Vector::Ones(2)) == Vector::Ones(2));
  }
}

TEST_CASE("carving a regular polygon gives its corners and its area") {
  for (const int sides : {3, 4, 7, 100}) {
    const double half = std::numbers::pi / sides;
    const auto separate = [&](const Point& z) -> std::optional<HalfPlane> {
      const double angle = 2 * half * std::round(std::atan2(z[1], z[0]) / (2 * half));
      const Point normal(std::cos(angle), std::sin(angle));
      if (normal.dot(z) <= 1 + 1e-12) return std::nullopt;
      return HalfPlane::below(3 * normal, -3);
    };
    const Polygon polygon = carve({-5, -6}, {7, 8}, separate);
    double area = 0;
    for (std::size_t i = 0; i < polygon.size(); ++i) {
      const Point& a = polygon[i].point;
      const Point& b = polygon[(i + 1) % polygon.size()].point;
      area += (a[0] * b[1] - a[1] * b[0]) / 2;
    }
    CHECK(std::ssize(polygon) == sides);
    CHECK(area == doctest::Approx(sides * std::tan(half)).epsilon(1e-12));
  }
  CHECK(carve({0, 0}, {1, 1}, [](const Point&) { return HalfPlane::below({0, 0}, 1); }).empty());
}

TEST_CASE("a rounded point of a face is nudged inside, also where the set is flat") {
  std::mt19937_64 random(4);
  std::uniform_real_distribution<double> uniform(0.2, 1);
  int moved = 0;
  for (int trial = 0; trial < 200; ++trial) {
    const double a = uniform(random);
    const double b = uniform(random);
    const double first = uniform(random);
    const Vector x{{first, std::nextafter((1 - a * first) / b, 9.0)}};
    const bool flat = trial % 2 == 1;
    const AdmissibleSet set{Vector::Constant(2, -9),
                            Vector::Constant(2, 9),
                            {Rows{{a, b}, {-a, -b}}, Vector{{1, flat ? -1.0 : 1.0}}}};
    const auto near = set.nudged(x, flat ? Vector{{0, 1 / b}} : Vector::Zero(2), 1e-12);
    REQUIRE(near);
    const volatile double terms[] = {a * (*near)[0], b * (*near)[1]};
    CHECK(terms[0] + terms[1] <= 1);
    if (flat) CHECK(terms[0] + terms[1] == 1);
    CHECK((*near - x).norm() < 1e-11);
    moved += *near == x ? 0 : 1;
  }
  CHECK(moved > 100);
  const AdmissibleSet none{Vector::Zero(1), Vector::Ones(1), {Rows{{1}}, Vector{{-1.0}}}};
  CHECK_FALSE(none.nudged(Vector::Ones(1), Vector::Zero(1)));
}

}  // namespace
}  // namespace ltlpc::solver
