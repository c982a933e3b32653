#include <Eigen/Cholesky>

#include "ltlpc/solver/facets.hpp"
#include "ltlpc/solver/slice.hpp"

namespace ltlpc::solver {
namespace {

/// The point nearest to all of the rows' planes, which for a symmetric set is its centre.
Vector least_squares_centre(const Polyhedron& set) {
  const Vector units = set.H.cwiseAbs().colwise().maxCoeff().cwiseMax(1e-300).cwiseInverse();
  const Matrix scaled = set.H * units.asDiagonal();
  Matrix normal = scaled.transpose() * scaled;
  normal.diagonal().array() += 1e-14 * normal.trace();
  const Vector centre = normal.ldlt().solve(scaled.transpose() * set.b);
  const double rounding = 1e-11 * set.b.cwiseAbs().maxCoeff();
  return (centre.array().abs() > rounding).select(centre.cwiseProduct(units), 0);
}

}  // namespace

Vector central_point(const Polyhedron& set) {
  if ((set.b.array() > 0).all()) return Vector::Zero(set.H.cols());
  Vector centre = least_squares_centre(set);
  if (((set.H * centre).array() < set.b.array()).all()) return centre;
  const Generators corners = describe(set, {.generators = true}).generators.value();
  centre = corners.vertices.colwise().mean();
  const double reach = corners.vertices.cwiseAbs().maxCoeff();
  if (corners.rays.rows() > 0) centre += (reach > 0 ? reach : 1) * corners.rays.colwise().mean();
  return centre;
}

}  // namespace ltlpc::solver
