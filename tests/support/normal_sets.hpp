#pragma once

#include <random>

#include "ltlpc/solver/mass.hpp"

// Sets and distributions whose mass is known by another route.

namespace ltlpc::test {

/// One block whose parameters are the coordinates.
[[nodiscard]] solver::GaussianMixture normal(const Vector& mean, const Matrix& factor);

/// {x : the sum of |rows·x| is at most the limit}.
[[nodiscard]] solver::SupportSet sum_of_absolutes(const Rows& rows, double limit);

/// {x : Hx ≤ b}.
[[nodiscard]] solver::SupportSet half_spaces(const Rows& H, const Vector& b);

[[nodiscard]] Matrix normal_matrix(Index rows, Index columns, std::mt19937_64& random);

/// A set with every feature at random: several chains, signs and lengths, lopsided boxes, polygons
/// and start sets. Its bounds are placed so that most of a Gaussian near the origin is inside.
[[nodiscard]] solver::SupportSet random_support_set(Index dimension, std::mt19937_64& random);

/// The chance that a standard normal number exceeds x.
[[nodiscard]] double upper_tail(double x);

/// The sum of |mean + deviation·z| over independent z: the worst output of a FIR model.
struct FoldedSum {
  Vector mean;
  Vector deviation;

  /// By convolving the densities, to about 7 digits on either side.
  [[nodiscard]] solver::Mass at_most(double limit) const;
  /// Roughly the limit that leaves this much inside, or else outside.
  [[nodiscard]] double limit_for(double tail, bool inside) const;
};

/// Some terms keep their sign, and some do not.
[[nodiscard]] FoldedSum random_folded_sum(Index terms, std::mt19937_64& random);

/// How mass() misses the truth over many seeds, in its own stated errors.
struct Coverage {
  solver::Mass truth;
  /// The share of misses that are at most 2.
  double covered = 0;
  double mean_miss = 0;
  double worst_miss = 0;
};

[[nodiscard]] Coverage coverage(const FoldedSum& sum, double limit, double error, int seeds);

}  // namespace ltlpc::test
