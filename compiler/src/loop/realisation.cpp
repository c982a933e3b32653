#include "loop/realisation.hpp"

#include <Eigen/Eigenvalues>
#include <algorithm>

#include "ltlpc/solver/execution.hpp"

namespace ltlpc::compiler {
namespace {

/// A direction is new if this share of it lies outside those before.
constexpr double new_share = 1e-9;

/// Adds a direction to orthonormal rows if it is new, measured against `size`.
void extend(Rows& basis, Vector direction, double size) {
  for (int pass = 0; pass < 2; ++pass) direction -= basis.transpose() * (basis * direction);
  if (!(direction.norm() > new_share * size) || basis.rows() == basis.cols()) return;
  basis.conservativeResize(basis.rows() + 1, Eigen::NoChange);
  basis.bottomRows(1) = direction.normalized().transpose();
}

/// Orthonormal rows that span the least subspace that holds these columns and that A keeps.
Rows krylov(const Matrix& A, const Matrix& columns) {
  // Slow modes differ by little in A, and by much in A - I.
  const Matrix change = A - Matrix::Identity(A.rows(), A.cols());
  Rows basis(0, A.rows());
  for (const auto column : columns.colwise()) extend(basis, column, column.norm());
  for (Index k = 0; k < basis.rows(); ++k)
    extend(basis, change * basis.row(k).transpose(), std::max(change.norm(), 1e-5));
  return basis;
}

Matrix all_entrances(const Subsystem& system) {
  Matrix B(system.A.rows(), system.entrances.size());
  for (Index k = 0; k < B.cols(); ++k) B.col(k) = system.entrances[k].B;
  return B;
}

void project(Subsystem& system, const Rows& basis) {
  if (basis.rows() == basis.cols()) return;
  system.A = basis * system.A * basis.transpose();
  system.C = system.C * basis.transpose();
  for (Subsystem::Entrance& entrance : system.entrances) entrance.B = basis * entrance.B;
}

Index growing_poles(const Subsystem& system) {
  return (system.schur.T.diagonal().array().abs() > 1 / stable_radius).count();
}

void minimise(Subsystem& system) {
  project(system, krylov(system.A, all_entrances(system)));
  project(system, krylov(system.A.transpose(), system.C.transpose()));
  system.schur = Schur(system.A);
}

void enter(Subsystem& system, Subsystem::Entrance entrance) {
  if (entrance.B.isZero(0) && entrance.D.isZero(0)) return;
  const auto same = std::ranges::find_if(system.entrances, [&](const Subsystem::Entrance& other) {
    return other.input == entrance.input && other.delay == entrance.delay;
  });
  if (same == system.entrances.end()) return system.entrances.push_back(std::move(entrance));
  same->B += entrance.B;
  same->D += entrance.D;
}

/// Both side by side. The second's states are scaled so that its B and C are of one size.
void join(Subsystem& whole, const Subsystem& part) {
  const Index before = whole.A.rows();
  const Index states = before + part.A.rows();
  const double scale = std::sqrt(part.C.norm() / all_entrances(part).norm());
  whole.A.conservativeResizeLike(Matrix::Zero(states, states));
  whole.A.bottomRightCorner(part.A.rows(), part.A.rows()) = part.A;
  whole.C.conservativeResize(part.C.rows(), states);
  whole.C.rightCols(part.A.rows()) = part.C / scale;
  for (Subsystem::Entrance& entrance : whole.entrances)
    entrance.B.conservativeResizeLike(Vector::Zero(states));
  for (const auto& [input, delay, B, D] : part.entrances) {
    Vector longer = Vector::Zero(states);
    longer.tail(B.size()) = scale * B;
    enter(whole, {input, delay, std::move(longer), D});
  }
}

Rows idle_integrators(const Subsystem& system, Index inputs) {
  const Index states = system.A.rows();
  Matrix sums = Matrix::Zero(states, inputs);
  for (const Subsystem::Entrance& entrance : system.entrances)
    sums.col(entrance.input) += entrance.B;
  const Matrix identity = Matrix::Identity(states, states);
  Rows basis(0, states);
  for (Index k = 0; k < states; ++k) extend(basis, system.A.col(k) - identity.col(k), 1e-2);
  for (const auto column : sums.colwise()) extend(basis, column, all_entrances(system).norm());
  const Index moved = basis.rows();
  for (const auto column : identity.colwise()) extend(basis, column, 1e6);
  return basis.bottomRows(basis.rows() - moved);
}

}  // namespace

Schur::Schur(const Matrix& A) {
  if (A.size() == 0) return;
  if (A.isLowerTriangular(0)) {
    U = Eigen::MatrixXcd::Identity(A.rows(), A.cols()).rowwise().reverse();
    T = A.reverse();
    return;
  }
  const Eigen::ComplexSchur<Matrix> form(A);
  if (form.info() != Eigen::Success)
    throw solver::LimitError("the loop's poles cannot be found; use smaller numbers");
  U = form.matrixU();
  T = form.matrixT();
}

Index Subsystem::lasting_poles() const {
  return (schur.T.diagonal().array().abs() > stable_radius).count() - idle.rows() + hidden_growth;
}

std::vector<Subsystem> subsystems(const Plant& plant, bool minimal) {
  std::vector<Subsystem> found;
  for (const Plant::Part& part : plant.parts) {
    // The two samples between which a dead time lies share their states.
    auto same = std::ranges::find_if(found, [&](const Subsystem& other) {
      return minimal && other.A.rows() == part.states() && other.A == part.A && other.C == part.C;
    });
    if (same == found.end()) same = found.insert(same, {part.A, part.C});
    for (Index i = 0; i < plant.inputs; ++i)
      enter(*same, {i, part.delay, part.B.col(i), part.D.col(i)});
  }
  Subsystem lasting;
  std::vector<Subsystem> result;
  for (Subsystem& system : found) {
    system.schur = Schur(system.A);
    if (minimal && system.lasting_poles() > 0) {
      const Index growing = growing_poles(system);
      minimise(system);
      system.hidden_growth = growing - growing_poles(system);
    }
    minimal&& system.lasting_poles() > 0 && system.hidden_growth == 0
        ? join(lasting, system)
        : result.push_back(std::move(system));
  }
  if (lasting.entrances.empty()) return result;
  minimise(lasting);
  lasting.idle = idle_integrators(lasting, plant.inputs);
  result.push_back(std::move(lasting));
  return result;
}

}  // namespace ltlpc::compiler
