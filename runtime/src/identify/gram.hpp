#pragma once

#include "ltlpc/solver/linear.hpp"

namespace ltlpc::runtime {

/// The products of a regression's whitened columns. Some weights are shared by all segments, and
/// each unknown start has its own for the free responses. Only upper triangles are meaningful.
struct Gram {
  /// Of the shared columns, the last of which is the measurement.
  Rows shared;
  /// For each start in turn, a row for each free response: against those, then the shared columns.
  Rows starts;

  /// The number of free responses, and the first row and column of `work` that is shared.
  [[nodiscard]] Index corner() const {
    return starts.rows() > 0 ? starts.cols() - shared.rows() : 0;
  }

  /// Leaves in that corner the shared products with every start integrated out, given the starts'
  /// prior deviations in units of the noise's. Returns what that adds to log det of the
  /// measurements' covariance.
  double integrate_starts(const Vector& deviations, Rows& work) const;

  /// The most probable weights of each start, one a row, given the shared ones.
  [[nodiscard]] Rows best_starts(const Vector& deviations, const Vector& weights) const;
};

}  // namespace ltlpc::runtime
