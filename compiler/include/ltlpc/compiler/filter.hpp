#pragma once

#include <vector>

#include "ltlpc/compiler/basis.hpp"

namespace ltlpc::compiler {

/// Runs x(t+1) = A x(t) + B v(t) over a signal that comes in pieces. It is the one filter behind
/// responses, regressors, simulation and design.
class Filter {
 public:
  /// Starts at x = 0.
  explicit Filter(const Basis& basis);
  Filter(const Basis& basis, const Vector& start);

  /// Goes on from this state.
  void restart(const Vector& state);

  /// Writes x(t) in row t of `states` for each row v(t) of `inputs`, and keeps the state after.
  void run(const Eigen::Ref<const Rows>& inputs, Eigen::Ref<Rows> states);

 private:
  /// The recursion over `leap` rows at once.
  struct Stride {
    Stride() = default;
    Stride(Rows padded_weights, Index states, Index leap);

    /// For one row, Aᵀ above Bᵀ, padded by zeros to whole vectors.
    Rows weights;
    /// For each group of eight states, the first and the past-the-last state that feed it.
    std::vector<Index> feeders;
  };
  [[nodiscard]] Stride quadruple() const;

  Stride single_;
  /// Made when a long signal first pays for it.
  Stride fourfold_;
  /// The state, and room for the next one.
  Rows state_;
  Index states_;
};

}  // namespace ltlpc::compiler
