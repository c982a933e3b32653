#include "logic/circuit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <map>
#include <tuple>

#include "ltlpc/solver/execution.hpp"

namespace ltlpc::compiler::logic {
namespace {

using Kind = Circuit::Kind;

void check_size(Index size) {
  if (size <= max_circuit_size) return;
  throw solver::LimitError(
      fmt::format("unrolled in time, the formula has more than {} parts", max_circuit_size));
}

std::vector<Interval> merged(std::vector<Interval> times) {
  std::ranges::sort(times, {}, &Interval::first);
  std::vector<Interval> apart;
  for (const Interval& next : times) {
    if (apart.empty() || next.first > apart.back().last + 1) apart.push_back(next);
    apart.back().last = std::max(apart.back().last, next.last);
  }
  return apart;
}

/// Every t + i with t in `times` and i in `window`.
std::vector<Interval> widened(std::vector<Interval> times, Interval window) {
  if (window.last < window.first) return {};
  for (Interval& span : times) span = {span.first + window.first, span.last + window.last};
  return merged(std::move(times));
}

/// The times, counted from a node's own, at which it reads one of its children.
Interval reach(const Node& node, std::size_t child) {
  switch (node.kind) {
    case Node::Kind::always:
    case Node::Kind::eventually:
      return node.window;
    case Node::Kind::until:
    case Node::Kind::release:
      return child == 0 ? Interval{0, node.window.last - 1} : node.window;
    default:
      return {0, 0};
  }
}

Kind opposite(Kind kind) { return kind == Kind::all ? Kind::any : Kind::all; }

Comparison opposite(Comparison comparison) {
  for (Term& term : comparison.terms) term.coefficient = -term.coefficient;
  return {std::move(comparison.terms), -comparison.limit, !comparison.strict};
}

/// Row `row` of the assumptions, in terms of u - rest.
Comparison assumption(const Specification& spec, Index row) {
  Comparison inequality{{}, spec.assumptions.b[row], false};
  for (Index input = 0; input < spec.assumptions.H.cols(); ++input) {
    const double coefficient = spec.assumptions.H(row, input);
    if (coefficient == 0) continue;
    inequality.terms.push_back({Term::Kind::input, input, 0, coefficient});
    inequality.limit -= coefficient * spec.inputs[input].rest;
  }
  // Rest is admissible, whatever the rounding.
  inequality.limit = std::max(inequality.limit, 0.0);
  return inequality;
}

/// Builds, for each node and time, the gate that says "this node fails now".
class Unroller {
 public:
  Unroller(const Specification& spec, const Property& property,
           std::span<const Obligation> obligations)
      : nodes_(property.nodes) {
    for (auto& [node, times] : times_read(property, obligations)) {
      fails_.emplace(node, std::move(times));
    }
    std::vector<Gate> required = add_leaves(spec);
    for (const auto& entry : fails_) add_node(entry.first);
    std::vector<Gate> failures;
    for (const Obligation& obligation : obligations) {
      for (const Interval& times : obligation.times) {
        failures.push_back(over(Kind::any, obligation.node, times));
      }
    }
    circuit_.failure = add(Kind::any, failures);
    required.push_back(circuit_.failure);
    circuit_.root = add(Kind::all, required);
  }

  Circuit take() { return std::move(circuit_); }

 private:
  Gate add(Kind kind, const std::vector<Gate>& inputs) {
    if (inputs.size() == 1) return inputs.front();
    circuit_.kinds.push_back(kind);
    circuit_.wires.insert(circuit_.wires.end(), inputs.begin(), inputs.end());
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

  /// Returns the leaves of the assumptions.
  std::vector<Gate> add_leaves(const Specification& spec) {
    for (auto& [node, timeline] : fails_) {
      if (nodes_[node].kind != Node::Kind::comparison) continue;
      timeline = add_condition({opposite(nodes_[node].comparison), node, timeline});
    }
    std::vector<Gate> assumed;
    for (Index row = 0; row < spec.assumptions.H.rows(); ++row) {
      const Timeline& leaves =
          add_condition({assumption(spec, row), std::nullopt, Timeline({{0, circuit_.horizon}})});
      for (Index time = 0; time <= circuit_.horizon; ++time) assumed.push_back(leaves.at(time));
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
  /// times share: p U q = q | (p & X (p U q)). `outer` is what the and of that line becomes.
  void add_until(std::size_t index, Kind outer) {
    const Node& node = nodes_[index];
    const Index first = node.window.first;
    const Index last = node.window.last;
    const std::size_t p = node.children[0];
    const std::size_t q = node.children[1];
    Timeline chain(widened(fails_[index].times(), node.window));
    for (const Interval& times : chain.times()) {
      for (Index time = times.last; time >= times.first; --time) {
        std::vector<Gate> ways{fails_[q].at(time)};
        if (time < times.last && last > 0 && fails_[p].at(time) != no_gate) {
          ways.push_back(add(outer, {fails_[p].at(time), chain.at(time + 1)}));
        }
        chain.set(time, add(opposite(outer), ways));
      }
    }
    fill(index, [&](Index time) {
      std::vector<Gate> parts{chain.at(time + first)};
      if (first > 0) parts.push_back(over(outer, p, {time, time + first - 1}));
      if (chain.at(time + last + 1) != no_gate) {
        parts.push_back(over(opposite(outer), q, {time + first, time + last}));
      }
      return add(outer, parts);
    });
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
      if (node.kind == always || node.kind == eventually) {
        return over(kind, node.children[0], {time + node.window.first, time + node.window.last});
      }
      std::vector<Gate> parts;
      for (const std::size_t child : node.children) parts.push_back(fails_[child].at(time));
      return add(kind, parts);
    });
  }

  static constexpr Index least_block = 4;

  const std::vector<Node>& nodes_;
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

bool reads_output(const Comparison& comparison) {
  return std::ranges::any_of(comparison.terms,
                             [](const Term& term) { return term.kind != Term::Kind::input; });
}

std::map<std::size_t, std::vector<Interval>> times_read(const Property& property,
                                                        std::span<const Obligation> obligations) {
  std::map<std::size_t, std::vector<Interval>> times;
  const auto read = [&](std::size_t node, const std::vector<Interval>& more) {
    if (!more.empty()) times[node].insert(times[node].end(), more.begin(), more.end());
  };
  for (const Obligation& obligation : obligations) read(obligation.node, obligation.times);
  Index size = 0;
  // Parents come later than their children, so each node is complete when it is reached.
  for (auto entry = times.end(); entry != times.begin();) {
    auto& [index, own] = *--entry;
    const Node& node = property.nodes[index];
    own = merged(std::move(own));
    for (const Interval& span : own) {
      size += (span.last - span.first + 1) * std::max<Index>(1, std::ssize(node.children));
      check_size(size);
    }
    for (std::size_t child = 0; child < node.children.size(); ++child) {
      read(node.children[child], widened(own, reach(node, child)));
    }
  }
  return times;
}

Circuit unroll(const Specification& spec, const Property& property,
               std::span<const Obligation> obligations) {
  return Unroller(spec, property, obligations).take();
}

}  // namespace ltlpc::compiler::logic
