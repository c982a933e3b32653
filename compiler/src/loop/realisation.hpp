#pragma once

#include <complex>
#include <vector>

#include "ltlpc/compiler/plant.hpp"

namespace ltlpc::compiler {

/// A pole farther out than this does not die away: its time constant passes 10^7 samples.
inline constexpr double stable_radius = 1 - 1e-7;

/// A = U·T·U*, with U unitary and T upper triangular. The eigenvalues are T's diagonal.
struct Schur {
  Schur() = default;
  explicit Schur(const Matrix& A);

  Eigen::MatrixXcd U;
  Eigen::MatrixXcd T;
};

/// x(t+1) = A x(t) + Σ B·v(t - delay), with the outputs C x(t) + Σ D·v(t - delay), summed over the
/// entrances.
struct Subsystem {
  struct Entrance {
    Index input = 0;
    Index delay = 0;
    Vector B;
    Vector D;
  };
  Matrix A;
  Matrix C;
  std::vector<Entrance> entrances;
  Schur schur;
  /// Orthonormal rows w with w·A = w and w·ΣB = 0 for each input. Such an integrator holds only
  /// what is on its way from one entrance to a later one, so it is no pole of the plant.
  Rows idle;
  /// Modes of a part that grow, and were dropped since no input moves or no output shows them.
  Index hidden_growth = 0;

  /// How many poles do not die away.
  [[nodiscard]] Index lasting_poles() const;
};

/// A plant's parts. If `minimal`, those that do not settle are one, with no mode that the inputs
/// cannot move or the outputs do not show: a tank that two flows fill has one level.
[[nodiscard]] std::vector<Subsystem> subsystems(const Plant& plant, bool minimal);

}  // namespace ltlpc::compiler
