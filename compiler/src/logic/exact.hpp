#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "logic/problem.hpp"

namespace ltlpc::compiler::logic {

/// Whether a set of leaves can be met, by rational arithmetic on the doubles as they are.
struct ExactAnswer {
  enum class Kind {
    feasible,
    /// Coefficients below 2^-400 of their row were left out, so the caller must check the point
    /// against the leaves on outputs.
    nearly_feasible,
    infeasible,
    /// Infeasible whatever the plant.
    contradictory,
    unknown
  };
  Kind kind = Kind::unknown;
  /// A solution, rounded.
  Vector point;
  /// Leaves that cannot be met together within the problem's box.
  std::vector<Gate> core;
  std::uint64_t work = 0;
  /// The solution's room, relative to the size of the signals.
  double margin = 0;
};

[[nodiscard]] ExactAnswer solve_exactly(const Problem& problem, const Vector& response,
                                        std::span<const Gate> leaves, std::uint64_t budget);

}  // namespace ltlpc::compiler::logic
