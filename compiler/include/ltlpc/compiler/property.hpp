#pragma once

#include <compare>
#include <cstddef>
#include <limits>
#include <string>
#include <vector>

#include "ltlpc/grammar/source.hpp"
#include "ltlpc/solver/linear.hpp"

namespace ltlpc::compiler {

/// The end of an always that has none.
inline constexpr Index forever = std::numeric_limits<Index>::max();

/// coefficient × a signal `lag` samples ago. An output y is its swing plus its offset.
struct Term {
  enum class Kind {
    input,  ///< u - rest(u)
    swing,  ///< y - rest(y)
    offset  ///< rest(y)
  };
  Kind kind = Kind::input;
  Index signal = 0;
  Index lag = 0;
  double coefficient = 0;

  friend auto operator<=>(const Term&, const Term&) = default;
};

/// The half-space Σ terms ≤ limit, or < limit. The terms are sorted, distinct and not zero.
struct Comparison {
  std::vector<Term> terms;
  double limit = 0;
  bool strict = false;
};

/// The times first..last, both included.
struct Interval {
  Index first = 0;
  Index last = 0;

  friend bool operator==(const Interval&, const Interval&) = default;
};

/// A node of a formula whose negations are pushed onto the comparisons. `true` is an `all` of
/// nothing, `false` is the comparison 0 ≤ -1, and next is an `always` over one time.
struct Node {
  enum class Kind {
    comparison,
    all,         ///< every child
    any,         ///< some child
    always,      ///< the child at every time of the window
    eventually,  ///< the child at some time of the window
    until,       ///< the second child at some i of the window, and the first at all of 0..i-1
    release      ///< for each i of the window: the second at i, or the first at some of 0..i-1
  };
  Kind kind = Kind::all;
  /// Indices of earlier nodes. A node may have several parents.
  std::vector<std::size_t> children;
  Interval window;
  Comparison comparison;
  /// An `any` written as an implication; its first child is the negated premise.
  bool implication = false;
  /// The comparison, or the operator, in the source.
  grammar::Span span;
  /// It stands under an odd number of negations, so it means the opposite of its source text.
  bool negated = false;
};

/// A node that must hold at certain times, as a conjunct of a property.
struct Obligation {
  std::size_t node = 0;
  /// Sorted and apart. Only a comparison's last interval may end `forever`.
  std::vector<Interval> times;
};

/// A named formula over the signals. It knows no model.
struct Property {
  std::string name;
  /// Its name, and its formula, in the source.
  grammar::Span span;
  grammar::Span definition;
  /// Children before parents; the last is the whole formula.
  std::vector<Node> nodes;
  /// The formula is the conjunction of these comparisons ...
  std::vector<Obligation> convex;
  /// ... and of these nodes, each an any, eventually, until or release.
  std::vector<Obligation> choices;
  /// The latest time that the formula names; an always with no end counts by its start.
  Index horizon = 0;
  /// The always with no end, if there is one; otherwise empty.
  grammar::Span endless;

  [[nodiscard]] bool is_convex() const { return choices.empty(); }
  [[nodiscard]] bool is_endless() const { return endless.end > endless.begin; }
};

}  // namespace ltlpc::compiler
