#include "logic/branches.hpp"

#include <algorithm>
#include <utility>

#include "ltlpc/solver/stop.hpp"

namespace ltlpc::compiler::logic {
namespace {

constexpr std::int32_t is_true(Gate gate) { return 2 * gate; }
constexpr std::int32_t is_false(Gate gate) { return 2 * gate + 1; }

/// The work of one step on a clause or gate, and of keeping a literal for good.
constexpr std::uint64_t step_cost = 14;
constexpr std::uint64_t storage_cost = 100;

}  // namespace

Branches::Branches(const Circuit& circuit)
    : circuit_(&circuit),
      watchers_(2 * circuit.kinds.size(), no_clause),
      values_(circuit.size(), 0),
      levels_(circuit.size(), 0),
      reasons_(circuit.size(), no_clause),
      activity_(circuit.size(), 0),
      marks_(circuit.size(), 0) {
  // With no negation in the circuit, it is enough that a true gate has the inputs it needs.
  for (Gate gate = circuit.leaf_count(); gate < circuit.size(); ++gate) {
    if (circuit.kinds[gate] == Circuit::Kind::all) {
      for (const Gate input : circuit.inputs(gate)) imply(gate, input);
      continue;
    }
    draft_ = {is_false(gate)};
    for (const Gate input : circuit.inputs(gate)) draft_.push_back(is_true(input));
    add_draft();
  }
  draft_ = {is_true(circuit.root)};
  add_draft();
}

void Branches::forbid(std::span<const Gate> leaves) {
  draft_.clear();
  for (const Gate leaf : leaves) draft_.push_back(is_false(leaf));
  decisions_.empty() ? add_draft() : add_conflict();
}

void Branches::imply(Gate stronger, Gate weaker) {
  draft_ = {is_false(stronger), is_true(weaker)};
  add_draft();
}

std::uint64_t Branches::take_work() { return std::exchange(work_, 0); }

/// Adds the draft as a clause while no choice is made, less what is already settled.
void Branches::add_draft() {
  work_ += draft_.size();
  if (exhausted_ || std::ranges::any_of(draft_, [&](Literal l) { return value(l) > 0; })) return;
  std::erase_if(draft_, [&](Literal literal) { return value(literal) < 0; });
  std::ranges::sort(draft_);
  draft_.erase(std::unique(draft_.begin(), draft_.end()), draft_.end());
  if (draft_.empty()) {
    exhausted_ = true;
  } else if (draft_.size() == 1) {
    assign(draft_.front(), no_clause);
    exhausted_ = propagate() != no_clause;
  } else {
    store_draft();
  }
}

/// Adds the draft, which the standing choices make false, and takes back as many as that needs.
void Branches::add_conflict() {
  const auto level = [&](Literal literal) { return levels_[literal / 2]; };
  std::erase_if(draft_, [&](Literal literal) { return level(literal) == 0; });
  std::ranges::sort(draft_, {},
                    [&](Literal literal) { return std::pair(-level(literal), literal); });
  draft_.erase(std::unique(draft_.begin(), draft_.end()), draft_.end());
  if (draft_.size() < 2) {
    backtrack(0);
    return add_draft();
  }
  backtrack(level(draft_.front()));
  learn(store_draft());
  settle();
}

Branches::Clause Branches::store_draft() {
  const auto clause = static_cast<Clause>(clauses_.size());
  clauses_.push_back(static_cast<std::int32_t>(draft_.size()));
  clauses_.push_back(std::exchange(watchers_[draft_[0]], clause));
  clauses_.push_back(std::exchange(watchers_[draft_[1]], clause));
  clauses_.append_range(draft_);
  return clause;
}

void Branches::assign(Literal literal, Clause reason) {
  values_[literal / 2] = literal % 2 == 0 ? 1 : -1;
  levels_[literal / 2] = static_cast<std::int32_t>(decisions_.size());
  reasons_[literal / 2] = reason;
  trail_.push_back(literal);
}

/// Draws the consequences of the trail. Returns a clause that has become false, if any.
Branches::Clause Branches::propagate() {
  while (propagated_ < trail_.size()) {
    const Clause conflict = visit_watchers(trail_[propagated_++] ^ 1);
    if (conflict != no_clause) return conflict;
  }
  return no_clause;
}

/// Each clause watches two literals, and needs a look only when one of them becomes false.
Branches::Clause Branches::visit_watchers(Literal falsified) {
  for (Clause* link = &watchers_[falsified]; *link != no_clause;) {
    const Clause clause = *link;
    const std::span<Literal> members = literals(clause);
    const int side = members[0] == falsified ? 0 : 1;
    const Literal other = members[1 - side];
    Clause& next = clauses_[clause + 1 + side];
    work_ += step_cost;
    if (value(other) <= 0) {
      const auto spare = std::find_if(members.begin() + 2, members.end(),
                                      [&](Literal literal) { return value(literal) >= 0; });
      work_ += 2 * (spare - members.begin());
      if (spare != members.end()) {
        std::swap(members[side], *spare);
        *link = next;
        next = std::exchange(watchers_[members[side]], clause);
        continue;
      }
      if (value(other) < 0) return clause;
      assign(other, clause);
    }
    link = &next;
  }
  return no_clause;
}

void Branches::backtrack(std::size_t level) {
  if (level >= decisions_.size()) return;
  for (; trail_.size() > decisions_[level]; trail_.pop_back()) values_[trail_.back() / 2] = 0;
  decisions_.resize(level);
  propagated_ = trail_.size();
}

/// Resolves a conflict back to its first unique implication point, and asserts the opposite.
void Branches::learn(Clause conflict) {
  ++mark_;
  draft_.assign(1, 0);
  int open = 0;
  std::size_t place = trail_.size();
  do {
    for (const Literal literal : literals(conflict)) {
      const Gate gate = literal / 2;
      work_ += step_cost;
      if (levels_[gate] == 0 || std::exchange(marks_[gate], mark_) == mark_) continue;
      activity_[gate] += bump_;
      if (levels_[gate] == std::ssize(decisions_)) {
        ++open;
      } else {
        draft_.push_back(literal);
      }
    }
    while (marks_[trail_[--place] / 2] != mark_) {
    }
    conflict = reasons_[trail_[place] / 2];
  } while (--open > 0);
  draft_[0] = trail_[place] ^ 1;
  work_ += storage_cost * draft_.size();
  bump_ *= 1.05F;
  if (bump_ > 1e20F) {
    for (float& activity : activity_) activity /= bump_;
    bump_ = 1;
  }
  if (draft_.size() == 1) {
    backtrack(0);
    return assign(draft_[0], no_clause);
  }
  const auto level = [&](Literal literal) { return levels_[literal / 2]; };
  std::swap(draft_[1], *std::ranges::max_element(draft_.begin() + 1, draft_.end(), {}, level));
  backtrack(level(draft_[1]));
  assign(draft_[0], store_draft());
}

/// Propagates until nothing conflicts. False if a choice had to be taken back.
bool Branches::settle() {
  bool smooth = true;
  for (Clause conflict = propagate(); conflict != no_clause; conflict = propagate()) {
    smooth = false;
    exhausted_ = decisions_.empty();
    if (exhausted_) break;
    learn(conflict);
  }
  return smooth;
}

/// Makes a gate true by choice. False if that, or an earlier choice, had to be taken back.
bool Branches::decide(Gate gate) {
  decisions_.push_back(trail_.size());
  assign(is_true(gate), no_clause);
  return settle();
}

Gate Branches::best_input(Gate gate, const std::vector<double>& scores) const {
  return *std::ranges::max_element(circuit_->inputs(gate), {}, [&](Gate input) {
    return std::pair(values_[input], scores[input]);
  });
}

/// Walks down from the root. An or with no true input yet is put in `open`, or else chosen for.
bool Branches::descend(const std::vector<double>& scores, std::vector<Gate>& leaves,
                       std::vector<Gate>* open) {
  ++mark_;
  leaves.clear();
  pending_.assign(1, circuit_->root);
  while (!pending_.empty()) {
    const Gate gate = pending_.back();
    pending_.pop_back();
    if (std::exchange(marks_[gate], mark_) == mark_) continue;
    const std::span<const Gate> inputs = circuit_->inputs(gate);
    work_ += step_cost + 2 * inputs.size();
    if (circuit_->kinds[gate] == Circuit::Kind::leaf) {
      leaves.push_back(gate);
    } else if (circuit_->kinds[gate] == Circuit::Kind::all) {
      pending_.append_range(inputs);
    } else if (const Gate best = best_input(gate, scores); values_[best] == 0 && open != nullptr) {
      open->push_back(gate);
    } else {
      pending_.push_back(best);
      if (values_[best] == 0 && !decide(best)) return false;
    }
  }
  return true;
}

Branches::Result Branches::choose(const std::vector<double>& scores, std::uint64_t budget,
                                  std::vector<Gate>& leaves) {
  bool found = false;
  while (!found && !exhausted_ && work_ < budget) {
    solver::stop_loop_if_asked();
    found = descend(scores, leaves, nullptr);
  }
  backtrack(0);
  if (exhausted_) return Result::none;
  return found ? Result::found : Result::out_of_work;
}

Branches::Result Branches::extend(const std::vector<double>& scores, bool advance,
                                  std::uint64_t budget, std::vector<Gate>& leaves) {
  if (exhausted_) return Result::none;
  if (work_ >= budget) return Result::out_of_work;
  std::vector<Gate> open;
  descend(scores, leaves, &open);
  if (!advance) return Result::found_part;
  std::erase_if(open, [&](Gate gate) { return scores[best_input(gate, scores)] >= 0; });
  if (open.empty()) return choose(scores, budget, leaves);
  const Gate urgent = std::ranges::max(open, {}, [&](Gate gate) {
    float activity = 0;
    for (const Gate input : circuit_->inputs(gate)) activity = std::max(activity, activity_[input]);
    return std::pair(activity, gate);
  });
  decide(best_input(urgent, scores));
  return extend(scores, false, budget, leaves);
}

}  // namespace ltlpc::compiler::logic
