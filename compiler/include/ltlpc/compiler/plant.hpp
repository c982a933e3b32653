#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "ltlpc/compiler/response.hpp"

namespace ltlpc::compiler {

struct SparseDynamics;

/// One known plant in discrete time. With v = u - rest, its outputs are `offset` plus each part's.
struct Plant {
  /// x(t+1) = A x(t) + B v(t - delay), with the outputs C x(t) + D v(t - delay). It may have no
  /// state. B and D have a column for every input, and C and D a row for every output.
  struct Part {
    Matrix A;
    Matrix B;
    Matrix C;
    Matrix D;
    Index delay = 0;
    /// For a very large part, this stands for A, and says what B means. Only the calls below can
    /// follow it; it has no gains, and no lag at which it is known to settle.
    std::shared_ptr<const SparseDynamics> sparse;

    [[nodiscard]] Index states() const { return B.rows(); }
  };

  Index inputs = 0;
  /// One for each output.
  Vector offset;
  /// An initial state x(0) is that of the first.
  std::vector<Part> parts;

  /// Adds `factor` times another plant, whose outputs are this one's from `first_output` on.
  void add(const Plant& other, double factor = 1, Index first_output = 0);

  /// For this plant's outputs, whatever layout.outputs is. If it overflows, it throws LimitError;
  /// or, if given `is_cut`, sets that and counts the response as 0 from there on.
  [[nodiscard]] Vector response(const ResponseLayout& layout, bool* is_cut = nullptr) const;
  /// The steady-state gains, outputs × inputs; NaN for an output that does not settle.
  [[nodiscard]] Matrix gains() const;
  /// A lag from which, provably, less than `tolerance` is left of each part's responses to its
  /// inputs and states. Absent if a part is not stable, or is found to need more than `longest`.
  [[nodiscard]] std::optional<Index> settling(double tolerance,
                                              std::optional<Index> longest = {}) const;
  /// The outputs under these values of v, one time a row, from x(0) = `start` (empty for rest).
  [[nodiscard]] Rows outputs(const Rows& moves, const Vector& start = {}) const;
};

}  // namespace ltlpc::compiler
