#pragma once

#include "scenario/input_limits.hpp"

namespace ltlpc::compiler {

/// The values of one input at these times that maximise Σ_j weights[j]·v(time - j), within limits
/// each of whose values some sequence takes. They are written to `values`, from times.first on.
void follow_chain(const InputLimits& limits, Index input, const Eigen::Ref<const Vector>& weights,
                  Index time, Interval times, Eigen::Ref<Vector> values);

}  // namespace ltlpc::compiler
