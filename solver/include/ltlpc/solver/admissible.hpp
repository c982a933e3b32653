#pragma once

#include <optional>

#include "ltlpc/solver/polyhedron.hpp"

namespace ltlpc::solver {

/// The doubles within a box that meet some inequalities, as a reader who adds each row up from left
/// to right would find. A vertex that was rounded is often not among them.
struct AdmissibleSet {
  Vector lower;
  Vector upper;
  Polyhedron faces;

  [[nodiscard]] bool contains(const Vector& x) const;
  /// A member next to x, found by moving at most the share `reach` of the way to `centre`.
  [[nodiscard]] std::optional<Vector> nudged(const Vector& x, const Vector& centre,
                                             double reach = 1) const;
};

}  // namespace ltlpc::solver
