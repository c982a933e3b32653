#include "identify/physical/surrogate.hpp"

#include <cmath>

#include "ltlpc/solver/equations.hpp"
#include "ltlpc/solver/sampling.hpp"

namespace ltlpc::runtime::physical {

Surrogate::Surrogate(const Mode& mode)
    : mode_(mode), radius_(std::sqrt(static_cast<double>(mode.z.size())) + 2.2) {
  // The index past the last parameter stands for 1.
  const Index size = mode.z.size();
  for (Index i = 0; i <= size; ++i) {
    for (Index j = i; j <= size; ++j) {
      for (Index k = j; k <= size; ++k) terms_.push_back({i, j, k});
    }
  }
}

std::optional<Surrogate> Surrogate::fit(const Density& density, const Mode& mode, Index draws,
                                        const solver::Execution& execution) {
  Surrogate cubic(mode);
  const Index terms = std::ssize(cubic.terms_);
  const Index count = 2 * terms + 32;
  if (density.data->spec->physical->has_theta() || 4 * count > draws) return std::nullopt;
  Matrix points = 1.25 * solver::Sobol(mode.z.size(), execution.seed).normals(0, count);
  const auto column_of = [&](const Vector& z) {
    const Density::Value value = density(z);
    return Vector((Vector(1 + value.linear.size()) << value.log_density, value.linear).finished());
  };
  cubic.origin_ = column_of(mode.z);
  Matrix design(terms, count);
  Matrix values(cubic.origin_.size(), count);
  // Where there is no such model, the point spoils the fit.
  execution.for_each(count, [&](std::size_t number) {
    const auto i = static_cast<Index>(number);
    const Vector x = points.col(i) * std::min(1.0, cubic.radius_ / points.col(i).norm());
    design.col(i) = cubic.monomials(x);
    values.col(i) = column_of(mode.z + mode.factor * x) - cubic.origin_;
  });
  cubic.weights_ =
      solver::solve_definite(design * design.transpose(), design * values.transpose()).transpose();
  // An error e in the log density moves a probability by its covariance with the event, which is a
  // small part of e for what a cubic leaves.
  const double error = (values.row(0) - cubic.weights_.row(0) * design).norm() /
                       std::sqrt(static_cast<double>(count - terms));
  // Laplace's law must be near enough to draw from.
  double mismatch = 0;
  for (Index i = 0; i < count; ++i) {
    const double squares = std::min(points.col(i).squaredNorm(), cubic.radius_ * cubic.radius_);
    mismatch += std::pow(values(0, i) + squares / 2, 2) / static_cast<double>(count);
  }
  if (!(error < 2 / std::sqrt(static_cast<double>(draws)) && mismatch < 1)) return std::nullopt;
  return cubic;
}

Vector Surrogate::whitened(const Vector& z) const {
  return solver::solve_lower(mode_.factor, z - mode_.z);
}

Vector Surrogate::monomials(const Vector& x) const {
  const auto at = [&](Index k) { return k < x.size() ? x[k] : 1; };
  return Vector::NullaryExpr(std::ssize(terms_), [&](Index t) {
    return at(terms_[t][0]) * at(terms_[t][1]) * at(terms_[t][2]);
  });
}

bool Surrogate::covers(const Vector& z) const { return whitened(z).norm() <= radius_; }

Density::Value Surrogate::operator()(const Vector& z) const {
  const Vector all = origin_ + weights_ * monomials(whitened(z));
  return {all[0], all[0], all.tail(all.size() - 1)};
}

}  // namespace ltlpc::runtime::physical
