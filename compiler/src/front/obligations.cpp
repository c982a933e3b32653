#include "obligations.hpp"

#include <algorithm>

#include "limits.hpp"

namespace ltlpc::compiler {
namespace {

using Kind = Node::Kind;

bool is_choice(const Node& node) {
  return node.kind != Kind::comparison && node.kind != Kind::all && node.kind != Kind::always;
}

/// What a node needs of time, relative to the time at which it is asked.
struct Reach {
  Index ahead = 0;
  /// How far `prev` looks before that time, and the comparison that does.
  Index behind = 0;
  const Node* looks_behind = nullptr;
  const Node* endless = nullptr;
  const Node* choice = nullptr;
};

/// The offsets at which a node asks one of its children; last < first if it never does.
Interval offsets(const Node& node, std::size_t position) {
  const bool binary = node.kind == Kind::until || node.kind == Kind::release;
  return binary && position == 0 ? Interval{0, node.window.last - 1} : node.window;
}

void check_endless(const Node& node, const Reach& reach, const Reporter& reporter) {
  if (reach.endless == nullptr) return;
  if (is_choice(node)) {
    reporter.fail(reach.endless->span,
                  "a `G` with no end may stand only under and, next and always; give it bounds, "
                  "such as G[0,100]");
  }
  if (node.window.last == forever && reach.choice != nullptr) {
    reporter.fail(
        node.span,
        "a `G` with no end needs a convex body, with no or, implies, eventually or until; "
        "give it bounds, such as G[0,100]");
  }
}

Reach reach_of(const Node& node, const std::vector<Reach>& earlier, const Reporter& reporter) {
  Reach reach;
  const auto look_behind = [&](Index samples, const Node* comparison) {
    if (samples <= reach.behind) return;
    reach.behind = samples;
    reach.looks_behind = comparison;
  };
  for (const Term& term : node.comparison.terms) look_behind(term.lag, &node);
  for (std::size_t position = 0; position < node.children.size(); ++position) {
    const Reach& child = earlier[node.children[position]];
    if (child.endless != nullptr) reach.endless = child.endless;
    if (child.choice != nullptr) reach.choice = child.choice;
    const auto [first, last] = offsets(node, position);
    if (last < first) continue;
    reach.ahead = std::max(reach.ahead, child.ahead + (last == forever ? first : last));
    look_behind(child.behind - first, child.looks_behind);
  }
  if (node.window.last == forever) reach.endless = &node;
  check_endless(node, reach, reporter);
  if (is_choice(node)) reach.choice = &node;
  if (reach.ahead > max_horizon) {
    reporter.fail(node.span, "the formula looks {} samples ahead, past the horizon limit of {}",
                  reach.ahead, max_horizon);
  }
  return reach;
}

std::vector<Interval> merged(std::vector<Interval> times) {
  std::ranges::sort(times, {}, &Interval::first);
  std::vector<Interval> result;
  for (const Interval& interval : times) {
    if (!result.empty() && interval.first - 1 <= result.back().last) {
      result.back().last = std::max(result.back().last, interval.last);
    } else {
      result.push_back(interval);
    }
  }
  return result;
}

/// Pushes the time 0 down through every and and always.
void split(Property& property, Reporter& reporter) {
  std::vector<std::vector<Interval>> asked(property.nodes.size());
  asked.back() = {{0, 0}};
  for (std::size_t index = property.nodes.size(); index-- > 0;) {
    const Node& node = property.nodes[index];
    std::vector<Interval> times = merged(std::move(asked[index]));
    if (times.empty()) continue;
    if (node.kind == Kind::comparison || is_choice(node)) {
      (is_choice(node) ? property.choices : property.convex).push_back({index, std::move(times)});
      continue;
    }
    reporter.spend(node.span, 8 * std::ssize(times) * std::ssize(node.children));
    for (Interval& interval : times) {
      const bool endless = interval.last == forever || node.window.last == forever;
      interval = {interval.first + node.window.first,
                  endless ? forever : interval.last + node.window.last};
    }
    for (const std::size_t child : node.children) {
      asked[child].insert(asked[child].end(), times.begin(), times.end());
    }
  }
  std::ranges::reverse(property.convex);
  std::ranges::reverse(property.choices);
}

}  // namespace

void derive_obligations(Property& property, Reporter& reporter) {
  std::vector<Reach> reaches;
  for (const Node& node : property.nodes) reaches.push_back(reach_of(node, reaches, reporter));
  const Reach& whole = reaches.back();
  if (whole.behind > 0) {
    reporter.fail(whole.looks_behind->span,
                  "`prev` would look before t = 0 in `{}`; start {} later, as in G[{},...]",
                  property.name, whole.behind == 1 ? "a sample" : "some samples", whole.behind);
  }
  property.horizon = whole.ahead;
  if (whole.endless != nullptr) property.endless = whole.endless->span;
  split(property, reporter);
}

}  // namespace ltlpc::compiler
