#pragma once

#include "ltlpc/solver/linear.hpp"

namespace ltlpc::runtime {

/// Square cholesky of I + S, for a positive semidefinite S.
class Cholesky {
 public:
  explicit Cholesky(const Matrix& semidefinite);

  /// L with L·Lᵀ = I + S.
  [[nodiscard]] Matrix direct() const;
  /// G with G·Gᵀ = (I + S)⁻¹.
  [[nodiscard]] Matrix inverse() const;
  [[nodiscard]] double log_determinant() const { return log_determinant_; }

 private:
  Rows factor_;
  double log_determinant_;
};

/// H with Hᵀ·H = S: a row for each eigenvalue above `least`, the largest first.
[[nodiscard]] Matrix principal_rows(const Matrix& semidefinite, double least);

/// Another factor of the same Gaussian, whose first k columns are the only ones that move the
/// first k rows of `seen`·z. Sobol points are most even in their first coordinates.
[[nodiscard]] Matrix led_by(Matrix factor, Matrix seen);

}  // namespace ltlpc::runtime
