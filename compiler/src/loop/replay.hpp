#pragma once

#include <optional>
#include <span>

#include "ltlpc/compiler/check.hpp"
#include "ltlpc/compiler/closed_loop.hpp"

namespace ltlpc::compiler {

/// The slack within which a comparison counts as a tie. An integral brings an output to its
/// setpoint exactly, and the doubles do not. `sizes` are the swings of the loop's signals.
[[nodiscard]] double tie_width(const Specification& seen, const ClosedLoop& loop,
                               const Comparison& comparison, const Vector& sizes);

/// A formula along one run of a loop with its limits.
class Replay {
 public:
  /// All but `free` must outlive it. `free` holds the free signals less their rest values; its last
  /// row is kept. `noise` is as LoopDecider takes it.
  Replay(const Specification& seen, const Property& property, const ClosedLoop& loop, Rows free,
         const ClosedLoop::Until& until, const Rows& noise);

  [[nodiscard]] const Trace& trace() const { return trace_; }
  /// Whether it went on for as long as the property looks, or until it settled.
  [[nodiscard]] bool is_complete() const { return complete_; }

  [[nodiscard]] bool meets(std::span<const Restriction> premise) const;
  /// A convex conjunct's least slack, and the first time of that.
  [[nodiscard]] std::pair<double, Index> slack(const Obligation& conjunct) const;
  /// A comparison whose failure breaks one of these, if any is broken.
  [[nodiscard]] std::optional<Witness::Failure> failure(std::span<const Obligation> choices) const;
  /// The free signals up to the time `last`.
  [[nodiscard]] Witness witness(const Witness::Failure& failure, Index last) const;

 private:
  /// By how much a comparison's left side passes its limit, from `early` rows before t = 0. The
  /// last row stands for all later ones. It is minus infinity where that is not known.
  [[nodiscard]] Vector excess(const Comparison& comparison, Index early = 0) const;

  const Specification& seen_;
  const Property& property_;
  const ClosedLoop& loop_;
  Rows free_;
  Trace trace_;
  /// The same run with no noise, if the property takes both.
  Trace quiet_;
  Vector sizes_;
  bool complete_ = false;
};

}  // namespace ltlpc::compiler
