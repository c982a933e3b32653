#include "identify/information/cholesky.hpp"

#include <Eigen/Eigenvalues>
#include <algorithm>

#include "identify/kernels.hpp"

namespace ltlpc::runtime {

Cholesky::Cholesky(const Matrix& semidefinite)
    : factor_(Rows::Zero(semidefinite.rows(), padded(semidefinite.rows()))) {
  factor_.leftCols(factor_.rows()) = semidefinite;
  factor_.diagonal().array() += 1;
  log_determinant_ = eliminate(factor_, 0, factor_.rows()).log_product;
}

Matrix Cholesky::direct() const {
  return factor_.leftCols(factor_.rows()).transpose().triangularView<Eigen::Lower>();
}

Matrix Cholesky::inverse() const { return inverse_factor(factor_, 0, factor_.rows()); }

Matrix principal_rows(const Matrix& semidefinite, double least) {
  if (semidefinite.size() == 0) return semidefinite;
  const Eigen::SelfAdjointEigenSolver<Matrix> solver(semidefinite);
  const Index kept = (solver.eigenvalues().array() > least).count();
  const Matrix rising = solver.eigenvalues().tail(kept).cwiseSqrt().asDiagonal() *
                        solver.eigenvectors().rightCols(kept).transpose();
  return rising.colwise().reverse();
}

Matrix led_by(Matrix factor, Matrix seen) {
  for (Index k = 0; k < std::min(seen.rows(), seen.cols() - 1); ++k) {
    // The reflection that leaves row k with one positive entry from column k on.
    Vector mirror = Vector::Zero(seen.cols());
    mirror.tail(seen.cols() - k) = seen.row(k).tail(seen.cols() - k);
    mirror[k] -= mirror.norm();
    mirror.normalize();
    for (Matrix* matrix : {&factor, &seen}) {
      *matrix -= (*matrix * mirror).eval() * (2 * mirror.transpose());
    }
  }
  return factor;
}

}  // namespace ltlpc::runtime
