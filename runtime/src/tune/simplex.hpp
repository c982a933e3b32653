#pragma once

#include <functional>

#include "ltlpc/solver/linear.hpp"

namespace ltlpc::runtime {

struct Scored {
  Vector point;
  double score = 0;
};

/// Nelder and Mead's ascent in the unit cube, from a simplex of this size. It only compares scores,
/// so they may jump. It ends after about `most` of them, or when the simplex is below `finest`.
[[nodiscard]] Scored climb_simplex(const std::function<double(const Vector&)>& score,
                                   const Vector& start, double size, double finest, Index most);

}  // namespace ltlpc::runtime
