#pragma once

#include "ltlpc/solver/linear.hpp"

namespace ltlpc::compiler {

/// All that a property can see of a plant is its response: one vector that holds, for each output
/// in turn, the impulse response, the free response, what it asks for of the step response and
/// the steady-state gains, and the offset. With v = u - rest,
///
///     y(t) = Σ_{j ≤ t} Σ_i impulse(j, i)·v_i(t - j) + Σ_k free(t, k)·x_k(0) + offset.
///
/// This gives the place of each number in that vector.
struct ResponseLayout {
  Index inputs = 0;
  Index outputs = 0;
  /// The length of x(0); 0 when the plant starts at rest.
  Index states = 0;
  /// Times and lags are below this.
  Index length = 0;
  /// The property looks further, but from `length` on the response is negligible and counts as 0.
  bool settled = false;
  /// It has the steady-state gains, for `final`. A gain is NaN if its output does not settle.
  bool gains = false;
  /// It has the running sums of the impulse response, which keep a scenario's rows short.
  bool steps = false;

  [[nodiscard]] Index per_output() const {
    return length * (inputs + states + (steps ? inputs : 0)) + (gains ? inputs : 0) + 1;
  }
  [[nodiscard]] Index size() const { return outputs * per_output(); }
  [[nodiscard]] Index impulse(Index output, Index lag, Index input) const {
    return output * per_output() + lag * inputs + input;
  }
  [[nodiscard]] Index free(Index output, Index time, Index state) const {
    return output * per_output() + length * inputs + time * states + state;
  }
  [[nodiscard]] Index step(Index output, Index lag, Index input) const {
    return free(output, length, 0) + lag * inputs + input;
  }
  [[nodiscard]] Index gain(Index output, Index input) const {
    return offset(output) - inputs + input;
  }
  [[nodiscard]] Index offset(Index output) const { return (output + 1) * per_output() - 1; }
};

}  // namespace ltlpc::compiler
