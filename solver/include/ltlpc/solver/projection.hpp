#pragma once

#include <optional>
#include <vector>

#include "ltlpc/solver/polyhedron.hpp"

namespace ltlpc::solver {

/// The point of least norm in a growing list of half-spaces, by Goldfarb and Idnani's dual method.
/// A half-space that no longer binds is forgotten, so it may need to be added again.
class Projection {
 public:
  explicit Projection(Index dimension) : point_(Vector::Zero(dimension)) {}

  [[nodiscard]] const Vector& point() const { return point_; }

  /// Adds a half-space with this unit normal, which the point is `excess` beyond. False if nothing
  /// is left.
  bool add(const Vector& normal, double excess);

 private:
  [[nodiscard]] Vector split(Vector v, Vector& coordinates) const;
  void append(const Vector& normal, double multiplier);
  void remove(Index column);

  Vector point_;
  /// For the active half-spaces, whose normals are the columns of QR.
  std::vector<double> multipliers_;
  Matrix q_, r_;
};

/// The point of least norm that lies `depth` behind every face, if there is one. Rows of zeros are
/// passed over.
[[nodiscard]] std::optional<Vector> nearest_point(const Polyhedron& set, double depth = 0);

}  // namespace ltlpc::solver
