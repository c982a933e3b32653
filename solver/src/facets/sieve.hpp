#pragma once

#include <functional>
#include <optional>

#include "facets/cone.hpp"

namespace ltlpc::solver::facets {

/// Tells facets from redundant picks by the dual simplex method in plain doubles. Nothing rests on
/// that search: it only proposes a point on the facet, or multipliers that show there is none, and
/// those are checked with error bounds.
class Sieve {
 public:
  /// Whether a pick is a facet; absent if the check fails, as it does near a tie.
  /// Each call starts from the inequalities that settled the last, so neighbours are quick.
  using Test = std::function<std::optional<bool>(const Pick&)>;

  /// Whether all sums are zonotopes, and too few for the cone's tree of rows to be the quicker.
  [[nodiscard]] static bool suits(const Cone& cone);

  explicit Sieve(const Cone& cone);

  /// For the picks of one sum, on one thread.
  [[nodiscard]] Test test(Index sum) const;

 private:
  static constexpr int most_dimensions = 32;

  template <int dimension>
  class Simplex;

  [[nodiscard]] Index row_of(Index sum) const { return std::ssize(sums_.summands) + sum; }

  const Sums& sums_;
  const Table<Residue>& residues_;
  /// The rounding of any total, relative to the sum of its terms' sizes.
  double roundoff_;
  /// The step along each segment; then for each sum, its pick of first vertices. The sum's largest
  /// value is that row's, plus each step's where that is positive.
  Matrix rows_;
  /// errors·|z| bounds the error at z of a step, or of any pick of a sum.
  Matrix errors_;
  /// The reciprocal of each row's size.
  Vector scales_;
};

}  // namespace ltlpc::solver::facets
