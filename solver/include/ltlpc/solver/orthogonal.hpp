#pragma once

#include <functional>

#include "ltlpc/solver/linear.hpp"

namespace ltlpc::solver {

/// Orthonormal rows by Gram-Schmidt, each time from the row that is farthest from those found. It
/// ends at `most` of them, or when `enough` accepts the rows' squared distances from their span, so
/// a low rank costs only its own steps.
[[nodiscard]] Rows leading_directions(Rows rows, Index most,
                                      const std::function<bool(const Vector&)>& enough);

/// The eigenvalues of a symmetric matrix in rising order, and its eigenvectors as columns.
struct Spectrum {
  /// Reads the lower triangle.
  explicit Spectrum(const Matrix& symmetric);

  Vector values;
  Matrix vectors;
};

/// A Householder reflection. It is its own inverse, and leaves a standard normal vector so.
class Reflection {
 public:
  /// Takes the entries of `direction` from `axis` on to a positive multiple of that axis, and moves
  /// no earlier coordinate. It is the identity if they are all 0, or not finite.
  explicit Reflection(const Vector& direction, Index axis = 0);

  [[nodiscard]] Vector operator()(const Vector& z) const;
  /// Reflects each row. For a Gaussian's factor this changes the coordinates, and not the law.
  void turn(Matrix& factor) const;

 private:
  /// Of unit length, or 0.
  Vector normal_;
};

}  // namespace ltlpc::solver
