#pragma once

#include <Eigen/Core>

namespace ltlpc {

using Index = Eigen::Index;
using Vector = Eigen::VectorXd;
using Matrix = Eigen::MatrixXd;
/// A list of things, one a row: inequalities, points, samples in time.
using Rows = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

namespace solver {

/// x ↦ linear·x + shift.
struct AffineMap {
  Matrix linear;
  Vector shift;

  [[nodiscard]] Vector operator()(const Vector& x) const;
};

}  // namespace solver
}  // namespace ltlpc
