#pragma once

#include <memory>
#include <vector>

#include "identify/gram.hpp"
#include "identify/learned/noise_filter.hpp"
#include "ltlpc/solver/gaussian.hpp"

namespace ltlpc::runtime::learned {

/// If not, their fits share no whitened column.
[[nodiscard]] bool same_noise(const Hypothesis& a, const Hypothesis& b);

/// The regression of an output under one hypothesis, with its weights and its noise level
/// integrated out. The weights are those of each effect's columns in turn, and then that of a
/// constant.
class Fit {
 public:
  /// The observations must outlive it. A `similar` fit to them lends what it has in common.
  Fit(const Observations& seen, Hypothesis hypothesis, const Fit* similar = nullptr);

  [[nodiscard]] const Observations& seen() const { return *seen_; }
  [[nodiscard]] const Hypothesis& hypothesis() const { return hypothesis_; }
  [[nodiscard]] Fit changed(Hypothesis hypothesis) const {
    return {*seen_, std::move(hypothesis), this};
  }
  [[nodiscard]] const NoiseFilter& filter() const { return base_->filter; }

  /// Up to a constant that all hypotheses share.
  [[nodiscard]] double log_evidence() const { return log_evidence_; }
  /// Of the noise's innovations.
  [[nodiscard]] double variance() const { return variance_; }

  /// About the nanoseconds that it took to make, but counted, and so the same on every run.
  [[nodiscard]] double effort() const { return effort_; }

  [[nodiscard]] Vector weights() const;
  /// An upper triangular factor of their covariance, under noise of variance 1.
  [[nodiscard]] Matrix weight_factor() const;
  /// The row that gives from the weights the output at rest, less the observations' centre.
  [[nodiscard]] Vector offset_row() const;
  /// The whitened residuals.
  [[nodiscard]] Eigen::VectorXf innovations() const;

  /// For each row, what the effects whose kind lies in first..last add.
  [[nodiscard]] Vector contribution(Kind first, Kind last) const;

 private:
  /// An effect's whitened columns.
  struct Panel {
    std::vector<Pair> pairs;
    /// What is taken off each column: about its mean.
    Vector means;
    /// A branch's free responses, in the first `reach` rows of each span that has them.
    Branch branch;
    Pair start;
    Index reach = 0;
  };
  /// The whitened constant and measurements.
  struct Base {
    NoiseFilter filter;
    Pair pair;
  };

  [[nodiscard]] std::shared_ptr<const Base> base() const;
  [[nodiscard]] std::shared_ptr<const Panel> panel(const Effect& effect) const;
  /// `sources` has each effect's place in the similar fit, or -1.
  void multiply(const Fit* similar, const std::vector<Index>& sources);
  void solve();
  /// Calls visit(effect, panel, span, rows, weights) for each free response's rows and weights.
  void for_each_start(const Vector& weights, const auto& visit) const;

  const Observations* seen_;
  Hypothesis hypothesis_;
  std::shared_ptr<const Base> base_;
  /// For each effect, null if it has no weights; and where its columns and free responses begin.
  struct Slot {
    std::shared_ptr<const Panel> panel;
    Index column = 0;
    Index start = 0;
  };
  std::vector<Slot> slots_;
  /// The spans that have rows among the Gram's starts.
  bool every_span_ = false;
  Gram gram_;
  Vector start_deviations_;
  Rows work_;
  double variance_ = 0;
  double log_evidence_ = 0;
  double effort_ = 0;
};

}  // namespace ltlpc::runtime::learned
