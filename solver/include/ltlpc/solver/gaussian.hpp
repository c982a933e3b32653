#pragma once

#include <memory>
#include <vector>

#include "ltlpc/solver/linear.hpp"

namespace ltlpc::solver {

/// The law of mean + factor·z for standard normal z. The factor may have any number of columns,
/// so the covariance may be singular.
struct Gaussian {
  Vector mean;
  Matrix factor;

  [[nodiscard]] Matrix covariance() const;
};

/// A weighted choice among Gaussians, each seen through an affine map into one common space.
struct GaussianMixture {
  struct Component {
    /// The weights sum to 1.
    double weight = 1;
    Gaussian gaussian;
    /// Components may share a map, and then share the work on it.
    std::shared_ptr<const AffineMap> map;
  };
  std::vector<Component> components;
};

/// Independent mixtures on consecutive blocks of coordinates. Their product is never formed.
using Distribution = std::vector<GaussianMixture>;

}  // namespace ltlpc::solver
