#pragma once

#include <optional>
#include <vector>

#include "identify/dataset.hpp"

namespace ltlpc::runtime {

/// A basis fed by some consecutive inputs, with the sizes that priors are stated in.
///
/// For a size τ and a decay ρ, the weight of state k has deviation τ·ρ^depth[k] / scale[k]. An
/// unknown start adds the free responses A^t·start, whose weights have `spread` times those
/// deviations: a plant that starts unknown starts about as far out as its inputs can drive it.
struct Branch {
  compiler::Basis basis;
  Index first_input = 0;
  Index delay = 0;
  /// Its inputs also act directly, with unknown weights.
  bool feedthrough = false;
  /// Each state's deviation under white inputs of the recorded size.
  Vector scale;
  /// Each state's place in its series; all 0 if the states have no order.
  Vector depth;
  Vector start;
  double spread = 1;
  /// After this many rows a state is forgotten to rounding error. Absent if that takes too long.
  std::optional<Index> memory;
  /// The state under constant inputs, (I - A)⁻¹B; zero where there is no `memory`.
  Matrix steady;

  [[nodiscard]] Index states() const { return basis.A.rows(); }
  [[nodiscard]] Index inputs() const { return basis.B.cols(); }
};

/// Any basis, with its sizes found by simulation over `rows` rows of inputs of size `input_scale`.
/// Throws solver::LimitError if it grows too fast to be fitted over so many rows.
[[nodiscard]] Branch general_branch(const compiler::Basis& basis, const Vector& input_scale,
                                    Index rows);

/// A Laguerre or Kautz basis for one input, with its sizes in closed form from the poles' radius.
[[nodiscard]] Branch orthonormal_branch(compiler::Basis basis, double radius, double input_scale);

/// One output's regression. Its columns are the states of every branch, their feed-through inputs,
/// a constant if the offset is unknown, the measurement, and the free responses of every branch.
struct Structure {
  std::vector<Branch> branches;
  /// The known row of D, for a single branch; empty if there is none.
  Vector known_feedthrough;
  std::optional<double> known_offset;

  [[nodiscard]] Index inputs() const {
    return branches.back().first_input + branches.back().inputs();
  }
  [[nodiscard]] Index states() const;
  /// The number of weights, which is also the measurement's column.
  [[nodiscard]] Index weights() const;
  [[nodiscard]] Index columns() const { return weights() + 1 + states(); }
  /// The longest of the branches' memories and delays together.
  [[nodiscard]] std::optional<Index> memory() const;

  /// The weights' prior deviations at size 1; infinite for the offset.
  [[nodiscard]] Vector weight_deviations(double decay, const Vector& input_scale) const;
  /// The same for the free responses.
  [[nodiscard]] Vector start_deviations(double decay) const;

  /// The same plants as one model, in which delays that differ become lines of states.
  [[nodiscard]] compiler::Model model() const;
  /// Each weight's place among that model's parameters. The other parameters are 0.
  [[nodiscard]] std::vector<Index> places() const;
};

/// The regression of a model with one output. Its weights are the model's parameters.
[[nodiscard]] Structure structure_of(const compiler::Model& model, const Dataset& data);

}  // namespace ltlpc::runtime
