#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "logic/circuit.hpp"

namespace ltlpc::compiler::logic {

/// Finds sets of leaves that make a circuit true, one at a time, and never one that holds a
/// forbidden set. It learns a clause from each dead end, so a choice that played no part in one is
/// not tried again. It knows no arithmetic. All its state is flat, so that a copy is cheap.
class Branches {
 public:
  enum class Result { found, found_part, none, out_of_work };

  /// The circuit must outlive this.
  explicit Branches(const Circuit& circuit);

  /// These leaves are never true together. While choices stand, they must all be true under them.
  void forbid(std::span<const Gate> leaves);
  /// `weaker` is true whenever `stronger` is.
  void imply(Gate stronger, Gate weaker);

  /// Takes back every choice.
  void restart() { backtrack(0); }

  /// Nothing is left to find.
  [[nodiscard]] bool exhausted() const { return exhausted_; }
  /// What follows from the choices that stand.
  [[nodiscard]] bool is_forced(Gate gate) const { return values_[gate] > 0; }
  [[nodiscard]] bool is_ruled_out(Gate gate) const { return values_[gate] < 0; }

  /// Puts a set in `leaves`. At each or it prefers the input with the highest score.
  Result choose(const std::vector<double>& scores, std::uint64_t budget, std::vector<Gate>& leaves);

  /// Puts in `leaves` a part of a set: what the standing choices need. They stand until `forbid`
  /// takes them back. With `advance` it first makes one more, at an or whose score is negative; if
  /// there is none, it is `choose`.
  Result extend(const std::vector<double>& scores, bool advance, std::uint64_t budget,
                std::vector<Gate>& leaves);

  /// The work since the last call of this.
  std::uint64_t take_work();

 private:
  /// 2·gate says that the gate is true, and 2·gate + 1 that it is false.
  using Literal = std::int32_t;
  /// A place in `clauses_`, which holds there: the length, the next clause that watches the first
  /// literal, the next that watches the second, and the literals.
  using Clause = std::int32_t;
  static constexpr Clause no_clause = -1;
  static constexpr int header = 3;

  [[nodiscard]] int value(Literal literal) const {
    return literal % 2 == 0 ? values_[literal / 2] : -values_[literal / 2];
  }
  [[nodiscard]] std::span<Literal> literals(Clause clause) {
    return {&clauses_[clause + header], static_cast<std::size_t>(clauses_[clause])};
  }
  void add_draft();
  void add_conflict();
  Clause store_draft();
  void assign(Literal literal, Clause reason);
  Clause propagate();
  Clause visit_watchers(Literal falsified);
  void backtrack(std::size_t level);
  void learn(Clause conflict);
  bool settle();
  bool decide(Gate gate);
  [[nodiscard]] Gate best_input(Gate gate, const std::vector<double>& scores) const;
  bool descend(const std::vector<double>& scores, std::vector<Gate>& leaves,
               std::vector<Gate>* open);

  const Circuit* circuit_;
  std::vector<std::int32_t> clauses_;
  std::vector<Clause> watchers_;
  std::vector<std::int8_t> values_;
  std::vector<std::int32_t> levels_;
  std::vector<Clause> reasons_;
  std::vector<Literal> trail_;
  /// Where each decision is in the trail.
  std::vector<std::size_t> decisions_;
  std::size_t propagated_ = 0;
  bool exhausted_ = false;
  std::uint64_t work_ = 0;

  std::vector<Literal> draft_;
  std::vector<Gate> pending_;
  /// How much each gate has had to do with recent conflicts.
  std::vector<float> activity_;
  float bump_ = 1;
  /// A gate is marked when its entry equals `mark_`.
  std::vector<std::uint32_t> marks_;
  std::uint32_t mark_ = 0;
};

}  // namespace ltlpc::compiler::logic
