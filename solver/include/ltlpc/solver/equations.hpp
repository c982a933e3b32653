#pragma once

#include "ltlpc/solver/linear.hpp"

/// Square systems of linear equations. Eigen's factorisations are slow to compile, so each is
/// instantiated once, behind these.
namespace ltlpc::solver {

/// A⁻¹·B, by elimination with partial pivoting.
[[nodiscard]] Matrix solve(const Matrix& A, const Matrix& B);
/// The same for a lower triangular matrix, and for a positive definite one.
[[nodiscard]] Matrix solve_lower(const Matrix& L, Matrix B);
[[nodiscard]] Matrix solve_definite(const Matrix& A, const Matrix& B);

/// The lower triangular L with L·Lᵀ = A.
struct CholeskyFactor {
  explicit CholeskyFactor(const Matrix& A);

  Matrix L;
  /// False if A is not positive definite; L is then right only in its first columns.
  bool is_whole = false;
};

}  // namespace ltlpc::solver
