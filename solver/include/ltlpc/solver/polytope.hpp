#pragma once

#include <vector>

#include "ltlpc/solver/linear.hpp"

namespace ltlpc::solver {

/// A bounded set that is not empty, as a product of factors on separate axes, each given by its
/// vertices. A box has one factor an axis, so its 2^n corners are never listed.
struct Polytope {
  struct Factor {
    std::vector<Index> axes;
    /// One vertex a row, one column for each of `axes`. An interval has (lower; upper); a point
    /// has one row.
    Rows vertices;
  };
  std::vector<Factor> factors;

  [[nodiscard]] static Polytope box(const Vector& lower, const Vector& upper);
  /// The hull of these points. Any that is not extreme only costs time.
  [[nodiscard]] static Polytope hull(Rows vertices);

  [[nodiscard]] Index dimension() const;
  [[nodiscard]] bool is_point() const;
  /// h(direction), the largest direction·x over the set.
  [[nodiscard]] double support(const Eigen::Ref<const Vector>& direction) const;
  /// A vertex at which the support is reached.
  [[nodiscard]] Vector farthest(const Eigen::Ref<const Vector>& direction) const;
};

}  // namespace ltlpc::solver
