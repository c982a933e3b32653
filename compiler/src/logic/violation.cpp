#include "logic/violation.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <set>
#include <tuple>

#include "logic/plant_units.hpp"

namespace ltlpc::compiler::logic {
namespace {

/// A replay computes the signals by another route, so it needs this much relative room.
constexpr double replay_room = 1e-12;

bool is_short(double value) { return rounded(value, std::abs(value), 9) == value; }

/// A counterexample in plant units, and how well it meets its leaves once it is there.
struct Rounding {
  Rows inputs;
  /// The unknowns that those inputs give back.
  Vector point;
  int missed = 0;
  int narrow = 0;
};

class Polisher {
 public:
  Polisher(const Problem& problem, const Vector& response)
      : problem_(problem), arithmetic_(problem) {
    arithmetic_.load(response);
  }

  /// The leaves that make the circuit fail soonest at a point, of `known` and those that it meets
  /// with room; and the restrictions up to then.
  std::vector<Gate> soonest(const Vector& point, std::span<const Gate> known,
                            std::uint64_t budget) {
    const Circuit& circuit = problem_.circuit;
    const auto earliness = [&](Gate leaf) {
      return -static_cast<double>(circuit.leaves[leaf].time);
    };
    std::vector<double> values(circuit.size(), -std::numeric_limits<double>::infinity());
    for (const Gate leaf : known) values[leaf] = earliness(leaf);
    const Index end = last_time(known);
    std::uint64_t work = 0;
    for (Gate leaf = 0; leaf < circuit.leaf_count() && work < budget; ++leaf) {
      if (circuit.leaves[leaf].time <= end && has_room(leaf, point)) values[leaf] = earliness(leaf);
      work += arithmetic_.take_work();
    }
    circuit.evaluate(values);
    std::vector<bool> needed(circuit.size(), false);
    needed[circuit.failure] = true;
    for (Gate gate = circuit.failure; gate >= circuit.leaf_count(); --gate) {
      if (!needed[gate]) continue;
      const std::span<const Gate> inputs = circuit.inputs(gate);
      if (circuit.kinds[gate] == Circuit::Kind::any) {
        needed[*std::ranges::max_element(inputs, {}, [&](Gate input) { return values[input]; })] =
            true;
      } else {
        for (const Gate input : inputs) needed[input] = true;
      }
    }
    const double last =
        std::max(static_cast<double>(problem_.query->premise_horizon), -values[circuit.failure]);
    std::vector<Gate> leaves;
    for (Gate leaf = 0; leaf < circuit.leaf_count(); ++leaf) {
      if (needed[leaf] || (!node_of(leaf) && -earliness(leaf) <= last)) leaves.push_back(leaf);
    }
    return leaves;
  }

  /// Of the example and the point with the widest margin, each to several numbers of digits, the
  /// first that best meets the leaves.
  Rounding best_rounding(const Vector& example, std::span<const Gate> leaves,
                         std::uint64_t budget) {
    const Box box = problem_.box_of(leaves);
    std::vector<Vector> points{example};
    Vector widest = arithmetic_.guess(leaves, box, budget).point;
    if (widest.size() > 0) points.insert(points.begin(), std::move(widest));
    std::optional<Rounding> best;
    for (Vector& point : points) {
      rest_where_idle(point, leaves, box);
      for (const int digits : {2, 4, 6, 9, 12, all_digits}) {
        Rounding candidate = round(point, leaves, box, digits);
        if (!best ||
            std::tie(candidate.missed, candidate.narrow) < std::tie(best->missed, best->narrow)) {
          best = std::move(candidate);
        }
        if (best->missed + best->narrow == 0) return std::move(*best);
      }
    }
    return std::move(*best);
  }

  [[nodiscard]] Index last_time(std::span<const Gate> leaves) const {
    Index last = problem_.query->premise_horizon;
    for (const Gate leaf : leaves) last = std::max(last, problem_.circuit.leaves[leaf].time);
    return last;
  }

  [[nodiscard]] std::optional<std::size_t> node_of(Gate leaf) const {
    return problem_.circuit.conditions[problem_.circuit.leaves[leaf].condition].node;
  }

 private:
  static constexpr int all_digits = 17;

  bool has_room(Gate leaf, const Vector& point) {
    const Threshold& threshold = problem_.thresholds[leaf];
    if (threshold.is_bound()) {
      // Subtracting rest may have cost the limit its last digits.
      const Input& input = problem_.input_of(threshold.unknown);
      return arithmetic_.meets(leaf, point) &&
             (input.rest == 0 || arithmetic_.slack(leaf, point) > 0 ||
              is_short(input_value(input, point[threshold.unknown])));
    }
    double size = arithmetic_.magnitude(leaf, point);
    for (const Term& term : problem_.quantities[threshold.quantity].terms) {
      if (term.kind != Term::Kind::input) continue;
      size += std::abs(term.coefficient * problem_.spec.inputs[term.signal].rest);
    }
    return threshold.allows(arithmetic_.slack(leaf, point) - replay_room * size);
  }

  /// Puts the inputs that no leaf reads as near rest as their bounds let them be.
  void rest_where_idle(Vector& point, std::span<const Gate> leaves, const Box& box) {
    const std::vector<bool> read = arithmetic_.unknowns_read(leaves);
    for (Index unknown = 0; unknown < problem_.first_state(); ++unknown) {
      if (!read[unknown]) point[unknown] = std::clamp(0.0, box.lower[unknown], box.upper[unknown]);
    }
  }

  /// No value is rounded past a bound. One on a premise's bound moves inside, unless it is surely
  /// the number that the specification has.
  static double round_input(const Input& input, double swing, double low, double high, int digits) {
    const double value = input_value(input, swing);
    if (digits == all_digits || value == input.lower || value == input.upper) return value;
    const double range = input.upper - input.lower;
    const double inward = swing <= low ? 1 : (swing >= high ? -1 : 0);
    if (inward != 0 ? input.rest == 0 && is_short(value) : swing == 0) return value;
    const double shorter = rounded(value + inward * range * std::pow(10.0, -digits), range, digits);
    return low < shorter - input.rest && shorter - input.rest < high ? shorter : value;
  }

  Rounding round(const Vector& point, std::span<const Gate> leaves, const Box& box, int digits) {
    Rounding result{Rows(problem_.circuit.horizon + 1, problem_.layout.inputs), point};
    for (Index unknown = 0; unknown < problem_.first_state(); ++unknown) {
      const Input& input = problem_.input_of(unknown);
      const auto& [column, times] = problem_.runs[unknown];
      const double value =
          round_input(input, point[unknown], box.lower[unknown], box.upper[unknown], digits);
      result.inputs.col(column)(Eigen::seq(times.first, times.last)).setConstant(value);
      result.point[unknown] = value - input.rest;
    }
    for (const Gate leaf : leaves) {
      result.missed +=
          problem_.thresholds[leaf].allows(arithmetic_.slack(leaf, result.point)) ? 0 : 1;
      result.narrow += has_room(leaf, result.point) ? 0 : 1;
    }
    return result;
  }

  const Problem& problem_;
  Arithmetic arithmetic_;
};

/// The failure to name: the latest that is not part of a premise, and of those one on an output.
Witness::Failure headline(const Property& property, const std::vector<Witness::Failure>& failures) {
  std::vector<bool> demanded(property.nodes.size(), false);
  demanded.back() = true;
  for (std::size_t index = property.nodes.size(); index-- > 0;) {
    const Node& node = property.nodes[index];
    for (std::size_t child = node.implication ? 1 : 0; child < node.children.size(); ++child) {
      if (demanded[index]) demanded[node.children[child]] = true;
    }
  }
  return std::ranges::max(failures, {}, [&](const Witness::Failure& failure) {
    return std::tuple(bool{demanded[failure.node]}, failure.time,
                      property.nodes[failure.node].comparison.reads_output());
  });
}

/// "0..3, 7", cut short if it is long.
std::string time_list(const std::set<Index>& times, const Clock& clock) {
  constexpr std::size_t most = 5;
  std::vector<std::string> parts;
  for (auto time = times.begin(); time != times.end() && parts.size() <= most; ++time) {
    const Index first = *time;
    while (times.contains(*time + 1)) ++time;
    parts.push_back(clock(Interval{first, *time}));
  }
  if (parts.size() > most) parts.back() = "...";
  return fmt::to_string(fmt::join(parts, ", "));
}

/// What each comparison does under a witness, in the order of the source.
std::string story(const Specification& spec, const Property& property, const Witness& witness) {
  constexpr std::size_t most = 6;
  std::map<std::tuple<std::size_t, std::size_t, bool>, std::set<Index>> facts;
  for (const auto& [index, time] : witness.failures) {
    const Node& node = property.nodes[index];
    facts[{node.span.begin, node.span.end, node.negated}].insert(time);
  }
  std::vector<std::string> parts;
  for (const auto& [fact, times] : facts) {
    if (parts.size() == most) {
      parts.push_back(fmt::format("and {} more", facts.size() - most));
      break;
    }
    const auto [begin, end, truth] = fact;
    parts.push_back(fmt::format("`{}` is {} at t = {}", spec.source.excerpt({begin, end}), truth,
                                time_list(times, property.clock)));
  }
  return fmt::format("Under the witness, {}.", fmt::join(parts, "; "));
}

}  // namespace

std::optional<Search> earliest_violation(const Search& found, const Vector& response,
                                         std::uint64_t budget) {
  constexpr std::uint64_t gate_cost = 1000;
  const Problem& whole = found.problem();
  // The earliest time of a failing obligation is in (low, high]. Early times are cheap to search,
  // so the step doubles before it halves.
  Index low = forever;
  Index high = 0;
  for (const Obligation& obligation : whole.query->obligations) {
    low = std::min(low, obligation.times.front().first - 1);
    high = std::max(high, obligation.times.back().last);
  }
  std::optional<Search> earliest;
  for (Index step = 1; low + 1 < high && budget > 0; step *= earliest ? 1 : 2) {
    const Index cap = low + std::min(step, (high - low) / 2);
    Search search(std::make_shared<Problem>(whole.spec, whole.layout, whole.query, cap));
    const Search::Outcome outcome = search.run(response, budget);
    budget -= std::min(budget, search.work() + gate_cost * search.problem().circuit.size());
    (outcome == Search::Outcome::found ? high : low) = cap;
    if (outcome == Search::Outcome::found) earliest = std::move(search);
  }
  return earliest;
}

Violation violation_of(const Search& found, const Property& property, const Vector& response,
                       std::uint64_t budget) {
  const Problem& problem = found.problem();
  Polisher polisher(problem, response);
  const Example& example = found.example();
  std::vector<Gate> leaves = polisher.soonest(example.point, example.leaves, budget / 4);
  const Rounding rounding = polisher.best_rounding(example.point, leaves, budget / 2);
  leaves = polisher.soonest(rounding.point, leaves, budget / 4);

  Violation violation;
  Witness& witness = violation.witness;
  const Index delay = problem.query->delay;
  const Index padding = std::min(problem.query->padding, property.horizon);
  const Index length = polisher.last_time(leaves) + 1;
  witness.inputs.resize(delay + length + padding, problem.layout.inputs);
  witness.inputs.topRows(delay).rowwise() = problem.spec.rest().transpose();
  witness.inputs.middleRows(delay, length) = rounding.inputs.topRows(length);
  witness.inputs.bottomRows(padding).rowwise() = rounding.inputs.row(length - 1);
  witness.clock = property.clock;
  witness.initial_state = rounding.point.tail(problem.layout.states);
  for (const Gate leaf : leaves) {
    if (const auto node = polisher.node_of(leaf)) {
      witness.failures.push_back({*node, problem.circuit.leaves[leaf].time + delay});
    }
  }
  const Witness::Failure named = headline(property, witness.failures);
  // What fails at the end of a window that was cut fails at the end of the whole one.
  witness.time = named.time + (named.time == delay + length - 1 ? padding : 0);
  witness.comparison = comparison_text(problem.spec, property.nodes[named.node]);
  if (witness.failures.size() > 1)
    violation.notes.push_back(story(problem.spec, property, witness));
  if (padding > 0) {
    violation.notes.push_back(fmt::format("The plant settles, and nothing changes up to t = {}.",
                                          property.clock(witness.inputs.rows() - 1)));
  }
  if (rounding.narrow > 0) {
    violation.notes.emplace_back(
        "This violation needs a signal exactly at a limit. It was decided exactly, but a "
        "replay may miss it by a rounding error.");
  }
  return violation;
}

}  // namespace ltlpc::compiler::logic
