#pragma once

#include <cstdint>
#include <vector>

#include "ltlpc/runtime/identified.hpp"

namespace ltlpc::runtime {

/// What the sensors add in one run, for a property that takes `measured`: the declared or learned
/// autoregression, and the tones and slow disturbances that the records showed beside it.
class SensorNoise {
 public:
  /// Throws a SourceError if the property takes `measured`, and nothing tells the noise's level.
  SensorNoise(const compiler::Specification& spec, const compiler::Property& property,
              const Identified& plant);

  [[nodiscard]] bool is_wanted() const { return rows_ > 0; }
  /// One output a column, up to the property's horizon; empty if it is not wanted. A controller
  /// has been at work on slow noise before t = 0, so that begins earlier.
  [[nodiscard]] Rows operator()(std::uint64_t seed) const;

 private:
  struct Source {
    NoiseModel model;
    /// The rows after which the autoregression has forgotten its start.
    Index memory = 0;
    /// The deviation of the logarithm of its level.
    double doubt = 0;
    /// Of each disturbance, infinite for a slow one; and the deviation of each.
    std::vector<double> periods;
    double disturbance = 0;
  };
  std::vector<Source> sources_;
  Index rows_ = 0;
};

}  // namespace ltlpc::runtime
