#pragma once

#include <cstddef>
#include <optional>

#include "ltlpc/solver/linear.hpp"

namespace ltlpc::runtime {

/// What a check looks for, or why else a property has no verdict. For a check, the comment says
/// what a finding's `size` and `reference` hold.
enum class Cause {
  // Checks of the records against the model.
  dynamics,         ///< The share of the residuals' variance that past inputs explain.
  linearity,        ///< The share of it that curves explain.
  outliers,         ///< The largest residual, and the residuals' standard deviation.
  noise_colour,     ///< The correlation of neighbouring residuals, under noise declared white.
  noise_level,      ///< The residuals' variance, and the declared one.
  prior,            ///< The distance from the prior in standard deviations, and the usual one.
  parameter_range,  ///< The end that a parameter presses against, and how many standard deviations
                    ///< beyond it the records would take it.
  fit,              ///< The fit, which is next to nothing though the output plainly moves.
  clipping,         ///< The share of the measurements that sit at one level, and that level.
  feedback,         ///< The share of the input's unforeseen moves that disturbances explain.
  inverse,          ///< What was learned may be a controller's inverse.
  agreement,  ///< The share of the residuals' variance that differences between parts explain.

  // Checks of the specification against what was identified.
  input_range,  ///< How far the input's range passes the tested one, and how far it may.
  horizon,      ///< The share of the output's swing that builds up later than the property looks.
  refuted,      ///< The records break the property.
  model_error,  ///< The rival does not reach the same verdict.
  vacuous,      ///< No input meets the property's premise.

  // The numbers themselves.
  more_data,   ///< The posterior lies on both sides.
  saturation,  ///< Too many loops can reach a limit, and are open for it.
  budget       ///< The work ran out before the mass was known well enough.
};

enum class Status { ok, warning, misfit };

/// Rows first..last of one of the identified records, counted from 0.
struct RowSpan {
  std::size_t record = 0;
  Index first = 0;
  Index last = 0;
};

/// The outcome of one check.
struct Finding {
  Cause check = Cause::dynamics;
  Status status = Status::ok;
  /// The signals that it concerns.
  std::optional<Index> output;
  std::optional<Index> input;
  double size = 0;
  double reference = 0;
  std::optional<RowSpan> rows;
  /// In the specification's parameters.
  std::optional<Index> parameter;
};

}  // namespace ltlpc::runtime
