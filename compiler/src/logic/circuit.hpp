#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "logic/query.hpp"

namespace ltlpc::compiler::logic {

using Gate = std::int32_t;
inline constexpr Gate no_gate = -1;

/// The most gates and wires in one circuit.
inline constexpr Index max_circuit_size = 4'000'000;

/// One gate for each of a set of times.
class Timeline {
 public:
  Timeline() = default;
  /// The times are sorted and apart.
  explicit Timeline(std::vector<Interval> times);

  [[nodiscard]] const std::vector<Interval>& times() const { return times_; }
  /// no_gate at a time outside the set.
  [[nodiscard]] Gate at(Index time) const;
  void set(Index time, Gate gate) { gates_[place(time)] = gate; }

 private:
  [[nodiscard]] Index place(Index time) const;

  std::vector<Interval> times_;
  std::vector<Index> starts_;
  std::vector<Gate> gates_;
};

/// An inequality that a counterexample may have to meet: the opposite of one of the property's
/// comparisons, or a restriction.
struct Condition {
  Comparison inequality;
  /// The comparison that then fails; absent for a restriction.
  std::optional<std::size_t> node;
  Timeline leaves;
};

/// "Some obligation fails", unrolled in time into ands and ors of conditions. It has no negation,
/// and its size is that of the formula times the horizon, times the logarithm of a window at most.
struct Circuit {
  struct Leaf {
    std::size_t condition = 0;
    Index time = 0;
  };
  enum class Kind : std::uint8_t { leaf, all, any };

  std::vector<Condition> conditions;
  /// These are the first gates. Every other gate comes after its inputs.
  std::vector<Leaf> leaves;
  std::vector<Kind> kinds;
  std::vector<Gate> wires;
  /// Gate g reads wires[first_wire[g]] up to wires[first_wire[g + 1]].
  std::vector<std::size_t> first_wire{0};
  /// Some obligation fails.
  Gate failure = no_gate;
  /// ... and the restrictions hold throughout.
  Gate root = no_gate;
  /// The latest time that it speaks of.
  Index horizon = 0;

  [[nodiscard]] Gate size() const { return static_cast<Gate>(kinds.size()); }
  [[nodiscard]] Gate leaf_count() const { return static_cast<Gate>(leaves.size()); }
  [[nodiscard]] std::span<const Gate> inputs(Gate gate) const {
    return {wires.data() + first_wire[gate], wires.data() + first_wire[gate + 1]};
  }
  /// Given a value for each leaf, gives an and the least of its inputs and an or the greatest.
  void evaluate(std::vector<double>& values) const;
};

/// Each node that these obligations read, with the times at which they do: sorted and apart. A
/// window with no end is read up to the time `end`, or only at its start if that is later.
/// Throws solver::LimitError past max_circuit_size, as unroll does.
[[nodiscard]] std::map<std::size_t, std::vector<Interval>> times_read(
    const std::vector<Node>& nodes, std::span<const Obligation> obligations, Index end = 0);

/// Leaves out the restrictions that InputLimits says exactly: closed bounds, and holds.
[[nodiscard]] Circuit unroll(const Query& query, std::span<const Obligation> obligations);

}  // namespace ltlpc::compiler::logic
