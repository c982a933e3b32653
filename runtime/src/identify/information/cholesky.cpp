#include "identify/information/cholesky.hpp"

#include <algorithm>

#include "identify/kernels.hpp"
#include "ltlpc/solver/orthogonal.hpp"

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
  const solver::Spectrum spectrum(semidefinite);
  const Index kept = (spectrum.values.array() > least).count();
  const Matrix rising = spectrum.values.tail(kept).cwiseSqrt().asDiagonal() *
                        spectrum.vectors.rightCols(kept).transpose();
  return rising.colwise().reverse();
}

Matrix led_by(Matrix factor, Matrix seen) {
  for (Index k = 0; k < std::min(seen.rows(), seen.cols() - 1); ++k) {
    const solver::Reflection mirror(seen.row(k), k);
    mirror.turn(factor);
    mirror.turn(seen);
  }
  return factor;
}

}  // namespace ltlpc::runtime
