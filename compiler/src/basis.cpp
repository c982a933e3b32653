#include "ltlpc/compiler/basis.hpp"

#include <fmt/format.h>

#include <cmath>

namespace ltlpc::compiler {
namespace {

/// One copy of a single-input pair for each input.
Basis repeated(const Matrix& A, const Vector& B, Index inputs, std::string name) {
  const Index order = A.rows();
  Basis basis{Matrix::Zero(order * inputs, order * inputs), Matrix::Zero(order * inputs, inputs),
              std::move(name)};
  for (Index input = 0; input < inputs; ++input) {
    basis.A.block(input * order, input * order, order, order) = A;
    basis.B.block(input * order, input, order, 1) = B;
  }
  return basis;
}

/// The states of a series of equal all-pass sections x⁺ = a·x + b·v, w = c·x + d·v.
Basis cascade(const Matrix& a, const Vector& b, const Vector& c, double d, Index order,
              Index inputs, std::string name) {
  const Index width = a.rows();
  Matrix A = Matrix::Zero(order, order);
  Vector B(order);
  // The input of the present section, as feed·x + gain·v.
  Vector feed = Vector::Zero(order);
  double gain = 1;
  for (Index first = 0; first < order; first += width) {
    A.middleRows(first, width) = b * feed.transpose();
    A.block(first, first, width, width) = a;
    B.segment(first, width) = b * gain;
    feed *= d;
    feed.segment(first, width) = c;
    gain *= d;
  }
  return repeated(A, B, inputs, std::move(name));
}

}  // namespace

Basis Basis::laguerre(Index order, double pole, Index inputs) {
  const Vector root = Vector::Constant(1, std::sqrt(1 - pole * pole));
  return cascade(Matrix::Constant(1, 1, pole), root, root, -pole, order, inputs,
                 fmt::format("laguerre(order = {}, pole = {:.6g})", order, pole));
}

Basis Basis::fir(Index order, Index inputs) {
  Basis basis = laguerre(order, 0, inputs);
  basis.name = fmt::format("fir(order = {})", order);
  return basis;
}

Basis Basis::kautz(Index order, double radius, double angle, Index inputs) {
  const double c = -radius * radius;
  const double b = 2 * radius * std::cos(angle) / (1 + radius * radius);
  const double root_b = std::sqrt(1 - b * b);
  const double root_c = std::sqrt(1 - c * c);
  // A section's states are root_c·(z - b)/q and root_c·root_b/q, and its output is w.
  const Matrix section{{-b * c, c * root_b}, {root_b, b}};
  return cascade(
      section, Vector{{root_c, 0}}, Vector{{-b * root_c, root_b * root_c}}, -c, order, inputs,
      fmt::format("kautz(order = {}, radius = {:.6g}, angle = {:.6g})", order, radius, angle));
}

}  // namespace ltlpc::compiler
