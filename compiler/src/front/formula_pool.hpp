#pragma once

#include <vector>

#include "form.hpp"
#include "reporter.hpp"

namespace ltlpc::compiler {

/// A formula and its negation, both as nodes of a pool, so that `not` is a swap.
struct Formula {
  std::size_t yes = 0;
  std::size_t no = 0;
  bool temporal = false;
  /// For a named formula, the unit of its times, if they are durations.
  const grammar::TimeUnit* unit = nullptr;

  [[nodiscard]] Formula operator!() const { return {no, yes, temporal}; }
};

/// Every formula of a specification. A name stands for its nodes and never copies them.
class FormulaPool {
 public:
  /// A comparison's limit leaves out its `input_rests`, which are on the left side.
  struct Entry {
    Node node;
    std::vector<Term> input_rests;
  };

  explicit FormulaPool(Reporter& reporter) : reporter_(reporter) {}

  [[nodiscard]] Formula truth(bool value, grammar::Span span);
  /// form ≤ 0, or form < 0, with its absolute values expanded.
  [[nodiscard]] Formula negative(Form form, bool strict, grammar::Span span);
  /// Any kind but a comparison.
  [[nodiscard]] Formula join(Node::Kind kind, const std::vector<Formula>& parts, grammar::Span span,
                             Interval window = {}, Index period = 0);
  /// Next is its own dual.
  [[nodiscard]] Formula next(Formula body, Index steps, grammar::Span span);
  [[nodiscard]] Formula implication(Formula premise, Formula conclusion, grammar::Span span);

  /// The entries that a formula reaches, renumbered: children first, and the formula last.
  [[nodiscard]] std::vector<Entry> extract(Formula formula, grammar::Span span) const;

 private:
  std::size_t add(Entry entry);

  Reporter& reporter_;
  std::vector<Entry> entries_;
};

}  // namespace ltlpc::compiler
