#pragma once

#include <vector>

#include "evaluator.hpp"
#include "ltlpc/compiler/loop.hpp"

namespace ltlpc::compiler {

/// Reads the statements that put a plant in a loop, and sorts the signals into the plant's own and
/// those that properties speak of.
class Wiring {
 public:
  /// All must outlive it.
  Wiring(Specification& spec, Scope& scope, Evaluator& evaluate)
      : spec_(spec), scope_(scope), evaluate_(evaluate) {}

  /// An input, a setpoint or a disturbance.
  void add_signal(const grammar::Statement& statement);
  /// `value` is the one that it is set to.
  void add_tunable(const grammar::Statement& statement, std::optional<Form> value);

  /// Once the plant is declared: the signals that properties speak of. They are the specification's
  /// own unless it has a loop. Throws Evaluator::NoPeriod.
  [[nodiscard]] Specification& connect();
  /// Last of all, gives the specification its loop, if it has one.
  void finish(const grammar::Source& source, const FormulaPool& pool) &&;

 private:
  [[nodiscard]] bool is_rewired() const {
    return loop_.is_closed() || loop_.entries.size() > spec_.inputs.size();
  }
  void place(const grammar::Statement& disturbance, Loop::Entry& entry) const;

  Specification& spec_;
  Scope& scope_;
  Evaluator& evaluate_;
  Loop loop_;
  /// One for each free signal.
  std::vector<const grammar::Statement*> statements_;
  std::vector<const grammar::Statement*> controllers_;
};

}  // namespace ltlpc::compiler
