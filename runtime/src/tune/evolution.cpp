#include "tune/evolution.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace ltlpc::runtime {
namespace {

/// Within this of a face of the cube, a point lies on it.
constexpr double rim = 0.004;

/// The cube's faces are mirrors.
double folded(double x) {
  const double inside = std::abs(std::remainder(x, 2));
  return inside < rim ? 0 : inside > 1 - rim ? 1 : inside;
}

}  // namespace

Evolution::Evolution(const Vector& start, double spread, std::uint64_t seed)
    : sobol_(start.size(), seed), shape_(Matrix::Identity(start.size(), start.size()) * 1e-9) {
  const Index parents = 3 + (start.size() + 1) / 4;
  weights_ = std::log(parents + 0.5) - Eigen::ArrayXd::LinSpaced(parents, 1, parents).log();
  weights_ /= weights_.sum();
  restart(start, spread);
}

void Evolution::restart(const Vector& start, double least_spread) {
  mean_ = start;
  shape_ *= std::max(1.0, least_spread / spread());
  path_.setZero(start.size());
}

void Evolution::advance(const std::function<double(const Vector&)>& score) {
  const Matrix normals = sobol_.normals(drawn_, population());
  drawn_ += population();
  const Matrix steps = shape_ * normals;
  std::vector<double> scores;
  for (const auto step : steps.colwise())
    scores.push_back(score((mean_ + step).unaryExpr(&folded)));
  std::vector<Index> ranking(scores.size());
  std::ranges::iota(ranking, 0);
  std::ranges::stable_sort(ranking, std::greater{}, [&](Index k) { return scores[k]; });
  ranking.resize(weights_.size());
  const Matrix chosen = normals(Eigen::indexing::all, ranking);

  // The usual rates, for n axes and as many parents as the weights are worth.
  const auto n = static_cast<double>(mean_.size());
  const double parents = 1 / weights_.squaredNorm();
  const double fading = (parents + 2) / (n + parents + 5);
  const double by_path = 2 / (std::pow(n + 1.3, 2) + parents);
  const double by_parents = 2 * (parents - 2 + 1 / parents) / (std::pow(n + 2, 2) + parents);
  mean_ += steps(Eigen::indexing::all, ranking) * weights_;
  path_ = (1 - fading) * path_ + std::sqrt(parents * fading * (2 - fading)) * (chosen * weights_);
  Matrix change = by_path / 2 * path_ * path_.transpose() +
                  by_parents / 2 * chosen * weights_.asDiagonal() * chosen.transpose();
  change.diagonal().array() += 1 - (by_path + by_parents) / 2;
  shape_ = std::exp(fading / 2 * (path_.squaredNorm() / n - 1)) * shape_ * change;
  shape_ /= std::max(1.0, spread());
}

}  // namespace ltlpc::runtime
