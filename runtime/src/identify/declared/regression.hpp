#pragma once

#include <vector>

#include "identify/colour.hpp"
#include "identify/declared/regressors.hpp"
#include "identify/gram.hpp"
#include "ltlpc/solver/execution.hpp"

namespace ltlpc::runtime {

/// One plant that explains one output, with the start of every segment.
struct Fit {
  /// For the centred columns.
  Vector weights;
  /// For each segment, the weights of its free responses; empty if it has none.
  std::vector<Vector> starts;

  /// Measured minus fitted, for a block of this segment.
  void residuals(const Regressors::Block& block, std::size_t segment, Vector& result) const;
  /// The fitted output less Block::known, whether or not it was measured.
  void outputs(const Regressors::Block& block, std::size_t segment, Vector& result) const;
};

/// All that the measurements of one output say about one structure under one colour of noise: the
/// Gram matrices of its whitened rows, gathered in one pass.
class Regression {
 public:
  /// The dataset must outlive it.
  Regression(const Dataset& data, Structure structure, Index output, Colour colour,
             const solver::Execution& execution);

  [[nodiscard]] const Dataset& data() const { return *data_; }
  [[nodiscard]] const Structure& structure() const { return structure_; }
  [[nodiscard]] const Centre& centre() const { return centre_; }
  [[nodiscard]] Index output() const { return output_; }
  [[nodiscard]] double count() const { return static_cast<double>(data_->outputs[output_].count); }
  /// The least noise variance that is believed, so that noise-free outputs stay within precision.
  [[nodiscard]] double least_variance() const;
  /// The declared noise variance, if there is one.
  [[nodiscard]] std::optional<double> known_variance() const;

  [[nodiscard]] const Colour& colour() const { return colour_; }
  /// The rows and columns of `work` from this one on belong to the weights and the measurement.
  [[nodiscard]] Index corner() const { return sums_.gram.corner(); }
  /// As Gram's, with the noise's own share in the determinant.
  double integrate_starts(const Vector& start_deviations, Rows& work) const {
    return sums_.log_determinant + sums_.gram.integrate_starts(start_deviations, work);
  }

  /// The plant with these weights in plant units, and the most probable starts under that prior.
  [[nodiscard]] Fit fit(const Vector& weights, const Vector& start_deviations) const;

  /// The weights for the centred columns, from those in plant units. Only the offset differs.
  [[nodiscard]] solver::Gaussian centred(solver::Gaussian weights) const;
  [[nodiscard]] solver::Gaussian in_plant_units(solver::Gaussian weights) const;

 private:
  [[nodiscard]] solver::Gaussian shifted(solver::Gaussian weights, double sign) const;

  const Dataset* data_;
  Structure structure_;
  Index output_;
  Colour colour_;
  Centre centre_;
  GramSums sums_;
  /// The segment of each of its starts.
  std::vector<std::size_t> started_;
};

}  // namespace ltlpc::runtime
