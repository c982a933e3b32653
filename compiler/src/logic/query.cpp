#include "logic/query.hpp"

#include <algorithm>

#include "scenario/sequences.hpp"

namespace ltlpc::compiler::logic {
namespace {

/// A shorter window is searched as quickly as its stand-ins would be.
constexpr Index long_window = 100;
constexpr Index first_cut = 32;
constexpr Index cut_ratio = 8;

/// Cuts the future windows that a query reads to `width`: all, or those that this makes stricter.
Attempt with_windows_cut(const Query& query, Index width, bool all) {
  Attempt cut{query};
  std::vector<bool> read(query.nodes.size(), false);
  for (const Obligation& obligation : query.obligations) read[obligation.node] = true;
  for (std::size_t index = read.size(); index-- > 0;) {
    Node& node = cut.query.nodes[index];
    if (!read[index]) continue;
    for (const std::size_t child : node.children) read[child] = true;
    auto& [first, last] = node.window;
    if (last == forever) continue;
    const bool stricter = node.kind == Node::Kind::eventually || node.kind == Node::Kind::until;
    if ((all || stricter) && first >= 0 && last - first > width) {
      cut.query.padding += last - first - width;
      last = first + width;
    }
    cut.window = std::max(cut.window, last - first);
  }
  return cut;
}

}  // namespace

std::vector<Obligation> Query::decisive(Index cap) const {
  std::vector<Obligation> kept;
  for (const Obligation& obligation : obligations) {
    std::vector<Interval> times;
    for (const auto& [first, last] : obligation.times) {
      if (first <= cap) times.push_back({first, std::min(last, cap)});
    }
    if (!times.empty())
      kept.push_back({obligation.node, cycle > 0 ? last_of_each(times, cycle) : times});
  }
  return kept;
}

Query query_of(const Specification& spec, const Property& property, const ResponseLayout& layout,
               const Scenario& scenario, std::vector<Obligation> obligations) {
  Query query{property.nodes, with_assumptions(spec, scenario.premise),
              until_settled(std::move(obligations), scenario, layout), scenario.premise_horizon()};
  const Index steady = scenario.steady == forever ? 0 : scenario.steady + scenario.cycle;
  for (Node& node : query.nodes) {
    if (node.kind != Node::Kind::always || node.window.last != forever) continue;
    node.window.last =
        node.window.first + property.horizon + property.transit + steady + layout.length;
  }
  if (layout.states > 0) return query;
  const Sequences sequences(spec, query.premise, scenario.cycle,
                            query.premise_horizon + 2 * scenario.cycle);
  query.cycle = sequences.can_wait() ? scenario.cycle : 0;
  if (!layout.settled || !scenario.premise.empty() || query.obligations.empty()) return query;
  Index start = forever;
  for (const Obligation& obligation : query.obligations)
    start = std::min(start, obligation.times.front().first);
  query.delay = std::max<Index>(start - layout.length, 0);
  for (Obligation& obligation : query.obligations)
    obligation.times = widened(obligation.times, {-query.delay, -query.delay});
  return query;
}

std::vector<Attempt> attempts(const Query& query, const Property& property,
                              const ResponseLayout& layout) {
  const Attempt whole = with_windows_cut(query, forever, true);
  if (whole.window < long_window) return {whole};
  std::vector<Attempt> all;
  // Under a constant input nothing changes once the plant has settled, so no window need be longer.
  Attempt constant =
      with_windows_cut(query, layout.settled ? layout.length + property.behind : forever, true);
  for (Index input = 0; input < layout.inputs; ++input) {
    for (const double sign : {1.0, -1.0}) {
      constant.query.premise.push_back(
          {{{{Term::Kind::input, input, 0, sign}, {Term::Kind::input, input, 1, -sign}}},
           {{1, forever}}});
    }
  }
  constant.proves = false;
  if (query.cycle > 0 || query.premise_horizon == 0 || constant.query.padding > 0)
    all.push_back(std::move(constant));
  for (Index width = first_cut; width * cut_ratio < whole.window; width *= cut_ratio) {
    Attempt sooner = with_windows_cut(query, width, false);
    sooner.finds = false;
    if (sooner.query.padding > 0) all.push_back(std::move(sooner));
  }
  all.push_back(whole);
  return all;
}

}  // namespace ltlpc::compiler::logic
