#pragma once

#include "ltlpc/runtime/posterior.hpp"

namespace ltlpc::runtime {

/// An output's change at times 0, stride, ... below `length`, after a unit step of an input at time
/// 0. The three columns are the 5%, 50% and 95% quantiles.
[[nodiscard]] Rows step_response(const Identified& plant, Index output, Index input, Index length,
                                 Index stride = 1);

/// A record as the most probable model explains it. Both have the shape of the record's outputs.
struct FittedRecord {
  /// The noise-free outputs, from the start that fits best. NaN in the first rows after an unknown
  /// start, which depend on inputs that the record does not hold.
  Rows outputs;
  /// Measured minus fitted; NaN where either is.
  Rows residuals;
};

[[nodiscard]] FittedRecord fitted_record(const compiler::Specification& spec,
                                         const Identified& plant, const Record& record);

}  // namespace ltlpc::runtime
