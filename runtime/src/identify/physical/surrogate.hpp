#pragma once

#include <array>

#include "identify/physical/modes.hpp"

namespace ltlpc::runtime::physical {

/// A cubic that stands for the density about its one mode, so that a draw costs no pass over the
/// records. It takes records that say much of every parameter.
class Surrogate {
 public:
  /// Absent unless it is right to well within the error of so many draws.
  [[nodiscard]] static std::optional<Surrogate> fit(const Density& density, const Mode& mode,
                                                    Index draws,
                                                    const solver::Execution& execution);

  /// Whether a point lies where it was fitted.
  [[nodiscard]] bool covers(const Vector& z) const;
  [[nodiscard]] Density::Value operator()(const Vector& z) const;

 private:
  explicit Surrogate(const Mode& mode);
  [[nodiscard]] Vector whitened(const Vector& z) const;
  [[nodiscard]] Vector monomials(const Vector& x) const;

  Mode mode_;
  /// Of the ball that it covers, in Laplace's deviations.
  double radius_;
  std::vector<std::array<Index, 3>> terms_;
  /// A row for the log density, and one for each linear number; about their values at the mode.
  Matrix weights_;
  Vector origin_;
};

}  // namespace ltlpc::runtime::physical
