#pragma once

#include <array>
#include <vector>

#include "ltlpc/runtime/identified.hpp"

/// An identified plant as an engineer takes it away.
namespace ltlpc::runtime {

/// The 5%, 50% and 95% quantiles of one learned mode's numbers, among the plants that have it.
/// Times are in samples, and infinite where a Branch's are.
struct ModeSpread {
  /// The share of the posterior that has such a mode.
  double chance = 0;
  std::array<double, 3> dead_time{};
  std::array<double, 3> time_constant{};
  std::array<double, 3> second_lag{};
  std::array<double, 3> period{};
  std::array<double, 3> damping{};
};

/// For one of the modes in an output's summary.
[[nodiscard]] ModeSpread mode_spread(const Identified& plant, Index output,
                                     const PathSummary::Mode& mode);

/// x(t+1) = A x(t) + B v(t) and y(t) = C x(t) + D v(t) + offset, with v = u - rest.
struct StateSpace {
  Matrix A;
  Matrix B;
  Matrix C;
  Matrix D;
  Vector offset;
};

/// A plant from the middle of the posterior, with straight curves, at the least order that keeps
/// its step responses within the posterior's 90% band. Dead times are states.
[[nodiscard]] StateSpace state_space(const compiler::Specification& spec, const Identified& plant);

/// How the most probable plant predicts a record that it was not learned from, given its inputs.
struct Validation {
  Record record;
  /// From the start that fits best, unless the record starts at rest. NaN where it is not known.
  Rows predicted;
  /// For each output: 1 - |measured - predicted| / |measured - their mean|, which may be negative,
  /// and is NaN for one that never moves; the mean of measured - predicted; and the fit with that
  /// taken off.
  Vector fits;
  Vector biases;
  Vector unbiased_fits;
};

/// Throws RecordError if the record is one that the plant was learned from, or has another period.
[[nodiscard]] Validation validation(const compiler::Specification& spec, const Identified& plant,
                                    Record record);

}  // namespace ltlpc::runtime
