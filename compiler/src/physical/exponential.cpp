#include "physical/exponential.hpp"

#include <cmath>
#include <unsupported/Eigen/MatrixFunctions>

#include "physical/product.hpp"

namespace ltlpc::compiler {
namespace {

/// Above this, Eigen's products and its solve, which use no wide vectors, cost more than all else.
constexpr Index most_for_pade = 64;

/// By scaling and squaring, with products alone. Taylor's series to degree 16 leaves less than a
/// rounding error where ‖X‖ ≤ 0.75, and E = e^X - I keeps the digits of slow modes.
Rows by_products(Rows X) {
  const double norm = X.cwiseAbs().rowwise().sum().maxCoeff();
  const int squarings = std::max(0, std::ilogb(std::max(norm, 0.1) / 0.75) + 1);
  X *= std::ldexp(1, -squarings);
  const Multiplier by_first(X);
  const Rows second = by_first(X);
  const Rows third = by_first(second);
  Rows E = by_first(third);
  const Multiplier by_fourth(E);
  E /= std::tgamma(17);
  for (int k = 12; k >= 0; k -= 4) {
    if (k < 12) E = by_fourth(E);
    E += X * (1 / std::tgamma(k + 2)) + second * (1 / std::tgamma(k + 3)) +
         third * (1 / std::tgamma(k + 4));
    if (k > 0) E.diagonal().array() += 1 / std::tgamma(k + 1);
  }
  for (int k = 0; k < squarings; ++k) E = 2 * E + Multiplier(E)(E);
  E.diagonal().array() += 1;
  return E;
}

}  // namespace

Matrix exponential(const Matrix& A) {
  if (!(A.array().abs() < 1e100).all()) return Matrix::Constant(A.rows(), A.cols(), NAN);
  if (A.rows() > most_for_pade) return by_products(A);
  return A.exp();
}

Basis held_for(const Matrix& A, const Matrix& B, double time) {
  const Index states = A.rows();
  if (states == 0) return {A, B};
  if (states == 1) {
    const double a = A(0, 0) * time;
    return {Matrix::Constant(1, 1, std::exp(a)), B * (time * (a == 0 ? 1 : std::expm1(a) / a))};
  }
  // The units of the inputs must not set the number of squarings.
  const Vector sizes = 64 * B.cwiseAbs().colwise().sum().cwiseMax(1e-300);
  Matrix whole = Matrix::Zero(states + B.cols(), states + B.cols());
  whole.topLeftCorner(states, states) = A * time;
  whole.topRightCorner(states, B.cols()) = B * sizes.cwiseInverse().asDiagonal();
  whole = exponential(whole);
  Basis step{whole.topLeftCorner(states, states),
             whole.topRightCorner(states, B.cols()) * (time * sizes).asDiagonal()};
  // An integrator's pole must be 1 exactly.
  if (A.isLowerTriangular(0)) {
    step.A.triangularView<Eigen::StrictlyUpper>().setZero();
    for (Index k = 0; k < states; ++k) step.A(k, k) = std::exp(A(k, k) * time);
  }
  return step;
}

}  // namespace ltlpc::compiler
