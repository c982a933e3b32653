#include "ltlpc/solver/slice.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>

#include "ltlpc/compiler/lowering.hpp"

namespace ltlpc::solver {
namespace {

/// With a FIR model and |u| ≤ 1, the largest output is the sum of the |theta| that it has seen.
SupportSet fir_set(const std::string& formula) {
  const auto spec = compiler::parse_specification(
      "model fir(3) input u in [-1, 1] output y property p = " + formula);
  return compiler::parameter_set(spec, spec.properties[0]);
}

double area_of(const Rows& polygon) {
  double twice = 0;
  for (Index i = 0; i < polygon.rows(); ++i) {
    const Index next = (i + 1) % polygon.rows();
    twice += polygon(i, 0) * polygon(next, 1) - polygon(next, 0) * polygon(i, 1);
  }
  return std::abs(twice) / 2;
}

TEST_CASE("a slice of the cross-polytope is a diamond, in any units") {
  for (const double size : {1e-9, 1.0, 3e12}) {
    const Slice cut =
        slice(fir_set(fmt::format("X[3] y <= {}", 3 * size)), Vector{{0.5, 1, 0}} * size, {0, 2});
    CHECK(area_of(cut.corners / size) == doctest::Approx(8).epsilon(1e-3));
    CHECK_FALSE(cut.unbounded);
    CHECK(cut.upper[0] / size == doctest::Approx(2.4).epsilon(1e-3));
  }
}

TEST_CASE("empty, flat and unbounded slices are told apart") {
  CHECK(slice(fir_set("X[3] y <= 1"), Vector{{0, 2, 0}}, {0, 2}).corners.rows() == 0);
  const Slice slab = slice(fir_set("X y <= 1"), Vector::Zero(3), {0, 1});
  CHECK(slab.unbounded);
  CHECK(slab.corners.col(0).maxCoeff() == doctest::Approx(1).epsilon(1e-3));
  const Slice flat = slice(fir_set("X y == 0 & X[2] y <= 2"), Vector::Zero(3), {0, 1});
  CHECK(area_of(flat.corners) < 1e-3);
  CHECK(flat.corners.col(1).maxCoeff() == doctest::Approx(2).epsilon(1e-3));
}

TEST_CASE("a contour follows the conditional covariance") {
  // Given the middle coordinate, the first has deviation 2 and the last 3.
  const Gaussian gaussian{Vector{{1, 0, 5}}, Matrix{{7, 2, 0}, {1, 0, 0}, {-4, 0, 3}}};
  const Rows ellipse = contour(gaussian, {0, 2}, 1 - std::exp(-0.5));
  CHECK(ellipse.colwise().maxCoeff().isApprox(Eigen::RowVector2d(3, 8)));
}

}  // namespace
}  // namespace ltlpc::solver
