#include "support/normal_sets.hpp"

#include <cmath>
#include <numbers>

namespace ltlpc::test {
namespace {

/// The density of the sum at 0, step, 2·step, ..., by the trapezoid rule. All terms are positive,
/// so the tails keep their digits.
Vector density(const FoldedSum& sum, double step, Index count) {
  Vector result;
  for (Index k = 0; k < sum.mean.size(); ++k) {
    const double sigma = sum.deviation[k];
    const Index width =
        std::min(count, static_cast<Index>((std::abs(sum.mean[k]) + 9 * sigma) / step) + 2);
    const Eigen::ArrayXd x =
        Eigen::ArrayXd::LinSpaced(count, 0, step * static_cast<double>(count - 1));
    const Vector one = ((-((x - sum.mean[k]) / sigma).square() / 2).exp() +
                        (-((x + sum.mean[k]) / sigma).square() / 2).exp()) /
                       (sigma * std::sqrt(2 * std::numbers::pi));
    if (k == 0) {
      result = one;
      continue;
    }
    Vector next = -(one[0] * result + result[0] * one) / 2;
    for (Index j = 0; j < width; ++j) next.tail(count - j) += one[j] * result.head(count - j);
    next[0] = 0;
    result = step * next.cwiseMax(0);
  }
  return result;
}

double far_limit(const FoldedSum& sum) {
  return sum.mean.cwiseAbs().sum() + sum.deviation.sum() + 9 * sum.deviation.norm();
}

}  // namespace

solver::GaussianMixture normal(const Vector& mean, const Matrix& factor) {
  const Index n = mean.size();
  return {{{1,
            {mean, factor},
            std::make_shared<solver::AffineMap>(Matrix::Identity(n, n), Vector::Zero(n))}}};
}

solver::SupportSet sum_of_absolutes(const Rows& rows, double limit) {
  const Index k = rows.rows();
  Rows all = Rows::Zero(k + 1, rows.cols());
  all.topRows(k) = rows;
  return {solver::Polytope::box(-Vector::Ones(1), Vector::Ones(1)),
          {},
          {{0, {{.length = k, .fixed = k}}}},
          all.sparseView(0, 0),
          -limit * Vector::Unit(k + 1, k)};
}

solver::SupportSet half_spaces(const Rows& H, const Vector& b) {
  solver::SupportSet set{
      solver::Polytope::box(-Vector::Ones(1), Vector::Ones(1)), {}, {}, H.sparseView(0, 0), -b};
  for (Index row = 0; row < H.rows(); ++row) set.chains.push_back({0, {{.fixed = row}}});
  return set;
}

Matrix normal_matrix(Index rows, Index columns, std::mt19937_64& random) {
  std::normal_distribution<double> normal;
  return Matrix::NullaryExpr(rows, columns, [&] { return normal(random); });
}

solver::SupportSet random_support_set(Index dimension, std::mt19937_64& random) {
  const auto below = [&](Index end) { return static_cast<Index>(random() % end); };
  const auto polytope = [&](Index kind) {
    if (kind == 0) return solver::Polytope::box(-Vector::Ones(1), Vector::Ones(1));
    if (kind == 1) return solver::Polytope::box(Eigen::Vector2d(-0.3, 0), Eigen::Vector2d(1, 0.7));
    if (kind == 2) return solver::Polytope::hull(Rows{{-0.5, -0.4}, {1, -0.2}, {0.1, 0.9}});
    return solver::Polytope{};
  };
  solver::SupportSet set{polytope(below(3)), polytope(below(5))};
  Index size = 0;
  for (Index chain = below(3); chain >= 0; --chain) {
    auto& [first_row, bounds] = set.chains.emplace_back();
    first_row = size;
    for (Index count = below(4), length = 0; count >= 0; --count) {
      length += below(5);
      bounds.push_back({length, below(2) == 0 ? 1 : -1});
    }
    size += bounds.back().length * set.step_set.dimension();
    for (auto& bound : bounds) {
      bound.fixed = size;
      size += 1 + set.start_set.dimension();
    }
  }
  const Vector sizes = normal_matrix(size, 1, random).array().exp();
  set.rows = (sizes.asDiagonal() * normal_matrix(size, dimension, random)).sparseView(0, 0);
  set.constants = 2 * normal_matrix(size, 1, random);
  const Matrix points = normal_matrix(dimension, 6, random);
  for (const auto& point : points.colwise()) {
    for (auto worst = tightest(set, point); worst.slack < 0; worst = tightest(set, point)) {
      set.constants[worst.bound->fixed] += worst.slack - 0.01;
    }
  }
  return set;
}

double upper_tail(double x) { return std::erfc(x / std::numbers::sqrt2) / 2; }

solver::Mass FoldedSum::at_most(double limit) const {
  const auto coarse = static_cast<Index>(std::max(100.0, 12 * limit / deviation.minCoeff()));
  const bool low = limit < mean.cwiseAbs().cwiseMax(0.8 * deviation).sum();
  const auto sides = [&](Index cells) {
    const double step = limit / static_cast<double>(cells);
    const Index beyond =
        low ? 0 : static_cast<Index>(std::max(0.0, far_limit(*this) - limit) / step);
    const Vector f = density(*this, step, cells + beyond + 2);
    return Eigen::Array2d(step * (f.head(cells).sum() + (f[cells] - f[0]) / 2),
                          step * (f.tail(f.size() - cells).sum() - f[cells] / 2));
  };
  // Richardson's extrapolation, on the logarithms since the errors of the factors multiply.
  const Eigen::Array2d result = ((4 * sides(2 * coarse).log() - sides(coarse).log()) / 3).exp();
  return low ? solver::Mass{result[0], 1 - result[0]} : solver::Mass{1 - result[1], result[1]};
}

double FoldedSum::limit_for(double tail, bool inside) const {
  // The grid is drawn in until the limit is many cells from 0.
  for (double range = far_limit(*this);; range /= 8) {
    const auto count = static_cast<Index>(std::max(2000.0, 12 * range / deviation.minCoeff()));
    const double step = range / static_cast<double>(count);
    const Vector f = density(*this, step, count);
    Index cell = inside ? 0 : count - 1;
    for (double sum = 0; (sum += step * f[cell]) < tail;) cell += inside ? 1 : -1;
    if (cell > count / 10 || !inside) return step * static_cast<double>(cell);
  }
}

FoldedSum random_folded_sum(Index terms, std::mt19937_64& random) {
  return {1.5 * normal_matrix(terms, 1, random),
          (0.3 * normal_matrix(terms, 1, random)).array().exp()};
}

Coverage coverage(const FoldedSum& sum, double limit, double error, int seeds) {
  const solver::SupportSet set =
      sum_of_absolutes(Rows::Identity(sum.mean.size(), sum.mean.size()), limit);
  const solver::Distribution law{normal(sum.mean, sum.deviation.asDiagonal())};
  Coverage result{sum.at_most(limit)};
  const bool inside = result.truth.inside < result.truth.outside;
  for (int seed = 1; seed <= seeds; ++seed) {
    const solver::Mass found = mass(set, law, error, {static_cast<std::uint64_t>(seed), 1});
    const double miss =
        (inside ? found.inside - result.truth.inside : found.outside - result.truth.outside) /
        found.error;
    result.covered += std::abs(miss) <= 2 && found.converged && !found.bound ? 1.0 / seeds : 0;
    result.mean_miss += miss / seeds;
    result.worst_miss = std::max(result.worst_miss, std::abs(miss));
  }
  return result;
}

}  // namespace ltlpc::test
