#pragma once

#include "ltlpc/compiler/basis.hpp"

namespace ltlpc::compiler {

/// e^A. It is not finite if that overflows.
[[nodiscard]] Matrix exponential(const Matrix& A);

/// What x' = A x + B v does over a time for which v is held.
[[nodiscard]] Basis held_for(const Matrix& A, const Matrix& B, double time);

}  // namespace ltlpc::compiler
