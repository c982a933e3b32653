#pragma once

#include "identify/physical/density.hpp"

namespace ltlpc::runtime::physical {

/// A peak of the posterior in the parameters that were free, with Laplace's normal law about it.
struct Mode {
  Vector z;
  double log_density = 0;
  /// Lower triangular: the root of the covariance of the free parameters.
  Matrix factor;

  [[nodiscard]] double log_mass() const {
    return log_density + factor.diagonal().array().log().sum();
  }
};

/// 0, ..., count - 1.
[[nodiscard]] std::vector<Index> all_of(Index count);

/// By Levenberg and Marquardt's method, in at most so many steps. A `rough` law comes from the last
/// step's slope.
[[nodiscard]] Mode climb(const Density& density, Vector z, std::span<const Index> free, int steps,
                         bool rough = false);

/// Heaviest first, and without those that are one with a heavier one.
[[nodiscard]] std::vector<Mode> distinct(std::vector<Mode> modes, std::span<const Index> free);

/// Climbs from these modes; and, if `anew`, from the best of points all over the ranges and along
/// each parameter.
[[nodiscard]] std::vector<Mode> find_modes(const Density& density, std::span<const Mode> known,
                                           bool anew, const solver::Execution& execution);

}  // namespace ltlpc::runtime::physical
