#include <fmt/format.h>

#include <Eigen/LU>
#include <algorithm>
#include <cmath>

#include "identify/structure.hpp"
#include "ltlpc/compiler/filter.hpp"
#include "ltlpc/solver/execution.hpp"

namespace ltlpc::runtime {
namespace {

/// Sums over the free response A^t·start.
struct Ringing {
  /// Of squares and of absolute values, over the rows asked for.
  Vector energy;
  Vector area;
  /// Over all time, if there is a memory.
  Vector total;
  std::optional<Index> memory;
};

Ringing ring(const compiler::Basis& basis, const Vector& start, Index rows) {
  const Index states = start.size();
  Ringing ringing{Vector::Zero(states), Vector::Zero(states), Vector::Zero(states)};
  compiler::Filter filter(basis, start);
  const Rows silence = Rows::Zero(64, basis.B.cols());
  Rows block(silence.rows(), states);
  // A record cannot tell a plant that rings a hundred times longer from one that never settles.
  const Index patience = std::max(rows, std::min<Index>(100 * rows, 1 << 18));
  for (Index t = 0; t < patience && ringing.total.allFinite(); t += block.rows()) {
    filter.run(silence, block);
    const auto seen = block.topRows(std::clamp<Index>(rows - t, 0, block.rows()));
    ringing.energy += seen.colwise().squaredNorm();
    ringing.area += seen.cwiseAbs().colwise().sum();
    ringing.total += block.colwise().sum();
    if ((block.bottomRows<1>().transpose().array().abs() <= 1e-17 * ringing.area.array()).all()) {
      ringing.memory = t + block.rows();
      break;
    }
  }
  return ringing;
}

/// Exponential growth leaves the early rows below the rounding error of the late ones.
void require_moderate_growth(const compiler::Basis& basis, const Vector& start, Index rows,
                             const Ringing& whole) {
  if (whole.memory && whole.energy.allFinite()) return;
  const double early = ring(basis, start, rows / 2 + start.size()).energy.sum();
  if (std::isfinite(early) && whole.energy.sum() <= 1e7 * early) return;
  throw solver::LimitError(
      fmt::format("the model is unstable, and over a record of {} rows its states overflow the "
                  "precision of a fit. Use shorter records, or a stable model",
                  rows));
}

/// The states of a Laguerre, FIR or Kautz basis form a series for each input, and later ones matter
/// less. A long series is squeezed into the depth of ten states.
Vector series_depth(const compiler::Basis& basis) {
  const Index states = basis.A.rows();
  const Index order = states / basis.B.cols();
  const Index width = basis.name.starts_with("kautz") ? 2 : 1;
  const bool series =
      width == 2 || basis.name.starts_with("laguerre") || basis.name.starts_with("fir");
  Vector depth = Vector::Zero(states);
  for (Index k = 0; series && k < states; ++k) {
    const Index section = k % order / width;
    depth[k] = static_cast<double>(section) * std::min(1.0, 10.0 / static_cast<double>(order));
  }
  return depth;
}

}  // namespace

Branch general_branch(const compiler::Basis& basis, const Vector& input_scale, Index rows) {
  const Index states = basis.A.rows();
  rows = std::max(rows, states);
  Branch branch{.basis = basis,
                .scale = Vector::Zero(states),
                .depth = series_depth(basis),
                .start = Vector::Zero(states),
                .steady = Matrix::Zero(states, basis.B.cols())};
  Index memory = 0;
  bool settles = true;
  const auto listen = [&](const Vector& start) {
    Ringing ringing = ring(basis, start, rows);
    require_moderate_growth(basis, start, rows, ringing);
    settles = settles && ringing.memory;
    memory = std::max(memory, ringing.memory.value_or(0));
    return ringing;
  };
  for (Index i = 0; i < basis.B.cols(); ++i) {
    const Ringing ringing = listen(basis.B.col(i) * input_scale[i]);
    branch.scale += ringing.energy;
    branch.steady.col(i) = ringing.total / input_scale[i];
    // Unequal shares, so that inputs with opposite effects on a mode do not cancel.
    branch.start +=
        basis.B.col(i) * input_scale[i] * std::pow(2.0, 1.0 / static_cast<double>(i + 1));
  }
  branch.start /= 2;
  // A state that no input reaches can still start away from 0.
  branch.start = (branch.scale.array() > 0).select(branch.start, 1);
  branch.scale = (branch.scale.array() > 0).select(branch.scale.cwiseSqrt(), 1);
  const Ringing free = listen(branch.start);
  branch.spread = std::max(1.0, (free.area.array() / branch.scale.array()).maxCoeff());
  if (settles) {
    branch.memory = memory;
  } else {
    branch.steady.setZero();
  }
  return branch;
}

Branch orthonormal_branch(compiler::Basis basis, double radius, double input_scale) {
  const Index order = basis.A.rows();
  const auto length = static_cast<double>(order);
  Branch branch{.scale = Vector::Constant(order, input_scale),
                .depth = series_depth(basis),
                .start = basis.B.col(0) * input_scale,
                .spread = std::sqrt((1 + radius) / (1 - radius)),
                // State k falls like (2x)^k/k!·e^(-x) in x = t·(1 - radius).
                .memory = std::lround((45 + 3.5 * length) / (1 - radius)),
                .steady = (Matrix::Identity(order, order) - basis.A).partialPivLu().solve(basis.B)};
  branch.basis = std::move(basis);
  return branch;
}

}  // namespace ltlpc::runtime
