#pragma once

#include <optional>

#include "ltlpc/compiler/basis.hpp"
#include "ltlpc/compiler/response.hpp"

namespace ltlpc::compiler {

struct Plant;

/// A family of plants, linear in its parameters. With v(t) = u(t - delay) - rest,
///
///     x(t+1) = A x(t) + B v(t),    y(t) = C x(t) + D v(t) + offset.
///
/// The parameters are, for each output: its row of C, then its row of D and its offset where those
/// are unknown.
struct Model {
  Basis basis;
  Index delay = 0;
  Index outputs = 1;
  /// D, outputs × inputs; absent when it is unknown.
  std::optional<Matrix> feedthrough;
  /// One for each output; absent when it is unknown.
  std::optional<Vector> offset;

  [[nodiscard]] Index states() const { return basis.A.rows(); }
  [[nodiscard]] Index inputs() const { return basis.B.cols(); }
  [[nodiscard]] Index parameters_per_output() const {
    return states() + (feedthrough ? 0 : inputs()) + (offset ? 0 : 1);
  }
  [[nodiscard]] Index parameters() const { return outputs * parameters_per_output(); }

  /// The same model for one of its outputs.
  [[nodiscard]] Model for_output(Index output) const;

  /// The plant with these parameters.
  [[nodiscard]] Plant plant(const Vector& theta) const;

  /// From the parameters to the response of this model's outputs, whatever layout.outputs is.
  /// Throws LimitError if that is too large, or overflows.
  [[nodiscard]] solver::AffineMap response(const ResponseLayout& layout) const;
};

/// Whether every eigenvalue of A provably lies inside the unit circle.
[[nodiscard]] bool is_stable(const Basis& basis);

/// The steady state under a unit input, for each input; absent if A is not stable.
[[nodiscard]] std::optional<Matrix> steady_states(const Basis& basis);

/// A lag from which, provably, what is left of Σ_j |A^j B| is below `tolerance` of the whole, in
/// each state; the delay is included. With `from_any_state`, Σ_j |A^j| counts too. Absent if A is
/// not stable, or if it is found to need more than `longest`.
[[nodiscard]] std::optional<Index> settling_length(const Model& model, double tolerance,
                                                   bool from_any_state = false,
                                                   std::optional<Index> longest = {});

}  // namespace ltlpc::compiler
