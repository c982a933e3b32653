#include "ltlpc/solver/polyhedron.hpp"

#include <doctest/doctest.h>

using namespace ltlpc;
using namespace ltlpc::solver;

TEST_CASE("a cone keeps its apex") {
  const Generators cone = generators({Rows{{-1, 0}, {0, -1}}, Vector::Zero(2)});
  CHECK(cone.vertices == Rows{{0, 0}});
  CHECK(cone.rays.rows() == 2);
  CHECK(cone.lines.rows() == 0);
}

TEST_CASE("the whole space is a point and lines, and an empty set is nothing") {
  const Generators all = generators({Rows(0, 3), Vector(0)});
  CHECK(all.vertices.rows() == 1);
  CHECK(all.lines.rows() == 3);
  const Generators none = generators({Rows{{1, 0}, {-1, 0}}, Vector{{1, -2}}});
  CHECK(none.vertices.rows() + none.rays.rows() + none.lines.rows() == 0);
}

TEST_CASE("vertices are rounded to the nearest double") {
  const Generators point = generators({Rows{{10}, {-10}}, Vector{{1, -1}}});
  CHECK(point.vertices == Rows{{0.1}});
}
