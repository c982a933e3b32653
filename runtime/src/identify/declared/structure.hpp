#pragma once

#include <optional>

#include "identify/dataset.hpp"

namespace ltlpc::runtime {

/// A declared model with one output, as a regression. Its columns are the states, the inputs if
/// they act at once with unknown weights, a constant if the offset is unknown, the measurement, and
/// the free responses A^t·start. The weights are the model's parameters.
///
/// Without a declared prior, for a size τ and a decay ρ, the weight of state k has deviation
/// τ·ρ^depth[k] / scale[k]. The free responses' weights have `spread` times those deviations: a
/// plant that starts unknown starts about as far out as its inputs can drive it.
struct Structure {
  /// Finds the sizes by simulation. Throws solver::LimitError if the model grows too fast to be
  /// fitted to so many rows.
  Structure(compiler::Model declared, const Dataset& data);

  compiler::Model model;
  /// Each state's deviation under white inputs of the recorded size.
  Vector scale;
  /// Each state's place in its series; all 0 if the states have no order.
  Vector depth;
  Vector start;
  double spread = 1;
  /// After this many rows an input is forgotten to rounding error. Absent if that takes too long.
  std::optional<Index> memory;
  /// The state under constant inputs, (I - A)⁻¹B; zero where there is no `memory`.
  Matrix steady;

  [[nodiscard]] Index states() const { return model.states(); }
  /// The number of weights, which is also the measurement's column.
  [[nodiscard]] Index weights() const { return model.parameters(); }
  [[nodiscard]] Index columns() const { return weights() + 1 + states(); }

  /// The weights' prior deviations at size 1; infinite for the offset.
  [[nodiscard]] Vector weight_deviations(double decay, const Vector& input_scale) const;
  /// The same for the free responses.
  [[nodiscard]] Vector start_deviations(double decay) const;
};

}  // namespace ltlpc::runtime
