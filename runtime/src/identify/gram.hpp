#pragma once

#include <vector>

#include "identify/whitener.hpp"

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

struct GramSums {
  Gram gram;
  /// Of the noise's covariance.
  double log_determinant = 0;
};

/// Whitens a regression's rows and sums their products, one stretch after another.
class GramBuilder {
 public:
  /// A row has `shared` columns, and then `free` responses.
  GramBuilder(const Colour& colour, Index shared, Index free, Index spacing);

  /// The top `count` rows, which it overwrites. The free responses count while `starting`, and rows
  /// that `lead_in` only serve to learn the noise's state.
  void add(Rows& rows, Index count, bool starting, bool lead_in = false);
  /// Returns whether the stretch has a start: if any row showed one, or else if it `must`.
  bool end_stretch(bool must = false);
  /// Takes in the stretches of another.
  void add(const GramBuilder& other);

  [[nodiscard]] GramSums sums() const;

 private:
  Index shared_;
  Index free_;
  Whitener whitener_;
  Rows narrow_;
  /// Empty until the stretch shows a start.
  Rows wide_;
  std::vector<double> starts_;
  double log_determinant_ = 0;
};

}  // namespace ltlpc::runtime
