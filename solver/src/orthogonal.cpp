#include "ltlpc/solver/orthogonal.hpp"

#include <Eigen/Eigenvalues>
#include <algorithm>

namespace ltlpc::solver {

Rows leading_directions(Rows rows, Index most, const std::function<bool(const Vector&)>& enough) {
  Rows found(std::min({most, rows.rows(), rows.cols()}), rows.cols());
  Index count = 0;
  for (; count < found.rows(); ++count) {
    const Vector squares = rows.rowwise().squaredNorm();
    Index pivot = 0;
    if (squares.maxCoeff(&pivot) == 0 || enough(squares)) break;
    Vector next = rows.row(pivot).normalized();
    // A second pass removes what rounding has left of the earlier directions.
    next -= found.topRows(count).transpose() * (found.topRows(count) * next);
    next.normalize();
    found.row(count) = next;
    const Vector along = rows * next;
    rows.noalias() -= along * next.transpose();
  }
  return found.topRows(count);
}

Spectrum::Spectrum(const Matrix& symmetric) {
  const Eigen::SelfAdjointEigenSolver<Matrix> solver(symmetric);
  values = solver.eigenvalues();
  vectors = solver.eigenvectors();
}

Reflection::Reflection(const Vector& direction, Index axis) : normal_(direction) {
  normal_.head(axis).setZero();
  if (!normal_.allFinite()) normal_.setZero();
  if (normal_.isZero(0)) return;
  normal_.stableNormalize();
  const double along = normal_[axis];
  normal_[axis] = 0;
  // Parlett's form of along - 1, which does not cancel.
  normal_[axis] = along > 0 ? -normal_.squaredNorm() / (along + 1) : along - 1;
  normal_.stableNormalize();
}

Vector Reflection::operator()(const Vector& z) const { return z - 2 * normal_.dot(z) * normal_; }

void Reflection::turn(Matrix& factor) const {
  const Vector along = 2 * (factor * normal_);
  factor.noalias() -= along * normal_.transpose();
}

}  // namespace ltlpc::solver
