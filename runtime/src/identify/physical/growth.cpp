#include "identify/physical/growth.hpp"

#include <Eigen/LU>
#include <cmath>

#include "ltlpc/compiler/filter.hpp"
#include "ltlpc/solver/equations.hpp"

namespace ltlpc::runtime::physical {

std::optional<Growth> Growth::of(const compiler::Plant::Part& part, Index rows) {
  constexpr double far = 400;
  Matrix power = part.A;
  for (Index k = 1; k < rows && power.squaredNorm() > 1e-4; k *= 2) power = power * power;
  if (power.squaredNorm() < far * far) return std::nullopt;

  // (I + (A / r)^n)⁻¹ tends to the projector onto the modes within the radius r, as n doubles.
  const Matrix identity = Matrix::Identity(part.states(), part.states());
  const Matrix scaled = part.A * std::pow(far, -1 / static_cast<double>(rows));
  Matrix inside = solver::solve(identity + scaled * scaled, identity);
  for (int doubling = 0; doubling < 64; ++doubling) {
    const Matrix square = inside * inside;
    if ((square - inside).norm() <= 1e-14 * (1 + square.norm()) && doubling > 0) break;
    inside = solver::solve(2 * (square - inside) + identity, square);
  }
  const Matrix outside = identity - inside;
  if (!(outside.trace() > 0.5)) return std::nullopt;
  const Matrix step = part.A * outside + inside;
  const Matrix back = solver::solve(step, outside);
  Growth growth;
  growth.remainder_ = {part.A * inside, inside * part.B, part.C * inside, part.D, part.delay};
  growth.backwards_ = {back, -back * part.B, part.C * outside};
  growth.rate_ = std::log(std::abs(step.determinant()));
  return growth;
}

Rows Growth::follow(const Rows& inputs, Index output) const {
  const Index length = inputs.rows();
  const Index states = backwards_.states();
  const Vector seen = backwards_.C.row(output);
  Rows reversed = Rows::Zero(length + 1, inputs.cols());
  reversed.topRows(length) = inputs.colwise().reverse();
  Rows path(length + 1, states);
  compiler::Filter({backwards_.A, backwards_.B}).run(reversed, path);
  Rows result(length, 1 + states);
  result.col(0) = Vector(path * seen).tail(length);
  auto ends = result.rightCols(states);
  compiler::Filter({backwards_.A.transpose(), Matrix(states, 0)}, seen).run(Rows(length, 0), ends);
  ends /= std::max(ends.cwiseAbs().maxCoeff(), 1e-100);
  return result.colwise().reverse();
}

}  // namespace ltlpc::runtime::physical
