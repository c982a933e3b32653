#pragma once

#include <functional>
#include <vector>

#include "ltlpc/solver/execution.hpp"
#include "ltlpc/solver/linear.hpp"

namespace ltlpc::runtime::physical {

/// A mixture of normal laws to draw from. Points are columns.
struct Proposal {
  struct Bump {
    double weight = 1;
    Vector mean;
    /// Lower triangular.
    Matrix factor;
  };
  std::vector<Bump> bumps;

  /// The same with this share in wider copies and in the prior, which bounds the weights.
  [[nodiscard]] Proposal with_tails(double share) const;
  /// Each column of standard normal numbers gives a point; its last number picks the bump.
  [[nodiscard]] Matrix points(const Matrix& normals) const;
  /// Up to a constant.
  [[nodiscard]] Vector log_density(const Matrix& points) const;
};

/// Weights that sum to 1, from their logarithms.
[[nodiscard]] Vector normalised(const Vector& log_weights);

using LogTarget = std::function<Vector(const Matrix& points)>;

/// Draws rounds of so many points, and fits more and more bumps to them by weighted EM, until the
/// weights are even enough. Those of `first` keep a share, so that no mode is lost.
[[nodiscard]] Proposal adapted(const Proposal& first, const LogTarget& target, Index count,
                               int rounds, std::uint64_t seed);

}  // namespace ltlpc::runtime::physical
