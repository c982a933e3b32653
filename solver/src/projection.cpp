#include "ltlpc/solver/projection.hpp"

#include <Eigen/Jacobi>
#include <cmath>
#include <limits>

namespace ltlpc::solver {
namespace {

/// A unit normal this near the span of the active ones lies in it.
constexpr double dependent = 1e-11;
/// A smaller share of a length is rounding.
constexpr double least_share = 1e-13;

}  // namespace

bool Projection::add(const Vector& normal, double excess) {
  double multiplier = 0;
  for (;;) {
    const auto m = std::ssize(multipliers_);
    Vector shares;
    const Vector free = split(normal, shares);
    r_.topLeftCorner(m, m).triangularView<Eigen::Upper>().solveInPlace(shares);
    const bool independent = m < point_.size() && free.norm() > dependent;
    double step =
        independent ? excess / free.squaredNorm() : std::numeric_limits<double>::infinity();
    Index leaving = -1;
    for (Index i = 0; i < m; ++i) {
      if (shares[i] > least_share && multipliers_[i] < step * shares[i]) {
        step = multipliers_[i] / shares[i];
        leaving = i;
      }
    }
    if (!std::isfinite(step)) return false;
    if (independent) {
      point_ -= step * free;
      excess -= step * free.squaredNorm();
    }
    multiplier += step;
    for (Index i = 0; i < m; ++i) multipliers_[i] -= step * shares[i];
    if (leaving < 0) break;
    remove(leaving);
  }
  append(normal, multiplier);
  return true;
}

/// What is left of v beside the active columns of Q, and its coordinates in them.
Vector Projection::split(Vector v, Vector& coordinates) const {
  const Index m = std::ssize(multipliers_);
  coordinates.setZero(m);
  for (int pass = 0; pass < 2 && m > 0; ++pass) {
    const Vector part = q_.leftCols(m).transpose() * v;
    v.noalias() -= q_.leftCols(m) * part;
    coordinates += part;
  }
  return v;
}

void Projection::append(const Vector& normal, double multiplier) {
  const Index m = std::ssize(multipliers_);
  if (m == q_.cols()) {
    q_.conservativeResize(point_.size(), 2 * m + 8);
    r_.conservativeResizeLike(Matrix::Zero(q_.cols(), q_.cols()));
  }
  Vector coordinates;
  const Vector rest = split(normal, coordinates);
  r_.col(m).head(m) = coordinates;
  r_(m, m) = rest.norm();
  q_.col(m) = rest / r_(m, m);
  multipliers_.push_back(multiplier);
}

/// Rotations make R triangular again.
void Projection::remove(Index column) {
  multipliers_.erase(multipliers_.begin() + column);
  const Index m = std::ssize(multipliers_);
  for (Index i = column; i < m; ++i) r_.col(i).head(i + 2) = r_.col(i + 1).head(i + 2);
  for (Index i = column; i < m; ++i) {
    Eigen::JacobiRotation<double> turn;
    turn.makeGivens(r_(i, i), r_(i + 1, i));
    r_.middleCols(i, m - i).applyOnTheLeft(i, i + 1, turn.adjoint());
    q_.applyOnTheRight(i, i + 1, turn);
  }
}

std::optional<Vector> nearest_point(const Polyhedron& set, double depth) {
  Projection projection(set.H.cols());
  const Vector& point = projection.point();
  Vector lengths(set.b.size());
  for (Index i = 0; i < lengths.size(); ++i) lengths[i] = set.H.row(i).stableNorm();
  // The method ends in exact arithmetic. Far more steps than it takes mean a cycle of roundings.
  for (Index step = 0; step < 100 + 20 * (set.H.rows() + set.H.cols()); ++step) {
    const Vector excess = set.H * point - set.b;
    double most = 100 * least_share * point.norm();
    Index worst = -1;
    for (Index i = 0; i < excess.size(); ++i) {
      if (!std::isnormal(lengths[i]) || excess[i] / lengths[i] + depth <= most) continue;
      most = excess[i] / lengths[i] + depth;
      worst = i;
    }
    if (worst < 0) return point;
    if (!projection.add(set.H.row(worst) / lengths[worst], most)) break;
  }
  return std::nullopt;
}

}  // namespace ltlpc::solver
