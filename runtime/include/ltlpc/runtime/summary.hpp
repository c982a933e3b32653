#pragma once

#include <array>
#include <optional>
#include <vector>

#include "ltlpc/runtime/posterior.hpp"

namespace ltlpc::runtime {

/// How one input moves one output, in plant units and samples.
struct PathSummary {
  /// The 5%, 50% and 95% quantiles of the output's final change for a unit step of the input.
  /// Absent if the model does not settle.
  std::optional<std::array<double, 3>> gain;
  /// The dead time: where the line through 10% and 30% of the mean step response's peak meets zero.
  /// Absent if the gain is, or if no response stands out from its own uncertainty.
  std::optional<Index> delay;
  /// The time after which the mean step response stays near its final value, within 5% of its
  /// peak. Absent if the delay is.
  std::optional<Index> settling_time;
};

struct OutputSummary {
  /// One for each input.
  std::vector<PathSummary> paths;
  /// The standard deviation of the measured output about the fitted one.
  double noise_level = 0;
  /// 1 - noise_level / the measured output's standard deviation, and at least 0.
  double fit = 0;
};

/// The values that an input took in the records.
struct TestedRange {
  double lower = 0;
  double upper = 0;
};

/// What the records taught. Both lists are empty when there was no record.
struct Summary {
  std::vector<OutputSummary> outputs;
  std::vector<TestedRange> inputs;
  /// Seconds a sample, if the specification or a record tells.
  std::optional<double> period;
};

/// An output's change in rows 0 to length - 1 after a unit step of an input in row 0. The three
/// columns are the 5%, 50% and 95% quantiles.
[[nodiscard]] Rows step_response(const Posterior& posterior, Index output, Index input,
                                 Index length);

/// A record as the most probable model explains it. Both have the shape of the record's outputs.
struct FittedRecord {
  /// The noise-free outputs, from the start that fits best. NaN in the first rows after an unknown
  /// start, which depend on inputs that the record does not hold.
  Rows outputs;
  /// Measured minus fitted; NaN where either is.
  Rows residuals;
};

[[nodiscard]] FittedRecord fitted_record(const compiler::Specification& spec,
                                         const Posterior& posterior, const Record& record);

}  // namespace ltlpc::runtime
