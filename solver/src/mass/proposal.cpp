#include "mass/proposal.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "ltlpc/solver/orthogonal.hpp"
#include "ltlpc/solver/statistics.hpp"
#include "mass/sobol_table.hpp"

namespace ltlpc::solver {
namespace {

double effective_size(const Eigen::ArrayXf& weights) {
  return std::pow(weights.sum(), 2) / weights.square().sum();
}

/// The weights e^log_values, raised to the largest power up to 1 that leaves `wanted` of them
/// effective. Returns that power.
float temper(const Eigen::VectorXf& log_values, double wanted, Eigen::ArrayXf& weights) {
  const Eigen::ArrayXf logs = log_values.array() - log_values.maxCoeff();
  for (float power = 1;; power *= 0.7F) {
    weights = (power * logs).max(-30.0F).exp();
    if (power < 1e-4F || effective_size(weights) >= wanted) return power;
  }
}

/// Draws the eigenvalues of a sample's second moment towards their mean, by as much as is noise.
/// Those outside the Marchenko-Pastur range of pure noise are kept.
Vector denoised(Vector values, double samples) {
  const double ratio = static_cast<double>(values.size()) / samples;
  const double middle = values[values.size() / 2];
  const auto bulk = (values.array() < middle * std::pow(1 + std::sqrt(ratio), 2) &&
                     values.array() > middle * std::pow(std::max(0.0, 1 - std::sqrt(ratio)), 2))
                        .eval();
  if (!bulk.any()) return values;
  const auto count = static_cast<double>(bulk.count());
  const double mean = bulk.select(values.array(), 0).sum() / count;
  const double scatter = bulk.select((values.array() / mean - 1).square(), 0).sum() / count;
  const double kept = std::max(0.05, 1 - count / samples / (scatter + 1e-12));
  return bulk.select(mean + kept * (values.array() - mean), values.array());
}

/// Sets the main Gaussian's covariance, keeping the spikes where they are in space.
void set_covariance(Proposal& proposal, const Matrix& covariance) {
  const Spectrum spectrum(covariance);
  const Index n = covariance.rows();
  Vector variances = spectrum.values.cwiseMax(1e-15 * spectrum.values[n - 1]);
  variances /= double{variances[n / 2]};
  std::vector<Index> order(n);
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, std::greater{},
                           [&](Index i) { return std::abs(std::log(variances[i])); });
  Matrix turn(n, n);
  proposal.law.deviations.resize(n);
  for (Index k = 0; k < n; ++k) {
    turn.col(k) = spectrum.vectors.col(order[k]);
    proposal.law.deviations[k] = std::sqrt(variances[order[k]]);
  }
  proposal.frame *= turn;
  for (auto& spike : proposal.law.spikes) spike.axis = turn.transpose() * spike.axis;
}

}  // namespace

Matrix main_axes(const Body& body) {
  const Index n = body.dimension();
  if (n == 0 || n > sobol_axes || body.pieces().empty()) return Matrix::Identity(n, n);
  // Each kink adds its mean slope to the gradient, and the rest of itself to the curvature.
  Rows kinks = Rows::Zero(body.size(), n);
  Affine steps = Affine::Zero(n);
  Affine own = Affine::Zero(n);
  for (const Piece& piece : body.pieces()) {
    const auto rows = body.rows().middleRows(piece.first, piece.count);
    if (piece.kind == Piece::Kind::bound) {
      kinks.row(piece.first) = rows.rightCols(n).colwise().sum() + steps + own;
      own.setZero();
      if (piece.last) steps.setZero();
      continue;
    }
    const double crowd = std::pow(static_cast<double>(piece.count), 0.25);
    for (Index i = 0; i < piece.count; ++i) {
      const double lean = rows(i, 0) / (rows.row(i).norm() + 1e-300);
      const double slope =
          piece.kind == Piece::Kind::absolutes ? lean : 1.0 / static_cast<double>(piece.count);
      (piece.start ? own : steps) += slope * rows.row(i).tail(n);
      kinks.row(piece.first + i) = (1 - lean * lean) / crowd * rows.row(i).tail(n);
    }
  }
  return Spectrum(kinks.transpose() * kinks).vectors.rowwise().reverse();
}

Proposal Proposal::uniform(const Body& body) {
  return {main_axes(body), {Vector::Ones(body.dimension())}};
}

Proposal Proposal::towards(const Vector& point, double deviation) {
  const Matrix identity = Matrix::Identity(point.size(), point.size());
  Proposal result{identity};
  set_covariance(result, point * point.transpose() + deviation * deviation * identity);
  return result;
}

void Proposal::add_spikes(const std::vector<Vector>& feet) {
  // The square root favours the less likely faces, which the main Gaussian neglects.
  const auto merit = [&](const Vector& foot) {
    return std::sqrt(normal_tail(std::min(foot.norm(), 30.0)));
  };
  double total = 0;
  for (const Vector& foot : feet) total += merit(foot);
  for (const Vector& foot : feet) {
    law.spikes.push_back({frame.transpose() * foot.normalized(),
                          std::min(std::sqrt(2 + foot.squaredNorm()), 30.0),
                          0.35 * merit(foot) / total});
  }
}

bool Proposal::fit(const Eigen::VectorXf& log_values, const Eigen::MatrixXf& directions) {
  const Index n = directions.rows();
  const auto hits = static_cast<double>((log_values.array() > log_of_nothing).count());
  if (hits < 4) return false;
  Eigen::ArrayXf weights;
  const auto wanted = static_cast<double>(std::max(32 + 3 * n, log_values.size() / 24));
  const float power = temper(log_values, std::min(hits / 2, wanted), weights);
  // One step of Tyler's fixed point, in the coordinates in which the present law is uniform.
  const Eigen::VectorXf inverse = law.deviations.cwiseInverse().cast<float>();
  const float light = 0.02F * weights.mean();
  Eigen::MatrixXf used(n, (weights > light).count());
  for (Index i = 0, next = 0; i < weights.size(); ++i) {
    if (weights[i] <= light) continue;
    auto column = used.col(next++);
    column = directions.col(i).cwiseProduct(inverse);
    column *= std::sqrt(weights[i] / column.squaredNorm());
  }
  Eigen::MatrixXf moment = Eigen::MatrixXf::Zero(n, n);
  moment.selfadjointView<Eigen::Lower>().rankUpdate(used);
  const double samples = effective_size(weights);
  Matrix update = moment.cast<double>() * (static_cast<double>(n) / moment.trace());
  // With few samples, some of the present law is kept.
  update.diagonal().array() += std::pow(static_cast<double>(n) / samples, 2);
  const Spectrum spectrum(update);
  const Matrix factor = law.deviations.asDiagonal() * spectrum.vectors *
                        denoised(spectrum.values.cwiseMax(1e-6), samples).cwiseSqrt().asDiagonal();
  set_covariance(*this, factor * factor.transpose());
  return power == 1;
}

}  // namespace ltlpc::solver
