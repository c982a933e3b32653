#include "ltlpc/solver/admissible.hpp"

#include <algorithm>
#include <cmath>

namespace ltlpc::solver {
namespace {

/// A set with an interior is reached within this share of the way to its centre.
constexpr double short_pull = 0x1p-30;

template <class Number>
Number row_sum(const Polyhedron& faces, Index row, const Vector& x) {
  Number sum = 0;
  for (Index i = 0; i < x.size(); ++i) sum += Number{faces.H(row, i)} * Number{x[i]};
  return sum;
}

template <class Number>
bool meets(const Polyhedron& faces, const Vector& x) {
  for (Index row = 0; row < faces.b.size(); ++row) {
    if (row_sum<Number>(faces, row, x) > faces.b[row]) return false;
  }
  return true;
}

/// Solves each broken inequality for one of its coordinates; `turn` picks which.
Vector onto_broken_faces(const Polyhedron& faces, Vector x, Index turn) {
  for (Index pass = 0; pass < x.size(); ++pass) {
    for (Index row = 0; row < faces.b.size(); ++row) {
      if (row_sum<double>(faces, row, x) <= faces.b[row] || faces.H.row(row).isZero(0)) continue;
      Index i = turn;
      while (faces.H(row, i) == 0) i = (i + 1) % x.size();
      x[i] = 0;
      x[i] = (faces.b[row] - row_sum<double>(faces, row, x)) / faces.H(row, i);
    }
  }
  return x;
}

}  // namespace

bool AdmissibleSet::contains(const Vector& x) const {
  return x == x.cwiseMax(lower).cwiseMin(upper) && meets<double>(faces, x);
}

std::optional<Vector> AdmissibleSet::nudged(const Vector& x, const Vector& centre,
                                            double reach) const {
  const auto pulled = [&](double share) -> Vector {
    return (x + share * (centre - x)).cwiseMax(lower).cwiseMin(upper);
  };
  const auto next = [](double share) { return std::max(2 * share, 0x1p-53); };
  // Best is a point that is also inside for a reader with more digits.
  for (double share = 0; share <= std::min(reach, short_pull); share = next(share)) {
    Vector near = pulled(share);
    if (contains(near) && meets<long double>(faces, near)) return near;
  }
  // The set is flat, as under u1 + u2 == 1, and only some doubles lie on it.
  for (double share = 0; share <= reach; share = next(share)) {
    for (Index turn = 0; turn < x.size(); ++turn) {
      Vector near = onto_broken_faces(faces, pulled(share), turn);
      if (contains(near)) return near;
    }
  }
  return std::nullopt;
}

}  // namespace ltlpc::solver
