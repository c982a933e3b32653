#pragma once

#include <Eigen/SparseCore>
#include <cstddef>
#include <limits>
#include <vector>

#include "ltlpc/solver/linear.hpp"
#include "ltlpc/solver/polytope.hpp"

namespace ltlpc::solver {

/// A convex set given by sums of support functions, which is Lemma 4 kept in factors.
///
/// With v = rows·x + constants, the point x is inside when every bound of every chain has
///
///     v[fixed] + h_start(v[fixed+1 ...]) + Σ_{j < length} h_step(sign · v[step j]) ≤ 0,
///
/// or < 0 if it is strict. Minus the left side is the bound's slack. Step j of a chain is the
/// step_set.dimension() entries of v from first_row + j·step_set.dimension(); the bounds of a chain
/// share its steps, and so one running sum for each sign. The set is a polyhedron (strictness
/// aside), and with no bound it is the whole space.
struct SupportSet {
  using SparseRows = Eigen::SparseMatrix<double, Eigen::RowMajor>;

  struct Bound {
    Index length = 0;
    /// +1 or -1.
    int sign = 1;
    /// The row of the fixed term. The start_set.dimension() rows of the start term follow it.
    Index fixed = 0;
    bool strict = false;
    /// The caller's name for this bound.
    std::size_t label = 0;
  };
  struct Chain {
    Index first_row = 0;
    /// In order of length.
    std::vector<Bound> bounds;
  };

  /// Contains the origin, so no step lowers a sum.
  Polytope step_set;
  /// Of dimension 0 when there is no start term.
  Polytope start_set;
  std::vector<Chain> chains;
  SparseRows rows;
  Vector constants;

  [[nodiscard]] Index dimension() const { return rows.cols(); }
};

/// The bound with the least slack at a point; of equals, a strict one.
struct Tightest {
  double slack = std::numeric_limits<double>::infinity();
  /// Both point into the set, and are null when it has no bound.
  const SupportSet::Chain* chain = nullptr;
  const SupportSet::Bound* bound = nullptr;

  [[nodiscard]] bool inside() const { return slack > 0 || (slack == 0 && !bound->strict); }
};

[[nodiscard]] Tightest tightest(const SupportSet& set, const Vector& point);

/// Weights w for which the tightest bound's left side is at least w·v everywhere, and equal to it
/// at the point: a vertex of the step set for each step, and one of the start set.
[[nodiscard]] Vector tangent(const SupportSet& set, const Tightest& worst, const Vector& point);

/// {x : map(x) is in the set}.
[[nodiscard]] SupportSet preimage(const SupportSet& set, const AffineMap& map);

}  // namespace ltlpc::solver
