#include "identify/physical/surrogate.hpp"

#include <algorithm>
#include <cmath>

#include "identify/physical/sampler.hpp"
#include "ltlpc/solver/equations.hpp"
#include "ltlpc/solver/sampling.hpp"

namespace ltlpc::runtime::physical {

Surrogate::Surrogate(const Density& density, const Mode& mode, Index draws,
                     const solver::Execution& execution)
    : density_(density), mode_(mode), quadratic_((mode.z.size() + 1) * (mode.z.size() + 2) / 2) {
  if (density.data->spec->physical->has_theta()) return;
  fit(3, draws, execution);
  if (!is_whole_) fit(4, draws, execution);
}

void Surrogate::fit(Index degree, Index draws, const solver::Execution& execution) {
  const Index size = mode_.z.size();
  const Index plain = quadratic_ * (size + 3) * (degree == 4 ? size + 4 : 4) / 12;
  Index count = 2 * plain + 32;
  if (4 * count > draws) return;
  // Index 0 stands for 1, so the lower degrees come first.
  factors_.clear();
  for (Index i = 0; i <= size; ++i) {
    for (Index j = i; j <= size; ++j) {
      for (Index k = j; k <= size; ++k) {
        for (Index l = k; l <= size; ++l) factors_.push_back({i, j, k, l});
      }
    }
  }
  factors_.resize(plain);
  radius_ = 0;
  const double radius = std::sqrt(static_cast<double>(size)) + 2.2;
  const auto scattered = [&] {
    Matrix all = 1.25 * solver::Sobol(size, execution.seed).normals(0, count);
    for (auto x : all.colwise()) x *= std::min(1.0, radius / x.norm());
    return all;
  };
  const double share = find_bends(scattered());
  const Index unknowns = plain + quadratic_ * (greatest_ - least_).sum();
  count = std::max(2 * unknowns + 32, std::lround(2 * static_cast<double>(quadratic_) / share));
  if (2 * count > draws) return;
  const Matrix points = scattered();
  origin_ = density_.terms(mode_.z, true);
  Matrix design(unknowns, count);
  Matrix values = Matrix::Zero(origin_.size(), count);
  // Where there is no such model, the point spoils the fit.
  execution.for_each(count, [&](std::size_t number) {
    const auto i = static_cast<Index>(number);
    design.col(i) = monomials(points.col(i));
    if (design.col(i).isZero(0)) return;
    values.col(i) =
        (density_.terms(mode_.z + mode_.factor * points.col(i), true) - origin_).reshaped();
  });
  Matrix gram = design * design.transpose();
  // Parts that share a dead time bend together.
  gram.diagonal() *= 1 + 1e-13;
  weights_ = solver::solve_definite(gram, design * values.transpose()).transpose();

  const double peak = density_.mixed(mode_.z, origin_).log_density;
  double whole_error = 0;
  double colours_error = 0;
  double laplace_error = 0;
  double used = 0;
  for (Index i = 0; i < count; ++i) {
    if (design.col(i).isZero(0)) continue;
    ++used;
    const auto height = [&](const Matrix& own) {
      return density_.mixed(mode_.z + mode_.factor * points.col(i), own).log_density;
    };
    const Matrix exact = origin_ + values.col(i).reshaped(origin_.rows(), origin_.cols());
    const double truth = height(exact);
    Matrix fitted = terms(design.col(i));
    whole_error += std::pow(height(fitted) - truth, 2);
    fitted.leftCols(std::ssize(density_.colours)) = exact.leftCols(std::ssize(density_.colours));
    colours_error += std::pow(height(fitted) - truth, 2);
    laplace_error += std::pow(peak - points.col(i).squaredNorm() / 2 - truth, 2);
  }
  // An error e in the log density moves a probability by its covariance with the event, which is a
  // small part of e for what a cubic leaves. A quartic strays further between its points.
  const double allowed = (degree == 4 ? 1.6 : 4) * (used - static_cast<double>(unknowns)) /
                         static_cast<double>(std::max(draws, usual_draws));
  is_whole_ = whole_error < allowed;
  is_normal_ = laplace_error < used / 10;
  if (is_whole_ || colours_error < allowed) radius_ = radius;
}

Surrogate::Delays Surrogate::delays_at(const Vector& x) const {
  const compiler::Specification& spec = *density_.data->spec;
  const auto parts =
      spec.physical->plant(values_at(spec, places_of(mode_.z + mode_.factor * x))).parts;
  return Delays::NullaryExpr(std::ssize(parts), [&](Index p) { return parts[p].delay; });
}

double Surrogate::find_bends(const Matrix& points) {
  const Index count = points.cols();
  std::vector<Delays> all;
  for (const auto x : points.colwise()) all.push_back(delays_at(x));
  least_ = greatest_ = all[0];
  Index fewest = count;
  for (Index p = 0; p < least_.size(); ++p) {
    const auto own = [p](const Delays& delays) { return delays[p]; };
    std::ranges::sort(all, {}, own);
    // Too few points lie past the outer bends to fit anything to.
    for (const Index end : {least_[p] = all[count / 12][p], greatest_[p] = all[count * 11 / 12][p]})
      fewest = std::min<Index>(fewest, std::ranges::count(all, end, own));
  }
  return static_cast<double>(fewest) / static_cast<double>(count);
}

Vector Surrogate::monomials(const Vector& x) const {
  const Delays delays = delays_at(x);
  Index next = std::ssize(factors_);
  Vector result = Vector::Zero(next + quadratic_ * (greatest_ - least_).sum());
  if ((delays < least_ || delays > greatest_).any()) return result;
  const auto at = [&](Index k) { return k > 0 ? x[k - 1] : 1; };
  for (Index t = 0; const auto& [i, j, k, l] : factors_)
    result[t++] = at(i) * at(j) * at(k) * at(l);
  for (Index p = 0; p < delays.size(); ++p) {
    for (Index bend = least_[p]; bend < greatest_[p]; ++bend, next += quadratic_) {
      if (delays[p] > bend) result.segment(next, quadratic_) = result.head(quadratic_);
    }
  }
  return result;
}

Matrix Surrogate::terms(const Vector& monomials) const {
  return origin_ + Vector(weights_ * monomials).reshaped(origin_.rows(), origin_.cols());
}

Density::Value Surrogate::operator()(const Vector& z) const {
  const Vector x = solver::solve_lower(mode_.factor, z - mode_.z);
  const Vector powers = x.norm() < radius_ ? monomials(x) : Vector();
  if (powers.isZero(0)) return density_(z);
  Matrix own = terms(powers);
  if (!is_whole_) own.leftCols(std::ssize(density_.colours)) = density_.terms(z, false);
  return density_.mixed(z, own);
}

}  // namespace ltlpc::runtime::physical
