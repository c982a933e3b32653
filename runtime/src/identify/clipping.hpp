#pragma once

#include <vector>

#include "identify/dataset.hpp"
#include "ltlpc/runtime/findings.hpp"
#include "ltlpc/solver/execution.hpp"

namespace ltlpc::runtime {

/// The readings at which a sensor sat at an end of its range. They bound the output and do not
/// measure it, so a plant is learned without them.
class Clipping {
 public:
  /// Finds them in a dataset, and empties their cells in `records`, which it points into.
  Clipping(const Dataset& data, std::span<Record> records, const solver::Execution& execution);

  [[nodiscard]] bool any() const { return !ends_.empty(); }
  [[nodiscard]] Finding finding(Index output) const;
  /// Fills the cells again, since they still witness a violation.
  void restore() const;

 private:
  struct End {
    Index output = 0;
    /// +1 for the upper one.
    double side = 1;
    double level = 0;
    /// To the next level that was read.
    double gap = 0;
    /// Of the output's measurements.
    double share = 0;
    std::vector<double*> cells;

    void restore() const {
      for (double* cell : cells) *cell = level;
    }
  };

  static std::optional<End> piled_end(const Dataset& data, Index output, double side);
  static bool is_passed(const End& end, const Dataset& data, std::span<const Vector> fitted);

  std::vector<End> ends_;
};

}  // namespace ltlpc::runtime
