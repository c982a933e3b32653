#pragma once

#include <optional>

#include "ltlpc/compiler/plant.hpp"

namespace ltlpc::runtime::physical {

/// The modes of a part that grow far within a record. Forwards in time they would drown the record
/// in rounding, so they are followed backwards, from an unknown end.
class Growth {
 public:
  /// Absent if no mode grows far within so many rows.
  [[nodiscard]] static std::optional<Growth> of(const compiler::Plant::Part& part, Index rows);

  /// The part without them.
  [[nodiscard]] const compiler::Plant::Part& remainder() const { return remainder_; }
  /// Σ log |pole| over them.
  [[nodiscard]] double rate() const { return rate_; }
  /// What they add to an output under these inputs if they end at 0; and then, for each state, what
  /// another end adds, with a peak of 1.
  [[nodiscard]] Rows follow(const Rows& inputs, Index output) const;

 private:
  compiler::Plant::Part remainder_;
  /// x(t) = A x(t+1) + B v(t).
  compiler::Plant::Part backwards_;
  double rate_ = 0;
};

}  // namespace ltlpc::runtime::physical
