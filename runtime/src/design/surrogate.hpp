#pragma once

#include <vector>

#include "identify/information/fisher_information.hpp"

namespace ltlpc::runtime {

/// A smooth stand-in for the chance of a wrong decision, as a function of the information J.
///
/// A decision goes wrong when the plant lies within the posterior's reach of the boundary. That
/// layer's mass is proportional to the mean of √(gᵀ(I + J)⁻¹g) over the slack's gradients g on the
/// boundary. With no gradients it is det(I + J)⁻¹ instead, which is the D-optimal criterion.
class Surrogate {
 public:
  /// Each input is taken to be applied `repeats` times.
  Surrogate(const WhitenedPosterior& whitened, double repeats);

  /// Adds a property by its gradients, one a column, and its chance of a wrong decision now.
  void add(const Matrix& normals, double chance);

  /// The logarithm, to be made small; and its derivative in J, unless `slopes` is null.
  double operator()(const BlockMatrix& information, BlockMatrix* slopes = nullptr) const;

  /// A factor of the covariance (I + J)⁻¹ on all coordinates.
  [[nodiscard]] Matrix covariance_factor(const BlockMatrix& information) const;

 private:
  double log_volume(const BlockMatrix& information, BlockMatrix* slopes) const;

  double repeats_;
  Matrix normals_;
};

}  // namespace ltlpc::runtime
