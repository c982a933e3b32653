#pragma once

#include <functional>

#include "design/surrogate.hpp"

namespace ltlpc::runtime {

/// The surrogate as a function of the input. Each thread needs its own copy.
struct Objective {
  FisherInformation fisher;
  Surrogate surrogate;

  double operator()(const Rows& inputs, Rows* gradient = nullptr);
};

struct Descent {
  /// The value at a point; it also sets the gradient.
  std::function<double(const Rows& point, Rows& gradient)> function;
  /// Moves a point to the nearest that is allowed; empty if all are.
  std::function<void(Rows& point)> project;
  /// The root mean square of a step, before it is projected, is at most this.
  double stride = 1;
};

/// The lowest point found in at most this many evaluations, by the spectral projected gradient
/// method of Birgin, Martínez and Raydan.
[[nodiscard]] Rows descend(const Descent& descent, Rows point, Index evaluations);

}  // namespace ltlpc::runtime
