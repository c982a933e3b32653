#include "physical/exponential.hpp"

#include <array>
#include <cmath>

#include "physical/product.hpp"

namespace ltlpc::compiler {
namespace {

/// With these, four products give Taylor's series to degree 15, and 55% of the next term (Sastre,
/// Ibáñez and Defez, "Boosting the computation of the matrix exponential", 2019).
constexpr std::array<double, 14> taylor{
    4.018761610201036e-4, 2.945531440279683e-3, -8.709066576837676e-3, 4.017568440673568e-1,
    3.230762888122312e-2, 5.768988513026145,    2.338576034271299e-2,  2.381070373870987e-1,
    2.224209172496374,    -5.792361707073261,   -4.130276365929783e-2, 1.040801735231354e1,
    -6.331712455883370e1, 3.484665863364574e-1};

/// How often X must be halved for that to leave less than a rounding error, which is about
/// ‖X²‖⁸·(1 + ‖X‖ / 8) / (2·16!).
int halvings(const Rows& X, const Rows& square) {
  const auto norm = [](const Rows& M) { return M.cwiseAbs().rowwise().sum().maxCoeff(); };
  const double reach = std::sqrt(norm(square) * std::pow(1 + norm(X) / 8, 0.125));
  return std::max(0, std::ilogb(std::max(reach, 0.1) / 0.7) + 1);
}

}  // namespace

// By scaling and squaring, on the transpose. Products alone keep every zero that the structure
// implies, and E = e^X - I keeps the digits of slow modes.
Matrix exponential(const Matrix& A) {
  if (!(A.array().abs() < 1e60).all()) return Matrix::Constant(A.rows(), A.cols(), NAN);
  const auto& c = taylor;
  Rows X = A.transpose();
  Rows square = product(X, X);
  const int squarings = halvings(X, square);
  X *= std::ldexp(1, -squarings);
  square *= std::ldexp(1, -2 * squarings);
  Rows right = c[0] * square + c[1] * X;
  const Rows fourth = product(square, right);
  Rows left = fourth + c[2] * square + c[3] * X;
  right = fourth + c[4] * square;
  Rows E = product(left, right);
  E += c[5] * fourth + c[6] * square;
  left = E + c[7] * square + c[8] * X;
  right = E + c[9] * fourth + c[10] * X;
  E = product(left, right) + (c[11] * E + c[12] * fourth + c[13] * square) + X;
  for (int k = 0; k < squarings; ++k) E = 2 * E + product(E, E);
  E.diagonal().array() += 1;
  return E.transpose();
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
    for (Index k = 0; k < states; ++k) step.A(k, k) = std::exp(A(k, k) * time);
  }
  return step;
}

}  // namespace ltlpc::compiler
