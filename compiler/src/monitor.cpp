#include "ltlpc/compiler/monitor.hpp"

#include <algorithm>

namespace ltlpc::compiler {
namespace {

/// For each row, the first one from there on whose flag has some value; `forever` if there is none.
class NextRow {
 public:
  NextRow(const Flags& flags, bool value) : next_(flags.size()) {
    Index found = forever;
    for (Index t = flags.size() - 1; t >= 0; --t) next_[t] = found = flags[t] == value ? t : found;
  }

  [[nodiscard]] Index operator()(Index t) const {
    return std::max(t, next_[std::min(t, std::ssize(next_) - 1)]);
  }

 private:
  std::vector<Index> next_;
};

/// The rows that lie first..last after a flagged one.
Flags reached(const Flags& flags, Index first, Index last) {
  const NextRow next(flags, true);
  return Flags::NullaryExpr(flags.size(), [&](Index t) {
    const Index from = last > t ? 0 : t - last;
    return from < flags.size() && next(from) <= t - first;
  });
}

/// The negation of `held`: the rows after which a signal moves only at multiples of the period.
Flags moves_on_time(const Flags& stays, Index period) {
  Flags result(stays.size());
  Index next = -1;
  bool on_time = stays(Eigen::indexing::last) || period == 1;
  for (Index t = stays.size() - 1; t >= 0; --t) {
    result[t] = on_time && (next < 0 || (next - t) % period == 0);
    if (stays[t]) continue;
    on_time = result[t];
    next = t;
  }
  return result;
}

}  // namespace

const Flags& Monitor::fails(std::size_t index) {
  if (const auto found = known_.find(index); found != known_.end()) return found->second;
  const Node& node = property_.nodes[index];
  if (node.kind == Node::Kind::comparison) return known_[index] = comparison_fails_(index);
  if (node.kind != Node::Kind::all && node.kind != Node::Kind::any) {
    return known_[index] = temporal_fails(node);
  }
  Flags result = Flags::Constant(rows_, node.kind == Node::Kind::any);
  for (const std::size_t child : node.children) {
    result = node.kind == Node::Kind::any ? Flags(result && fails(child)) : result || fails(child);
  }
  return known_[index] = std::move(result);
}

Flags Monitor::temporal_fails(const Node& node) {
  if (node.period > 0) return moves_on_time(fails(node.children.front()), node.period);
  // An until is an eventually, and a release an always, whose window the first child cuts short.
  const bool binary = node.kind == Node::Kind::until || node.kind == Node::Kind::release;
  const bool needs_all = node.kind == Node::Kind::eventually || node.kind == Node::Kind::until;
  // The past is the future of the reversed trace, beyond which nothing is known to fail.
  const bool past = node.window.first < 0;
  const auto in_order = [&](std::size_t child) {
    if (!past) return fails(child);
    Flags reversed = Flags::Constant(rows_ + 1, false);
    reversed.head(rows_) = fails(child).reverse();
    return reversed;
  };
  const NextRow second(in_order(node.children.back()), !needs_all);
  const NextRow first(in_order(node.children.front()), needs_all);
  const Index near = past ? -node.window.last : node.window.first;
  const Index far = past ? -node.window.first : std::min(node.window.last, forever - rows_);
  return Flags::NullaryExpr(rows_, [&](Index row) {
    const Index t = past ? rows_ - 1 - row : row;
    const Index to = binary ? std::min(t + far, first(t)) : t + far;
    return needs_all == (second(t + near) > to);
  });
}

std::map<std::size_t, Flags> Monitor::decisive_rows(std::size_t root, Flags asked) {
  std::map<std::size_t, Flags> open{{root, std::move(asked)}};
  std::map<std::size_t, Flags> comparisons;
  const auto pass = [&](std::size_t child, const Flags& rows) {
    if (!rows.any()) return;
    const auto [entry, fresh] = open.try_emplace(child, rows);
    if (!fresh) entry->second = entry->second || rows;
  };
  // Parents come after their children, so the last node has heard from all of its own.
  while (!open.empty()) {
    auto entry = open.extract(std::prev(open.end()));
    const Flags& rows = entry.mapped();
    const Node& node = property_.nodes[entry.key()];
    const auto [first, last] = node.window;
    if (node.kind == Node::Kind::comparison) {
      comparisons.insert(std::move(entry));
    } else if (node.kind == Node::Kind::all) {
      for (const std::size_t child : node.children) pass(child, rows);
    } else if (node.kind == Node::Kind::always) {
      pass(node.children.front(), reached(rows, first, last));
    } else if (node.kind == Node::Kind::any) {
      Eigen::ArrayXi standing = Eigen::ArrayXi::Zero(rows_);
      for (const std::size_t child : node.children) standing += (!fails(child)).cast<int>();
      for (const std::size_t child : node.children) {
        pass(child, rows && standing == (!fails(child)).cast<int>());
      }
    } else {
      // No one row breaks these, so they count only where they fail as a whole.
      const Flags broken = rows && fails(entry.key());
      pass(node.children.back(), reached(broken, first, last));
      if (node.children.size() > 1)
        pass(node.children.front(), reached(broken, node.asks(0).first, node.asks(0).last));
    }
  }
  return comparisons;
}

}  // namespace ltlpc::compiler
