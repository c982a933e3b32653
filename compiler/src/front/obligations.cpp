#include "obligations.hpp"

#include <algorithm>
#include <map>

namespace ltlpc::compiler {
namespace {

/// Pushes the time 0 down from a node through each that `passes`, and gives those where it stops.
template <class Passes>
std::vector<Obligation> pushed_down(const Property& property, std::size_t root,
                                    const Passes& passes, Reporter& reporter) {
  std::vector<Obligation> stops;
  // Parents come later than their children, so each node is complete when it is reached.
  for (std::map<std::size_t, std::vector<Interval>> asked{{root, {{0, 0}}}}; !asked.empty();) {
    auto entry = asked.extract(std::prev(asked.end()));
    const Node& node = property.nodes[entry.key()];
    std::vector<Interval> times = merged(std::move(entry.mapped()));
    reporter.spend(node.span, 8 * std::ssize(times) * (1 + std::ssize(node.children)));
    if (!passes(node)) {
      stops.push_back({entry.key(), std::move(times)});
      continue;
    }
    times = widened(std::move(times), node.window);
    for (const std::size_t child : node.children) {
      asked[child].append_range(times);
    }
  }
  std::ranges::reverse(stops);
  return stops;
}

/// Adds what it takes for a convex premise to be true, given the node of its negation.
void add_premise(const Property& property, std::size_t negation, Scenario& scenario,
                 Reporter& reporter) {
  const auto passes = [](const Node& node) {
    return node.kind != Node::Kind::comparison && node.period == 0;
  };
  for (const auto& [index, times] : pushed_down(property, negation, passes, reporter)) {
    const Node& node = property.nodes[index];
    if (node.period == 0) scenario.premise.push_back({node.comparison.opposite(), times});
    // A hold that starts at two times in a row implies those that start later.
    for (std::size_t i = 0; i < times.size() && node.period > 0; ++i) {
      for (Index start = times[i].first; start <= std::min(times[i].last, times[i].first + 1);
           ++start) {
        for (const std::size_t side : property.nodes[node.children.front()].children) {
          scenario.premise.push_back(
              {property.nodes[side].comparison.opposite(), {{start + 1, forever}}, node.period});
        }
      }
    }
  }
}

/// After the premise last changes, the inputs may need to cross their ranges, one hold at a time.
void find_steady_time(const Specification& spec, const Property& property, Scenario& scenario) {
  const Index end = property.is_endless() ? forever : property.horizon;
  Index change = 0;
  Index crossing = 0;
  bool tangled = false;
  for (const auto& [comparison, times, period] : scenario.premise) {
    const auto [first, last] = times.back();
    change = std::max(change, last < end ? last + 1 : first);
    if (last < end) continue;
    tangled = tangled || is_tangled(comparison);
    crossing = std::max(crossing, crossing_time(spec, comparison));
    scenario.cycle = common_cycle(scenario.cycle, period);
  }
  scenario.steady = tangled ? forever : change + (crossing + 1) * scenario.cycle;
}

/// A comparison that is asked before t = 0 is one of the values at rest, which gets its own node.
void separate_the_past(Property& property, std::vector<Obligation>& convex) {
  for (std::size_t i = 0; i < convex.size(); ++i) {
    std::vector<Interval>& times = convex[i].times;
    if (times.front().first >= 0) continue;
    std::erase_if(times, [](const Interval& interval) { return interval.last < 0; });
    if (!times.empty()) times.front().first = std::max<Index>(times.front().first, 0);
    Node at_rest = property.nodes[convex[i].node];
    std::erase_if(at_rest.comparison.terms,
                  [](const Term& term) { return term.kind != Term::Kind::offset; });
    convex.push_back({property.nodes.size(), {{0, 0}}});
    property.nodes.push_back(std::move(at_rest));
  }
  std::erase_if(convex, [](const Obligation& obligation) { return obligation.times.empty(); });
}

}  // namespace

void derive_obligations(const Specification& spec, Property& property, Reporter& reporter) {
  const auto passes = [](const Node& node) {
    return node.kind == Node::Kind::all || node.kind == Node::Kind::always;
  };
  // The first has no premise, and the conclusion of each may have further ones.
  std::vector<Scenario> parts(1);
  std::vector<std::size_t> conclusions{property.nodes.size() - 1};
  for (std::size_t i = 0; i < parts.size(); ++i) {
    for (Obligation& obligation : pushed_down(property, conclusions[i], passes, reporter)) {
      const Node& node = property.nodes[obligation.node];
      if (node.narrows_inputs && obligation.times == std::vector<Interval>{{0, 0}}) {
        Scenario inner{.premise = parts[i].premise, .span = node.span};
        add_premise(property, node.children[0], inner, reporter);
        reporter.spend(node.span, 100 + 32 * std::ssize(inner.premise));
        parts.push_back(std::move(inner));
        conclusions.push_back(node.children[1]);
      } else {
        (node.kind == Node::Kind::comparison ? parts[i].convex : parts[i].choices)
            .push_back(std::move(obligation));
      }
    }
    separate_the_past(property, parts[i].convex);
    find_steady_time(spec, property, parts[i]);
  }
  if (property.nodes.size() > conclusions.front() + 1)
    property.nodes.push_back(property.nodes[conclusions.front()]);
  property.convex = std::move(parts.front().convex);
  property.choices = std::move(parts.front().choices);
  property.scenarios.assign(std::make_move_iterator(parts.begin() + 1),
                            std::make_move_iterator(parts.end()));
}

}  // namespace ltlpc::compiler
