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

/// coefficient × a signal `lag` samples ago. An output y is its swing plus its offset. Before
/// t = 0 every signal is at rest, so only offsets are not 0.
struct Term {
  enum class Kind {
    input,   ///< u - rest(u)
    swing,   ///< y - rest(y)
    offset,  ///< rest(y)
    final    ///< final(y) - rest(y): the steady-state gains times the inputs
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

  [[nodiscard]] Comparison opposite() const;
  [[nodiscard]] bool reads_output() const;
  [[nodiscard]] bool reads_final() const;
  /// Whether its terms are c·(u - prev(u)), perhaps some samples ago.
  [[nodiscard]] bool is_rate() const;
};

/// The times first..last, both included.
struct Interval {
  Index first = 0;
  Index last = 0;

  friend bool operator==(const Interval&, const Interval&) = default;
};

/// Sorted and apart.
[[nodiscard]] std::vector<Interval> merged(std::vector<Interval> times);
/// Every t + i with t in `times` and i in `window`.
[[nodiscard]] std::vector<Interval> widened(std::vector<Interval> times, Interval window);

/// A duration in whole samples: the nearest, and halves up.
[[nodiscard]] double nearest_sample(double seconds, double period);

/// Writes times as a formula does: in samples, or in its unit.
struct Clock {
  /// The length of a sample in that unit.
  double period = 1;
  std::string unit;

  /// "3", or "1.5 s".
  [[nodiscard]] std::string operator()(Index time) const { return (*this)(Interval{time, time}); }
  /// "0..3", or "0..1.5 s".
  [[nodiscard]] std::string operator()(Interval times) const;
};

/// A node of a formula whose negations are pushed onto the comparisons. `true` is an `all` of
/// nothing, `false` is the comparison 0 ≤ -1, and next is an `always` over one time. The
/// past operators have negative windows, and an until or release then runs backwards.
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
  /// For `held` and `step`: the window leaves out the multiples of this, if it is not 0.
  Index period = 0;
  Comparison comparison;
  /// An `any` written as an implication; its first child is the negated premise.
  bool implication = false;
  /// That premise is convex, and speaks of inputs alone.
  bool narrows_inputs = false;
  /// The comparison, or the operator, in the source.
  grammar::Span span;
  /// It stands under an odd number of negations, so it means the opposite of its source text.
  bool negated = false;

  /// The times, counted from its own, at which it asks a child; last < first if it never does.
  [[nodiscard]] Interval asks(std::size_t child) const;
};

/// A node that must hold at certain times, as a conjunct of a property.
struct Obligation {
  std::size_t node = 0;
  /// Sorted and apart. The last interval may end `forever`.
  std::vector<Interval> times;
};

/// A comparison of inputs that a premise demands.
struct Restriction {
  Comparison comparison;
  /// As an obligation's.
  std::vector<Interval> times;
  /// If it is not 0, the last of each run of so many times is left out.
  Index period = 0;

  [[nodiscard]] bool binds(Index time) const;
  /// Calls visit(time) for each time that it binds, up to `end`.
  template <class Visit>
  void for_each_time(Index end, const Visit& visit) const {
    for (const auto& [first, last] : times) {
      for (Index time = first; time <= last && time <= end; ++time) {
        if (period == 0 || binds(time)) visit(time);
      }
    }
  }
};

/// PREMISE -> CONCLUSION at t = 0, where the premise only narrows the set of input sequences.
struct Scenario {
  std::vector<Restriction> premise;
  /// The conclusion's conjuncts, as a property's.
  std::vector<Obligation> convex;
  std::vector<Obligation> choices;
  /// From this time on, whatever the inputs may do later they may do within one `cycle`, as far as
  /// the conclusion looks; `forever` if no such time is known.
  Index steady = 0;
  /// The common period of its holds.
  Index cycle = 1;
  /// The `->` in the source.
  grammar::Span span;

  /// The last time that the premise names; what has no end counts by its start.
  [[nodiscard]] Index premise_horizon() const;
};

/// A named formula over the signals. It knows no model.
struct Property {
  std::string name;
  /// Its name, and its formula, in the source.
  grammar::Span span;
  grammar::Span definition;
  /// Children before parents; the last is the whole formula.
  std::vector<Node> nodes;
  /// The formula is the conjunction of these comparisons, at times from 0 on ...
  std::vector<Obligation> convex;
  /// ... of these nodes, each an any, eventually, until or release ...
  std::vector<Obligation> choices;
  /// ... and of these.
  std::vector<Scenario> scenarios;
  /// The latest time that the formula names; an always with no end counts by its start.
  Index horizon = 0;
  /// The most samples by which any part of it looks back.
  Index behind = 0;
  /// The samples that inputs may need to go anywhere that a premise with no end allows.
  Index transit = 0;
  /// An always with no end that is no premise, if there is one; otherwise empty.
  grammar::Span endless;
  Clock clock;

  /// The responses that satisfy it are a convex set, and each has a margin.
  [[nodiscard]] bool is_convex() const;
  /// It is convex with no premise and no `final`, so `convex` and the impulse response say all.
  [[nodiscard]] bool is_plain() const {
    return choices.empty() && scenarios.empty() && !reads_final();
  }
  [[nodiscard]] bool reads_final() const;
  /// Its scenarios, after one with no premise for its other conjuncts, if it has any.
  [[nodiscard]] std::vector<Scenario> parts() const;
  [[nodiscard]] bool is_endless() const { return endless.end > endless.begin; }
};

/// Whether a property compares this output's swing.
[[nodiscard]] bool depends_on_response(const Property& property, Index output);

}  // namespace ltlpc::compiler
