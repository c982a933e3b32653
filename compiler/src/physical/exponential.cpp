#include "physical/exponential.hpp"

#include <cmath>
#include <unsupported/Eigen/MatrixFunctions>

#include "physical/product.hpp"

namespace ltlpc::compiler {
namespace {

/// Above this, Eigen's products and its solve, which use no wide vectors, cost more than all else.
constexpr Index most_for_pade = 64;

/// By scaling and squaring, with products alone. Taylor's series to degree 16 leaves less than a
/// rounding error where ‖X³‖^⅓ and ‖X⁴‖^¼ are below 0.75, since every later power is a product of
/// those. E = e^X - I keeps the digits of slow modes.
Rows by_products(const Rows& X) {
  const Multiplier by_first(X);
  const Rows second = by_first(X);
  const Rows third = by_first(second);
  Rows E = by_first(third);
  const auto root = [](const Rows& power, double degree) {
    return std::pow(power.cwiseAbs().rowwise().sum().maxCoeff(), 1 / degree);
  };
  const int squarings =
      std::max(0, std::ilogb(std::max({root(third, 3), root(E, 4), 0.1}) / 0.75) + 1);
  const auto weight = [&](int power, int term) {
    return std::ldexp(1 / std::tgamma(term + 1), -power * squarings);
  };
  const Multiplier by_fourth(E *= weight(4, 0));
  E *= weight(0, 16);
  for (int k = 12; k >= 0; k -= 4) {
    if (k < 12) E = by_fourth(E);
    E += X * weight(1, k + 1) + second * weight(2, k + 2) + third * weight(3, k + 3);
    if (k > 0) E.diagonal().array() += weight(0, k);
  }
  for (int k = 0; k < squarings; ++k) E = 2 * E + Multiplier(E)(E);
  E.diagonal().array() += 1;
  return E;
}

}  // namespace

Matrix exponential(const Matrix& A) {
  if (!(A.array().abs() < 1e60).all()) return Matrix::Constant(A.rows(), A.cols(), NAN);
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
