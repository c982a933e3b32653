#pragma once

#include "identify/physical/modes.hpp"

namespace ltlpc::runtime::physical {

/// The plants of a sample, unless more are asked for or each costs much.
inline constexpr Index usual_draws = 4096;

/// Draws of equal weight. Draw k is from replicate k mod `replicates`, and those are independent.
struct Sample {
  static constexpr Index replicates = learned::chains * learned::batches_a_chain;

  /// One draw a column: its z, and its Density::Value::linear.
  Matrix z;
  Matrix linear;
  /// The independent draws that they are worth.
  double tries = 0;
};

/// By importance sampling on Sobol points. It gives fewer than `draws` where they cost too much.
[[nodiscard]] Sample sample(const Density& density, std::span<const Mode> modes, Index draws,
                            const solver::Execution& execution);

}  // namespace ltlpc::runtime::physical
