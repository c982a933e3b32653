#include <fmt/format.h>

#include "limits.hpp"
#include "ltlpc/compiler/filter.hpp"
#include "ltlpc/compiler/model.hpp"
#include "ltlpc/solver/execution.hpp"
#include "physical/product.hpp"

namespace ltlpc::compiler {
namespace {

Matrix squared(const Matrix& A) { return product(A, A); }

}  // namespace

// Some power of A has a norm below 1/2, which proves that its spectral radius is below 1.
bool is_stable(const Basis& basis) {
  Matrix power = basis.A;
  if (power.isLowerTriangular(0)) return power.diagonal().cwiseAbs().maxCoeff() < 1;
  for (int squarings = 0; squarings < 40 && power.allFinite(); ++squarings) {
    if (power.cwiseAbs().rowwise().sum().maxCoeff() < 0.5) return true;
    power = squared(power);
  }
  return false;
}

// With s = Σ_{j<T} |A^j S|·1 for the sources S, the terms from kT to (k+1)T sum to at most
// |A^T|^k s. So |A^T| s ≤ ε s bounds all that comes after T by ε/(1-ε)·s.
std::optional<Index> settling_length(const Model& model, double tolerance, bool from_any_state,
                                     std::optional<Index> longest) {
  const Basis& basis = model.basis;
  const Index states = model.states();
  if (!is_stable(basis)) return std::nullopt;

  std::vector<Filter> sources;
  for (Index i = 0; i < model.inputs(); ++i) sources.emplace_back(basis, basis.B.col(i));
  for (Index k = 0; k < states && from_any_state; ++k) {
    sources.emplace_back(basis, Vector::Unit(states, k));
  }
  const Index limit =
      std::min(2 * max_horizon, max_response_entries / states / std::ssize(sources));
  Rows sizes(0, states);
  Vector total;
  Matrix power = basis.A;
  for (Index length = 1;; length *= 2, power = squared(power)) {
    if (longest && length > std::min(limit, 2 * *longest)) return std::nullopt;
    // The trace bounds the slowest pole from below, which spares a long search in vain.
    const double left = std::abs(power.trace()) / static_cast<double>(states);
    const Index repeats = longest && length >= 4096 ? 2 * *longest / length : 0;
    if (repeats > 0 && std::pow(left, repeats) > tolerance) return std::nullopt;
    if (length > limit) {
      throw solver::LimitError(fmt::format(
          "the model does not settle within the limit of {} samples; give `G` bounds", length / 2));
    }
    const Index added = length - sizes.rows();
    sizes.conservativeResizeLike(Rows::Zero(length, states));
    Rows piece(added, states);
    for (Filter& source : sources) {
      source.run(Rows::Zero(added, model.inputs()), piece);
      sizes.bottomRows(added) += piece.cwiseAbs();
    }
    total = sizes.colwise().sum();
    if (((power.cwiseAbs() * total).array() <= tolerance / 4 * total.array()).all()) break;
  }
  // The other half of the tolerance takes terms off the end.
  Index length = sizes.rows();
  for (Vector dropped = Vector::Zero(states); length > 0; --length) {
    dropped += sizes.row(length - 1);
    if ((dropped.array() > tolerance / 2 * total.array()).any()) break;
  }
  return model.delay + 1 + length;
}

}  // namespace ltlpc::compiler
