#pragma once

#include <Eigen/Core>

// Matrices are made on one side of the library's boundary and freed on the other, and the linker
// keeps one copy of each of Eigen's functions. cmake/targets.cmake gives the two definitions.
#if !defined(Eigen) || EIGEN_MAX_ALIGN_BYTES != 64
#error "Code that includes ltlpc needs -DEigen=ltlpc_eigen -DEIGEN_MAX_ALIGN_BYTES=64"
#endif
static_assert(!Eigen::MatrixXd::IsRowMajor && std::is_same_v<Eigen::Index, std::ptrdiff_t>,
              "Code that includes ltlpc needs Eigen's default storage order and index type");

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
