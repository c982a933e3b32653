#include "logic/circuit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <tuple>

#include "ltlpc/solver/execution.hpp"
#include "scenario/input_limits.hpp"

namespace ltlpc::compiler::logic {
namespace {

using Kind = Circuit::Kind;

void check_size(Index size) {
  if (size <= max_circuit_size) return;
  throw solver::LimitError(
      fmt::format("unrolled in time, the formula has more than {} parts", max_circuit_size));
}

/// The times at which a node asks a child, when it is asked at these.
std::vector<Interval> asked(const Node& node, std::size_t child, std::vector<Interval> times,
                            Index end) {
  if (node.window.last != forever) return widened(std::move(times), node.asks(child));
  return {{times.front().first + node.window.first,
           std::max(end, times.back().last + node.window.first)}};
}

bool is_in_limits(const Restriction& restriction, const Query& query) {
  const auto& [terms, limit, strict] = restriction.comparison;
  if (terms.size() == 1) return !strict && std::abs(terms.front().coefficient) == 1;
  return limit == 0 && restriction.comparison.is_rate() && is_equality(restriction, query.premise);
}

Kind opposite(Kind kind) { return kind == Kind::all ? Kind::any : Kind::all; }

/// Builds, for each node and time, the gate that says "this node fails now".
class Unroller {
 public:
  Unroller(const Query& query, std::span<const Obligation> obligations) : nodes_(query.nodes) {
    // A premise with no end binds as far as anything else looks.
    end_ = query.premise_horizon;
    for (const auto& [node, times] : times_read(nodes_, obligations))
      end_ = std::max(end_, times.back().last);
    for (auto& [node, times] : times_read(nodes_, obligations, end_))
      fails_.emplace(node, std::move(times));
    circuit_.horizon = query.premise_horizon;
    std::vector<Gate> required = add_leaves(query);
    for (const auto& entry : fails_) add_node(entry.first);
    std::vector<Gate> failures;
    for (const Obligation& obligation : obligations) {
      for (const Interval& times : obligation.times) {
        failures.push_back(over(Kind::any, obligation.node, times));
      }
    }
    circuit_.failure = add(obligations.empty() ? Kind::all : Kind::any, failures);
    required.push_back(circuit_.failure);
    circuit_.root = add(Kind::all, required);
  }

  Circuit take() { return std::move(circuit_); }

 private:
  Gate add(Kind kind, const std::vector<Gate>& inputs) {
    if (inputs.size() == 1) return inputs.front();
    circuit_.kinds.push_back(kind);
    circuit_.wires.append_range(inputs);
    circuit_.first_wire.push_back(circuit_.wires.size());
    check_size(circuit_.size() + std::ssize(circuit_.wires));
    return circuit_.size() - 1;
  }

  const Timeline& add_condition(Condition condition) {
    for (const Interval& times : condition.leaves.times()) {
      for (Index time = times.first; time <= times.last; ++time) {
        condition.leaves.set(time, add(Kind::leaf, {}));
        circuit_.leaves.push_back({circuit_.conditions.size(), time});
      }
      circuit_.horizon = std::max(circuit_.horizon, times.last);
    }
    return circuit_.conditions.emplace_back(std::move(condition)).leaves;
  }

  /// Returns the leaves of the restrictions.
  std::vector<Gate> add_leaves(const Query& query) {
    for (auto& [node, timeline] : fails_) {
      if (nodes_[node].kind != Node::Kind::comparison) continue;
      timeline = add_condition({nodes_[node].comparison.opposite(), node, timeline});
    }
    std::vector<Gate> assumed;
    for (const Restriction& restriction : query.premise) {
      if (is_in_limits(restriction, query)) continue;
      std::vector<Interval> times;
      restriction.for_each_time(circuit_.horizon,
                                [&](Index time) { times.push_back({time, time}); });
      const Gate first = circuit_.size();
      add_condition({restriction.comparison, std::nullopt, Timeline(merged(std::move(times)))});
      for (Gate leaf = first; leaf < circuit_.size(); ++leaf) assumed.push_back(leaf);
    }
    return assumed;
  }

  /// The and, or the or, of a node's gates over `length` times, a power of two that divides
  /// `first`. Overlapping windows share these blocks. The depth is the logarithm of the length.
  Gate block(Kind kind, std::size_t node, Index first, Index length) {
    if (length == 1) return fails_[node].at(first);
    const auto [known, is_new] = blocks_.try_emplace({kind, node, first, length}, no_gate);
    if (is_new) {
      const Index part = std::max<Index>(1, length / least_block);
      std::vector<Gate> parts;
      for (Index time = first; time < first + length; time += part) {
        parts.push_back(block(kind, node, time, part));
      }
      known->second = add(kind, parts);
    }
    return known->second;
  }

  Gate over(Kind kind, std::size_t node, Interval times) {
    std::vector<Gate> parts;
    for (Index time = times.first; time <= times.last;) {
      Index length = 1;
      while (time % (length * least_block) == 0 && time + length * least_block <= times.last + 1) {
        length *= least_block;
      }
      parts.push_back(block(kind, node, time, length));
      time += length;
    }
    return add(kind, parts);
  }

  /// p U[a,b] q is G[0,a-1] p & F[a,b] q & X[a] (p U q), and the last part is one chain that all
  /// times share: p U q = q | (p & X (p U q)). `outer` is what the and of that line becomes. Since
  /// is the same with time reversed.
  void add_until(std::size_t index, Kind outer) {
    const Node& node = nodes_[index];
    const Index step = node.window.first < 0 ? -1 : 1;
    const Index near = step > 0 ? node.window.first : node.window.last;
    const Index far = step > 0 ? node.window.last : node.window.first;
    const std::size_t p = node.children[0];
    const std::size_t q = node.children[1];
    const auto between = [](Index one, Index other) {
      return Interval{std::min(one, other), std::max(one, other)};
    };
    Timeline chain(widened(fails_[index].times(), node.window));
    for (const auto& [first, last] : chain.times()) {
      for (Index k = 0, time = step > 0 ? last : first; k <= last - first; ++k, time -= step) {
        std::vector<Gate> ways{fails_[q].at(time)};
        if (k > 0 && far != 0 && fails_[p].at(time) != no_gate) {
          ways.push_back(add(outer, {fails_[p].at(time), chain.at(time + step)}));
        }
        chain.set(time, add(opposite(outer), ways));
      }
    }
    fill(index, [&](Index time) {
      std::vector<Gate> parts{chain.at(time + near)};
      if (near != 0) parts.push_back(over(outer, p, between(time, time + near - step)));
      if (chain.at(time + far + step) != no_gate) {
        parts.push_back(over(opposite(outer), q, between(time + near, time + far)));
      }
      return add(outer, parts);
    });
  }

  /// A node's gate over its window, less the times that its period leaves out.
  Gate over_window(Kind kind, const Node& node, Index time) {
    const auto [first, last] = asked(node, 0, {{time, time}}, end_).front();
    if (node.period == 0 || node.period > last - time)
      return over(kind, node.children[0], {first, last});
    std::vector<Gate> parts;
    for (Index start = first; start <= last; start += node.period) {
      parts.push_back(
          over(kind, node.children[0], {start, std::min(last, start + node.period - 2)}));
    }
    return add(kind, parts);
  }

  template <class Make>
  void fill(std::size_t node, const Make& make) {
    for (const Interval& times : fails_[node].times()) {
      for (Index time = times.first; time <= times.last; ++time) fails_[node].set(time, make(time));
    }
  }

  void add_node(std::size_t index) {
    using enum Node::Kind;
    const Node& node = nodes_[index];
    if (node.kind == comparison) return;
    const bool needs_all = node.kind == all || node.kind == always || node.kind == until;
    const Kind kind = needs_all ? Kind::any : Kind::all;
    if (node.kind == until || node.kind == release) return add_until(index, kind);
    fill(index, [&](Index time) {
      if (node.kind == always || node.kind == eventually) return over_window(kind, node, time);
      std::vector<Gate> parts;
      for (const std::size_t child : node.children) parts.push_back(fails_[child].at(time));
      return add(kind, parts);
    });
  }

  static constexpr Index least_block = 4;

  const std::vector<Node>& nodes_;
  Index end_ = 0;
  std::map<std::size_t, Timeline> fails_;
  std::map<std::tuple<Kind, std::size_t, Index, Index>, Gate> blocks_;
  Circuit circuit_;
};

}  // namespace

Timeline::Timeline(std::vector<Interval> times) : times_(std::move(times)) {
  Index count = 0;
  for (const Interval& span : times_) {
    starts_.push_back(count);
    count += span.last - span.first + 1;
  }
  gates_.assign(count, no_gate);
}

Index Timeline::place(Index time) const {
  const auto span = std::ranges::lower_bound(times_, time, {}, &Interval::last);
  if (span == times_.end() || time < span->first) return -1;
  return starts_[span - times_.begin()] + time - span->first;
}

Gate Timeline::at(Index time) const {
  const Index index = place(time);
  return index < 0 ? no_gate : gates_[index];
}

void Circuit::evaluate(std::vector<double>& values) const {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  values.resize(size());
  for (Gate gate = leaf_count(); gate < size(); ++gate) {
    const double sign = kinds[gate] == Kind::all ? -1 : 1;
    double best = -infinity;
    for (const Gate input : inputs(gate)) best = std::max(best, sign * values[input]);
    values[gate] = sign * best;
  }
}

std::map<std::size_t, std::vector<Interval>> times_read(const std::vector<Node>& nodes,
                                                        std::span<const Obligation> obligations,
                                                        Index end) {
  std::map<std::size_t, std::vector<Interval>> times;
  const auto read = [&](std::size_t node, const std::vector<Interval>& more) {
    if (!more.empty()) times[node].append_range(more);
  };
  for (const Obligation& obligation : obligations) read(obligation.node, obligation.times);
  Index size = 0;
  // Parents come later than their children, so each node is complete when it is reached.
  for (auto entry = times.end(); entry != times.begin();) {
    auto& [index, own] = *--entry;
    const Node& node = nodes[index];
    own = merged(std::move(own));
    for (const Interval& span : own) {
      size += (span.last - span.first + 1) * std::max<Index>(1, std::ssize(node.children));
      check_size(size);
    }
    for (std::size_t child = 0; child < node.children.size(); ++child) {
      read(node.children[child], asked(node, child, own, end));
    }
  }
  return times;
}

Circuit unroll(const Query& query, std::span<const Obligation> obligations) {
  return Unroller(query, obligations).take();
}

}  // namespace ltlpc::compiler::logic
