#include "logic/search.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <tuple>
#include <utility>

#include "logic/exact.hpp"
#include "ltlpc/solver/stop.hpp"

namespace ltlpc::compiler::logic {
namespace {

/// Trying a cached item is 100 to 1,000 times cheaper than the linear program that it may save.
constexpr std::size_t most_examples = 256;
constexpr std::size_t most_certificates = 64;
/// The most numbers in each of the caches.
constexpr std::size_t cache_entries = 500'000;

/// Below so many leaves, moving a certificate where it is needed is quicker than spreading it.
constexpr Gate many_leaves = 400;

template <class Item>
void push_front(std::vector<Item>& cache, Item item, std::size_t most, Index item_size) {
  const std::size_t room = std::clamp<std::size_t>(cache_entries / (item_size + 1), 1, most);
  if (cache.size() >= room) cache.resize(room - 1);
  cache.insert(cache.begin(), std::move(item));
}

/// Moves the first item that passes a test to the front.
template <class Item, class Test>
bool promote(std::vector<Item>& cache, const Test& test) {
  const auto item = std::ranges::find_if(cache, test);
  if (item == cache.end()) return false;
  std::rotate(cache.begin(), item, item + 1);
  return true;
}

}  // namespace

Search::Search(std::shared_ptr<const Problem> problem, int patience)
    : problem_(std::move(problem)),
      patience_(patience),
      arithmetic_(*problem_),
      common_(problem_->branches),
      branches_(common_),
      chosen_(problem_->circuit.leaf_count(), false) {
  budget_ = std::numeric_limits<std::uint64_t>::max();
  prune(true, common_);
  common_.take_work();
  arithmetic_.take_work();
}

std::uint64_t Search::work_left() {
  work_ += arithmetic_.take_work() + branches_.take_work();
  solver::stop_loop_if_asked();
  return budget_ - std::min(budget_, work_);
}

/// Rules out each leaf that no point of the box meets, which is a support function's job.
void Search::prune(bool of_inputs, Branches& branches) {
  for (Gate leaf = 0; leaf < problem_->circuit.leaf_count() && !branches.exhausted(); ++leaf) {
    const Threshold& threshold = problem_->thresholds[leaf];
    if (threshold.of_inputs != of_inputs || threshold.is_bound()) continue;
    if (branches.is_ruled_out(leaf)) continue;
    if (work_left() == 0) return;
    if (arithmetic_.refutes(std::array{Weight{leaf, 1}}, problem_->box)) {
      branches.forbid(std::array{leaf});
    }
  }
}

void Search::replay_proof() {
  disproved_.assign(proof_.size(), false);
  for (std::size_t i = 0; i < proof_.size() && !branches_.exhausted() && work_left() > 0; ++i) {
    const Lemma& lemma = proof_[i];
    if (std::ranges::any_of(lemma.core, [&](Gate leaf) { return branches_.is_ruled_out(leaf); })) {
      continue;
    }
    if (!lemma.bounds.empty()) {
      box_ = problem_->box_of(lemma.bounds);
      work_ += problem_->unknowns();
    }
    disproved_[i] =
        !arithmetic_.refutes(lemma.weights, lemma.bounds.empty() ? problem_->box : box_);
    if (disproved_[i]) continue;
    branches_.forbid(lemma.core);
    spread(lemma);
  }
}

bool Search::recall_example() {
  return promote(examples_, [&](const KeptExample& kept) {
    return std::ranges::all_of(
        kept.on_outputs, [&](Gate leaf) { return arithmetic_.meets(leaf, kept.example.point); });
  });
}

void Search::keep_example(const Vector& point) {
  push_front(examples_, {{point, leaves_}, on_outputs_}, most_examples,
             point.size() + std::ssize(leaves_));
}

/// Scores each gate by how nearly a point makes it true.
void Search::steer_by(Vector point) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const Circuit& circuit = problem_->circuit;
  guide_ = std::move(point);
  scores_.resize(circuit.size());
  for (Gate leaf = 0; leaf < circuit.leaf_count(); ++leaf) {
    if (branches_.is_forced(leaf) || branches_.is_ruled_out(leaf)) {
      scores_[leaf] = branches_.is_forced(leaf) ? infinity : -infinity;
    } else {
      scores_[leaf] = arithmetic_.slack(leaf, guide_) / arithmetic_.scale(leaf);
    }
  }
  circuit.evaluate(scores_);
  work_ += 2 * (circuit.wires.size() + circuit.kinds.size());
}

bool Search::meets_all(const Vector& point, bool outputs_only) {
  const auto meets = [&](Gate leaf) { return arithmetic_.meets(leaf, point); };
  return std::ranges::all_of(on_outputs_, meets) &&
         (outputs_only || std::ranges::all_of(leaves_, meets));
}

/// Drops each leaf that a lemma can do without, the earliest first, since a plant forgets.
void Search::shorten(Lemma& lemma) {
  const auto time = [&](Gate leaf) { return std::pair(problem_->circuit.leaves[leaf].time, leaf); };
  std::vector<Gate> candidates = lemma.bounds;
  for (const Weight& weight : lemma.weights) {
    if (!problem_->branches.is_forced(weight.leaf)) candidates.push_back(weight.leaf);
  }
  std::ranges::sort(candidates, {}, time);
  Lemma trial;
  for (const Gate leaf : candidates) {
    if (work_left() == 0) return;
    trial = lemma;
    std::erase(trial.bounds, leaf);
    std::erase_if(trial.weights, [&](const Weight& weight) { return weight.leaf == leaf; });
    work_ += 100 + problem_->unknowns() + 4 * candidates.size();
    if (arithmetic_.refutes(trial.weights, problem_->box_of(trial.bounds))) std::swap(lemma, trial);
  }
}

/// From rest, inputs can be put off. So leaves that no admissible input meets are not met at any
/// earlier time either, and one proof at the latest time stands for all. True if that ruled out
/// more.
bool Search::spread(const Lemma& lemma) {
  const Problem& problem = *problem_;
  const Circuit& circuit = problem.circuit;
  if (circuit.leaf_count() < many_leaves || problem.layout.states > 0 || problem.has_holds() ||
      lemma.core.empty())
    return false;
  const auto moved = [&](Gate leaf, Index shift) {
    return circuit.conditions[circuit.leaves[leaf].condition].leaves.at(circuit.leaves[leaf].time +
                                                                        shift);
  };
  std::vector<Gate> leaves = lemma.bounds;
  for (const Weight& weight : lemma.weights) leaves.push_back(weight.leaf);
  const auto refutes = [&](Index shift) {
    Box box = problem.ranges();
    std::vector<Weight> weights = lemma.weights;
    for (const Gate leaf : lemma.bounds) box.narrow(problem.thresholds[moved(leaf, shift)]);
    for (Weight& weight : weights) weight.leaf = moved(weight.leaf, shift);
    work_ += 4 * problem.unknowns();
    return arithmetic_.refutes(weights, box);
  };
  Index latest = forever;
  for (const Gate leaf : leaves) {
    const auto& [condition, time] = circuit.leaves[leaf];
    latest = std::min(latest, std::ranges::lower_bound(circuit.conditions[condition].leaves.times(),
                                                       time, {}, &Interval::last)
                                      ->last -
                                  time);
  }
  if (!refutes(latest) && (std::exchange(latest, 0) == 0 || !refutes(0))) return false;

  branches_.restart();
  std::vector<Gate> core;
  // Before t = 0 a leaf that rest meets is true.
  const auto take = [&](Gate leaf, Index shift) {
    const Gate other = moved(leaf, shift);
    if (other != no_gate && !problem.branches.is_forced(other)) core.push_back(other);
    return other != no_gate ||
           (circuit.leaves[leaf].time + shift < 0 && arithmetic_.meets_at_rest(leaf));
  };
  Index shift = latest;
  for (std::size_t literals = 0; literals < cache_entries && !branches_.exhausted(); --shift) {
    core.clear();
    if (!std::ranges::all_of(leaves, [&](Gate leaf) { return take(leaf, shift); })) break;
    branches_.forbid(core);
    literals += core.size() + 1;
    work_ += 8 * leaves.size();
  }
  return shift < latest - 1;
}

/// Prefers the latest times and the earliest in turn: a proof for either end tends to spread to
/// all.
void Search::lean() {
  const Circuit& circuit = problem_->circuit;
  for (Gate leaf = 0; leaf < circuit.leaf_count(); ++leaf) {
    const auto time =
        static_cast<double>(circuit.leaves[leaf].time - (leaning_ > 0 ? circuit.horizon : 0));
    if (std::isfinite(scores_[leaf])) scores_[leaf] = leaning_ * time - 1;
  }
  leaning_ = -leaning_;
  circuit.evaluate(scores_);
  work_ += 2 * (circuit.wires.size() + circuit.kinds.size());
}

/// If these weights refute the leaves at hand, learns a lemma from them.
bool Search::try_certificate(std::span<const Weight> weights) {
  if (weights.empty() || !arithmetic_.refutes(weights, box_)) return false;
  Lemma lemma{{weights.begin(), weights.end()}};
  for (const Gate leaf : bounds_) {
    if (arithmetic_.leaned_on(problem_->thresholds[leaf])) lemma.bounds.push_back(leaf);
  }
  if (is_hard()) shorten(lemma);
  lemma.core = lemma.bounds;
  for (const Weight& weight : lemma.weights) {
    if (!problem_->branches.is_forced(weight.leaf)) lemma.core.push_back(weight.leaf);
  }
  branches_.forbid(lemma.core);
  has_spread_ = spread(lemma);
  if (lemma.core.size() > 1) ++setbacks_;
  work_ += 200 + 100 * lemma.core.size();
  if (new_lemmas_.size() * (weights.size() + 8) < cache_entries)
    new_lemmas_.push_back(std::move(lemma));
  return true;
}

/// Tries a certificate at the times of the leaves at hand: the plant does not change with time, so
/// what refutes a violation now is likely to refute the same one a sample earlier or later. Its
/// first weight is its latest on an output.
bool Search::move_certificate(const std::vector<Weight>& certificate) {
  const Circuit& circuit = problem_->circuit;
  const Circuit::Leaf& anchor = circuit.leaves[certificate.front().leaf];
  Index latest = -1;
  for (const Gate leaf : on_outputs_) {
    if (circuit.leaves[leaf].condition == anchor.condition) {
      latest = std::max(latest, circuit.leaves[leaf].time);
    }
  }
  work_ += 10 + 2 * on_outputs_.size();
  if (latest < 0) return false;
  const Index shift = chosen_[certificate.front().leaf] ? 0 : latest - anchor.time;
  moved_.clear();
  for (const auto& [leaf, weight] : certificate) {
    const auto& [condition, time] = circuit.leaves[leaf];
    const Gate moved = shift == 0 ? leaf : circuit.conditions[condition].leaves.at(time + shift);
    work_ += 8;
    if (moved != no_gate && chosen_[moved]) {
      moved_.push_back({moved, weight});
    } else if (!problem_->thresholds[leaf].of_inputs) {
      return false;
    }
  }
  return try_certificate(moved_);
}

bool Search::recall_certificate() {
  if (!bounds_.empty()) {
    for (const Gate leaf : on_outputs_) {
      if (try_certificate(std::array{Weight{leaf, 1}})) return true;
    }
  }
  for (const Gate leaf : leaves_) chosen_[leaf] = true;
  const bool refuted = promote(
      certificates_, [&](const std::vector<Weight>& weights) { return move_certificate(weights); });
  for (const Gate leaf : leaves_) chosen_[leaf] = false;
  return refuted;
}

Search::Step Search::examine(const Vector& response) {
  bounds_.clear();
  on_outputs_.clear();
  for (const Gate leaf : leaves_) {
    const Threshold& threshold = problem_->thresholds[leaf];
    if (threshold.is_bound() && !problem_->branches.is_forced(leaf)) bounds_.push_back(leaf);
    if (!threshold.of_inputs) on_outputs_.push_back(leaf);
  }
  // A point is likeliest to miss a leaf that was chosen.
  std::ranges::stable_partition(on_outputs_,
                                [&](Gate leaf) { return !problem_->branches.is_forced(leaf); });
  box_ = problem_->box_of(bounds_);
  work_ += 100 + 4 * leaves_.size() + problem_->unknowns();
  if (meets_all(guide_, false)) {
    met_ = guide_;
    return Step::met;
  }
  if (recall_certificate()) return Step::refuted;

  Guess guess = arithmetic_.guess(leaves_, box_, work_left());
  if (guess.point.size() == 0) return examine_exactly(response, leaves_);
  if (meets_all(guess.point, false)) {
    met_ = std::move(guess.point);
    return Step::met;
  }
  if (!try_certificate(guess.certificate)) {
    // At a tie the certificate is usually right but for rounding, and its few leaves are cheap.
    std::vector<Gate> suspects = bounds_;
    for (const Weight& weight : guess.certificate) suspects.push_back(weight.leaf);
    const bool fewer = !guess.certificate.empty() && suspects.size() < leaves_.size();
    if (fewer && examine_exactly(response, suspects) == Step::refuted) return Step::refuted;
    return examine_exactly(response, leaves_);
  }
  std::ranges::sort(guess.certificate, {}, [&](const Weight& weight) {
    return std::tuple(problem_->thresholds[weight.leaf].of_inputs,
                      -problem_->circuit.leaves[weight.leaf].time, weight.leaf);
  });
  const Index size = std::ssize(guess.certificate);
  push_front(certificates_, std::move(guess.certificate), most_certificates, size);
  if (!branches_.exhausted()) has_spread_ ? lean() : steer_by(std::move(guess.point));
  return Step::refuted;
}

Search::Step Search::examine_exactly(const Vector& response, std::span<const Gate> leaves) {
  using enum ExactAnswer::Kind;
  if (work_left() == 0) return Step::stuck;
  const ExactAnswer answer = solve_exactly(*problem_, response, leaves, work_left());
  work_ += answer.work;
  if (answer.kind == feasible ||
      (answer.kind == nearly_feasible && meets_all(answer.point, true))) {
    met_ = answer.point;
    return Step::met;
  }
  if (answer.kind != infeasible && answer.kind != contradictory) return Step::stuck;
  branches_.forbid(answer.core);
  ++setbacks_;
  if (answer.kind == contradictory) {
    common_.forbid(answer.core);
    work_ += common_.take_work();
  }
  return Step::refuted;
}

Branches::Result Search::propose(Step last) {
  constexpr std::uint64_t turn = 50'000'000;
  const std::uint64_t budget = work_left();
  if (!is_hard()) hard_from_ = work_;
  if (is_hard() && (work_ - hard_from_) / turn % 2 == 0) {
    return branches_.extend(scores_, last == Step::met, budget, leaves_);
  }
  return branches_.choose(scores_, budget, leaves_);
}

Search::Outcome Search::explore(const Vector& response) {
  Vector start = problem_->box.centre();
  const Index states = problem_->layout.states;
  if (states > 0) start.tail(states) = problem_->spec.initial_set.farthest(Vector::Zero(states));
  steer_by(examples_.empty() ? start : example().point);
  // A set that cannot be settled is put aside, since another may still give a counterexample.
  bool put_aside = false;
  setbacks_ = 0;
  hard_from_ = work_;
  Step step = Step::refuted;
  while (true) {
    const Branches::Result result = propose(step);
    if (result == Branches::Result::none) return put_aside ? Outcome::too_fine : Outcome::none;
    if (result == Branches::Result::out_of_work) return Outcome::out_of_work;
    step = examine(response);
    if (step == Step::met && result == Branches::Result::found) {
      keep_example(met_);
      return Outcome::found;
    }
    if (step == Step::met) steer_by(met_);
    if (step != Step::stuck) continue;
    if (work_left() == 0) return Outcome::out_of_work;
    put_aside = true;
    branches_.forbid(leaves_);
  }
}

Search::Outcome Search::run(const Vector& response, std::uint64_t budget) {
  budget_ = budget;
  work_ = 200 + 4 * problem_->circuit.kinds.size();
  if (common_.exhausted()) return Outcome::none;
  arithmetic_.load(response);
  Outcome outcome = Outcome::found;
  if (!recall_example()) {
    branches_ = common_;
    new_lemmas_.clear();
    prune(false, branches_);
    replay_proof();
    outcome = branches_.exhausted() ? Outcome::none : explore(response);
  }
  if (outcome == Outcome::none) {
    std::size_t entries = 0;
    for (std::size_t i = 0; i < proof_.size(); ++i) {
      entries += proof_[i].weights.size() + proof_[i].core.size();
      if (!disproved_[i] && entries < cache_entries) new_lemmas_.push_back(std::move(proof_[i]));
    }
    proof_.swap(new_lemmas_);
  }
  static_cast<void>(work_left());
  return outcome;
}

}  // namespace ltlpc::compiler::logic
