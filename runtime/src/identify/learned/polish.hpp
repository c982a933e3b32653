#pragma once

#include "identify/learned/fit.hpp"

namespace ltlpc::runtime::learned {

/// A hypothesis whose shapes are the most probable ones nearby.
struct Polished {
  Fit fit;
  /// The posterior precision of the shapes that were free. Each effect knows its place in it.
  Matrix precision;
};

/// Levenberg-Marquardt on the evidence, in at most `rounds` steps. In a long hypothesis, given a
/// `focus`, only the noise and the effects that are closest to that one move.
[[nodiscard]] Polished polish(Fit fit, const Effect* focus = nullptr, int rounds = 10);

/// The fit, or a better one from other noise. Nearly white noise is a plateau that polishing does
/// not leave, so this starts afresh from a grid.
[[nodiscard]] Fit with_best_noise(const Fit& fit);

/// The log posterior weight of the hypotheses around this one, by Laplace's approximation.
[[nodiscard]] double score(const Fit& fit);

}  // namespace ltlpc::runtime::learned
