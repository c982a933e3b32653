#include "identify/physical/proposal.hpp"

#include <algorithm>
#include <cmath>

#include "ltlpc/solver/equations.hpp"
#include "ltlpc/solver/sampling.hpp"
#include "ltlpc/solver/statistics.hpp"

namespace ltlpc::runtime::physical {
namespace {

constexpr double usual_tails = 0.12;
/// The effective share of the points at which a proposal is good enough.
constexpr double even_enough = 0.65;
constexpr double share_of_first = 0.1;
constexpr std::size_t most_bumps = 12;

/// The logarithm of each bump's weight times its density, one bump a row.
Matrix log_shares(const Proposal& proposal, const Matrix& points) {
  Matrix shares(proposal.bumps.size(), points.cols());
  for (Index k = 0; const auto& [weight, mean, factor] : proposal.bumps) {
    const Matrix root = solver::solve_lower(factor, Matrix::Identity(mean.size(), mean.size()));
    const Matrix apart = points.colwise() - mean;
    shares.row(k++) = std::log(weight) - factor.diagonal().array().log().sum() -
                      (root * apart).colwise().squaredNorm().array() / 2;
  }
  return shares;
}

Proposal mixed(Proposal one, const Proposal& other, double share_of_other) {
  for (Proposal::Bump& bump : one.bumps) bump.weight *= 1 - share_of_other;
  for (const Proposal::Bump& bump : other.bumps)
    one.bumps.emplace_back(bump).weight *= share_of_other;
  return one;
}

/// Cuts the heaviest bump in two, along the direction in which it is longest.
void split_heaviest(Proposal& proposal) {
  Proposal::Bump& bump = *std::ranges::max_element(proposal.bumps, {}, &Proposal::Bump::weight);
  Index longest = 0;
  bump.factor.rowwise().squaredNorm().maxCoeff(&longest);
  const Vector shift = 0.7 * bump.factor * bump.factor.row(longest).normalized().transpose();
  bump.weight /= 2;
  Proposal::Bump twin = bump;
  bump.mean += shift;
  twin.mean -= shift;
  proposal.bumps.push_back(std::move(twin));
}

/// One step of EM. Each bump's last covariance counts as a few points, so that none collapses.
void refit(Proposal& proposal, const Matrix& points, const Vector& weights) {
  Matrix shares = log_shares(proposal, points);
  for (Index i = 0; i < shares.cols(); ++i) shares.col(i) = weights[i] * normalised(shares.col(i));
  for (Index k = 0; auto& [weight, mean, factor] : proposal.bumps) {
    const Vector own = shares.row(k++);
    weight = own.sum();
    if (weight < 1e-3) continue;
    const double kept =
        1 / (1 + weight * weight / own.squaredNorm() / static_cast<double>(mean.size() + 1));
    const Vector centre = kept * mean + (1 - kept) / weight * (points * own);
    const Matrix spread = (points.colwise() - centre) * own.cwiseSqrt().asDiagonal();
    const solver::CholeskyFactor root(kept * factor * factor.transpose() +
                                      (1 - kept) / weight * spread * spread.transpose());
    mean = centre;
    if (root.is_whole) factor = root.L;
  }
  std::erase_if(proposal.bumps, [](const Proposal::Bump& bump) { return bump.weight < 1e-3; });
}

}  // namespace

Vector normalised(const Vector& log_weights) {
  const Vector weights =
      (log_weights.array().max(-1e300) - std::max(log_weights.maxCoeff(), -1e300)).exp();
  return weights / weights.sum();
}

Proposal Proposal::with_tails(double share) const {
  const Index size = bumps[0].mean.size();
  Proposal wide = *this;
  for (Bump& bump : wide.bumps) bump.factor *= 2;
  const Proposal prior{{{1, Vector::Zero(size), Matrix::Identity(size, size)}}};
  return mixed(*this, mixed(wide, prior, 0.2), share);
}

Matrix Proposal::points(const Matrix& normals) const {
  std::vector<double> sums;
  for (const Bump& bump : bumps) sums.push_back(bump.weight + (sums.empty() ? 0 : sums.back()));
  const Index size = normals.rows() - 1;
  Matrix result(size, normals.cols());
  for (Index i = 0; i < result.cols(); ++i) {
    const Bump& bump = bumps[solver::pick(sums, solver::normal_tail(normals(size, i)))];
    result.col(i) = bump.mean + bump.factor.lazyProduct(normals.col(i).head(size));
  }
  return result;
}

Vector Proposal::log_density(const Matrix& points) const {
  double total = 0;
  for (const Bump& bump : bumps) total += bump.weight;
  const Matrix shares = log_shares(*this, points);
  const Eigen::RowVectorXd peaks = shares.colwise().maxCoeff();
  return peaks.array() + ((shares.rowwise() - peaks).array().exp().colwise().sum() / total).log();
}

Proposal adapted(const Proposal& first, const LogTarget& target, Index count, int rounds,
                 std::uint64_t seed) {
  const Index size = first.bumps[0].mean.size();
  Proposal fitted = first;
  Proposal current = first.with_tails(usual_tails);
  // All points so far are weighed against the mixture of all that they came from.
  Proposal used;
  Matrix points(size, 0);
  Vector heights;
  for (int round = 0; round < rounds; ++round) {
    const Matrix fresh =
        current.points(solver::Sobol(size + 1, solver::subseed(seed, round)).normals(0, count));
    points.conservativeResize(Eigen::NoChange, points.cols() + count);
    heights.conservativeResize(points.cols());
    points.rightCols(count) = fresh;
    heights.tail(count) = target(fresh);
    const Vector own = normalised(heights.tail(count) - current.log_density(fresh));
    if (even_enough * static_cast<double>(count) * own.squaredNorm() < 1) break;
    used = mixed(std::move(used), current, 1.0 / (round + 1));
    // A few very heavy points are cut down to the next, or they would be all that is fitted.
    Vector weights = heights - used.log_density(points);
    Vector order = weights;
    std::ranges::sort(order, std::greater{});
    weights = normalised(weights.cwiseMin(order[std::min(2 * size + 4, order.size() - 1)]));
    for (int step = 0; step < 12; ++step) {
      const bool supported =
          static_cast<double>(fitted.bumps.size() * (4 * size + 4)) * weights.squaredNorm() < 1;
      if ((step == 2 || step == 6) && supported && fitted.bumps.size() < most_bumps)
        split_heaviest(fitted);
      refit(fitted, points, weights);
    }
    current = mixed(fitted, first, share_of_first).with_tails(usual_tails);
  }
  return current;
}

}  // namespace ltlpc::runtime::physical
