#pragma once

#include "identify/learned/fit.hpp"

namespace ltlpc::runtime::learned {

/// Finds the effects that may explain what a fit leaves, by matched filters on its residuals.
class Candidates {
 public:
  /// The observations must outlive it.
  explicit Candidates(const Observations& seen);

  /// For each input, lags of every speed at their best delays, the likeliest resonances and growing
  /// modes; a tone and load steps; and every single effect that the fit lacks.
  [[nodiscard]] std::vector<Effect> operator()(const Fit& fit) const;

 private:
  const Observations& seen_;
  /// The length of the transforms, and each input's.
  Index length_;
  std::vector<Eigen::VectorXcf> spectra_;
};

}  // namespace ltlpc::runtime::learned
