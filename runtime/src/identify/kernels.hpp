#pragma once

#include "ltlpc/solver/linear.hpp"

/// The inner loops of inference, in vector instructions. Every matrix here has `padded` rows, and
/// of a symmetric one only the upper triangle is meaningful.
namespace ltlpc::runtime {

/// How many rows are made and worked on at a time.
inline constexpr Index block_rows = 256;

/// The length of a row that holds this many numbers in whole vectors.
[[nodiscard]] constexpr Index padded(Index columns) { return (columns + 7) / 8 * 8; }

/// gram += XᵀX for X the top left count × columns of `rows`. `gram` has padded(columns) rows.
void add_gram(const Rows& rows, Index count, Index columns, Rows& gram);

/// out[i] = in[i] - Σ_k ar[k-1]·in[i - k·stride] for i < count·stride, so it reads rows before
/// `in`. It may write over its input.
void subtract_prediction(const Vector& ar, const double* in, Index count, Index stride,
                         double* out);

/// With error = row - level: row = scale·error, and level = persistence·(level + gain·error).
void track_level(double* row, double* level, Index width, double gain, double persistence,
                 double scale);

/// The share by which the diagonal of a Gram matrix of this size must grow for the matrix to stay
/// positive definite through rounding.
[[nodiscard]] constexpr double rounding(Index size) { return 1e-15 * static_cast<double>(size); }

struct Pivots {
  double log_product = 0;
  /// How many stand clear of rounding error.
  Index rank = 0;
};

/// Cholesky steps first..last-1 on a symmetric matrix: those rows become the factor's, and the rows
/// below become the Schur complement. The diagonal is raised by `rounding`, so it may be singular.
Pivots eliminate(Rows& matrix, Index first, Index last);

/// After those steps, the least-squares weights with which columns first..last-1 explain the last.
[[nodiscard]] Vector back_substitute(const Rows& matrix, Index first, Index last);

/// After those steps, a factor of the covariance of those weights under noise of variance 1.
[[nodiscard]] Matrix inverse_factor(const Rows& matrix, Index first, Index last);

}  // namespace ltlpc::runtime
