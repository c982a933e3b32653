#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "ltlpc/compiler/check.hpp"
#include "ltlpc/compiler/closed_loop.hpp"

namespace ltlpc::compiler {

/// What decided a property for one loop. Of a property's parts, the greatest counts.
enum class LoopCase {
  linear,     ///< No admissible signal takes a controlled input past its limits.
  simulated,  ///< One does, and the premise fixes every free signal.
  cut,        ///< Nothing broke for as long as it was followed, but it had not settled.
  open,       ///< A limit can be reached, and no replay with the limits breaks the formula.
  replayed,   ///< One does.
  pinned,     ///< It cannot settle inside its limits.
  unstable
};

struct LoopOutcome {
  Verdict verdict = Verdict::holds;
  LoopCase basis = LoopCase::linear;
  /// Each convex conjunct's least slack lies between these.
  Vector low;
  Vector high;
  /// The least and the greatest value that reaches each input of the plant.
  Vector lowest;
  Vector highest;
  /// How far the linear loop would take an input past its limits, as a share of its range.
  double overrun = 0;
  std::uint64_t work = 0;
  /// The search for a counterexample gave up.
  bool is_out_of_work = false;
};

/// Decides one property of a loop, limits and wind-up included, for one plant after another. It
/// keeps what it has prepared, so each thread needs its own.
class LoopDecider {
 public:
  struct Effort {
    /// A response has settled when this share of its peak is left.
    double tolerance = 1e-10;
    /// The most samples for which it is followed.
    Index longest = 1 << 20;
    /// For the search, where the property is not convex.
    std::uint64_t budget = default_budget;
  };

  /// The specification and the property must outlive it.
  LoopDecider(const Specification& spec, const Property& property, const Effort& effort);
  LoopDecider(LoopDecider&&) noexcept;
  ~LoopDecider();

  /// The convex conjuncts' comparisons, by their indices in the property's nodes; in order.
  [[nodiscard]] const std::vector<std::size_t>& nodes() const;

  /// For a property that takes `measured`, `noise` is what the sensors add in one run. Its last row
  /// is for the property's horizon, and it may begin before t = 0.
  [[nodiscard]] LoopOutcome operator()(const ClosedLoop& loop, const Rows& noise = {});
  /// The same with a witness and its explanation.
  [[nodiscard]] Decision explain(const ClosedLoop& loop, const Rows& noise = {});

 private:
  class State;
  std::unique_ptr<State> state_;
};

/// What check() does with a property that needs the loop.
[[nodiscard]] Decision check_loop(const Specification& spec, const Property& property,
                                  const Vector& theta, std::uint64_t budget);

}  // namespace ltlpc::compiler
