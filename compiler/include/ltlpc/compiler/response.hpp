#pragma once

#include "ltlpc/solver/linear.hpp"

namespace ltlpc::compiler {

/// All that a property can see of a plant is its response: one vector that holds, for each output
/// in turn, the impulse response, the free response and the offset. With v = u - rest,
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

  [[nodiscard]] Index per_output() const { return length * (inputs + states) + 1; }
  [[nodiscard]] Index size() const { return outputs * per_output(); }
  [[nodiscard]] Index impulse(Index output, Index lag, Index input) const {
    return output * per_output() + lag * inputs + input;
  }
  [[nodiscard]] Index free(Index output, Index time, Index state) const {
    return output * per_output() + length * inputs + time * states + state;
  }
  [[nodiscard]] Index offset(Index output) const { return (output + 1) * per_output() - 1; }
};

}  // namespace ltlpc::compiler
