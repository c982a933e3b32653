#include "ltlpc/solver/equations.hpp"

#include <Eigen/Cholesky>
#include <Eigen/LU>

namespace ltlpc::solver {

Matrix solve(const Matrix& A, const Matrix& B) { return A.partialPivLu().solve(B); }

Matrix solve_lower(const Matrix& L, Matrix B) {
  L.triangularView<Eigen::Lower>().solveInPlace(B);
  return B;
}

Matrix solve_definite(const Matrix& A, const Matrix& B) { return A.llt().solve(B); }

CholeskyFactor::CholeskyFactor(const Matrix& A) {
  const Eigen::LLT<Matrix> form(A);
  L = form.matrixL();
  is_whole = form.info() == Eigen::Success;
}

}  // namespace ltlpc::solver
