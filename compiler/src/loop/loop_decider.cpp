#include "ltlpc/compiler/loop_decider.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "loop/loop_part.hpp"
#include "loop/replay.hpp"
#include "ltlpc/compiler/decider.hpp"
#include "ltlpc/compiler/lowering.hpp"
#include "ltlpc/compiler/margins.hpp"

namespace ltlpc::compiler {
namespace {

/// A signal that only its limits bear on may be this much farther from having settled.
constexpr double unread_tolerance = 100;
/// A plant with no controller that does not settle is followed this far, to see whether it fails.
constexpr Index followed_unsettled = 1 << 12;
/// So many samples mostly show that a limit can be reached, and what a replay comes to.
constexpr Index brief_rows = 1 << 9;

bool breaks(const Comparison& comparison, double slack) {
  return comparison.strict ? slack <= 0 : slack < 0;
}

/// The noise enters the linear loop as the free response of one more state, which starts at 1.
Specification with_noise_state(Specification seen) {
  seen.initial_set.factors.push_back({{seen.initial_set.dimension()}, Rows::Ones(1, 1)});
  return seen;
}

/// One sequence for so many rows, and then the end of another.
Rows followed_by(const Rows& first, Index rows, const Rows& second) {
  Rows both = first.bottomRows(1).replicate(std::max(rows, first.rows()) + 1, 1);
  both.topRows(first.rows()) = first;
  both.bottomRows(1) = second.bottomRows(1);
  return both;
}

const char* explanation_of(LoopCase basis) {
  switch (basis) {
    case LoopCase::linear:
      break;
    case LoopCase::simulated:
      return "A controlled input reaches its limit, so the loop was simulated with its limits.";
    case LoopCase::cut:
      return "Undecided, because the loop had not settled when the work ran out. Give the `G` "
             "bounds, such as G[0,1000].";
    case LoopCase::open:
      return "Undecided, because a controlled input can reach its limit, where the loop is not "
             "linear, and no signal that was tried breaks the formula. Narrow the free signals "
             "until the limit is out of reach, or fix them all in the premise, as in `G r == 25`.";
    case LoopCase::replayed:
      return "A controlled input can reach its limit, so that signal was replayed with the limits.";
    case LoopCase::pinned:
      return "The loop cannot settle with each controlled input inside its range.";
    case LoopCase::unstable:
      return "The loop is unstable, so it meets no property.";
  }
  return nullptr;
}

}  // namespace

class LoopDecider::State {
 public:
  State(const Specification& spec, const Property& property, const Effort& effort)
      : spec_(spec),
        property_(property),
        noisy_(spec.loop->measured_in(property) != nullptr),
        seen_(noisy_ ? with_noise_state(spec.seen()) : spec.seen()),
        budget_(effort.budget),
        until_{.most = property.is_endless() ? std::max(effort.longest, 2 * property.horizon)
                                             : property.horizon + 1,
               .exactly = property.horizon + property.horizon / 4,
               .tolerances =
                   Vector::Constant(spec.loop->signals, unread_tolerance * effort.tolerance)},
        moves_(Vector::Zero(std::ssize(seen_.inputs))) {
    for (const Node& node : property.nodes) {
      for (const Term& term : node.comparison.terms) {
        if (term.kind == Term::Kind::swing)
          until_.tolerances[term.signal % spec.loop->signals] = effort.tolerance;
      }
    }
    std::vector<Scenario> parts = property.parts();
    if (parts.empty()) parts.emplace_back();
    for (Scenario& scenario : parts) {
      const LoopPart& part = parts_.emplace_back(spec, property, std::move(scenario));
      for (const Obligation& conjunct : part.scenario.convex) nodes.push_back(conjunct.node);
      moves_ =
          moves_.cwiseMax(part.highest.cwiseMax(-part.lowest).colwise().maxCoeff().transpose());
    }
    std::ranges::sort(nodes);
    nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
  }

  /// With a decision, it also leaves a witness and notes there.
  LoopOutcome decide(const ClosedLoop& loop, const Rows& noise, Decision* decision) {
    const Vector unbounded = Vector::Constant(std::ssize(nodes), HUGE_VAL);
    loop_ = &loop;
    noise_ = &noise;
    decision_ = decision;
    witness_slack_ = HUGE_VAL;
    linear_.reset();
    outcome_ = {
        .low = unbounded, .high = unbounded, .lowest = spec_.rest(), .highest = spec_.rest()};
    const bool closed = spec_.loop->is_closed();
    if (!loop.stability().stable && (closed || property_.reads_final())) {
      fail(LoopCase::unstable);
    } else if (const double overrun = loop.overrun(Vector::Zero(moves_.size())); overrun > 0) {
      outcome_.overrun = overrun;
      fail(LoopCase::pinned);
    } else {
      for (std::size_t p = 0; p < parts_.size(); ++p) parts_[p].is_fixed ? simulate(p) : bound(p);
      if (decision != nullptr && !property_.is_convex()) note_premises();
    }
    return std::move(outcome_);
  }

  Decision explain(const ClosedLoop& loop, const Rows& noise) {
    Decision decision;
    const LoopOutcome outcome = decide(loop, noise, &decision);
    decision.verdict = outcome.verdict;
    if (property_.is_convex() && !nodes.empty() && std::isfinite(outcome.low.minCoeff()))
      decision.margin = outcome.low.minCoeff();
    if (outcome.verdict != Verdict::violated && !decision.margin) decision.witness.reset();
    if (outcome.verdict != Verdict::undecided) {
      decision.reason.reset();
    } else if (!decision.reason) {
      decision.reason = outcome.basis == LoopCase::open ? Obstacle::saturation : Obstacle::budget;
    }
    const bool belongs = outcome.verdict == Verdict::undecided ||
                         (outcome.basis != LoopCase::open && outcome.basis != LoopCase::cut);
    if (const char* note = explanation_of(outcome.basis); note != nullptr && belongs)
      decision.notes.emplace_back(note);
    return decision;
  }

  std::vector<std::size_t> nodes;

 private:
  /// The linear loop's response, and the swing of each of its signals.
  struct Linear {
    ResponseLayout layout;
    Vector response;
    Vector sizes;
    bool is_complete = true;
    /// The most rows that were allowed.
    Index most = 0;
  };
  /// What one part needs for responses of one length.
  struct Tools {
    Margins convex;
    Margins guard;
    std::optional<Decider> choices;
  };

  void conclude(Verdict verdict, LoopCase basis) {
    if (outcome_.verdict != Verdict::violated && verdict != Verdict::holds)
      outcome_.verdict = verdict;
    outcome_.basis = std::max(outcome_.basis, basis);
  }

  void fail(LoopCase basis) {
    conclude(Verdict::violated, basis);
    outcome_.low.fill(-HUGE_VAL);
    outcome_.high.fill(-HUGE_VAL);
    if (witness_slack_ >= 0 && wants_witness(-HUGE_VAL)) decision_->witness.reset();
  }

  void note_slack(std::size_t node, double slack, bool is_exact) {
    const Index place = std::ranges::lower_bound(nodes, node) - nodes.begin();
    outcome_.low[place] = is_exact ? std::min(outcome_.low[place], slack) : -HUGE_VAL;
    outcome_.high[place] = std::min(outcome_.high[place], slack);
  }

  /// Whether a witness with this slack is wanted, being the worst so far.
  bool wants_witness(double slack) {
    if (decision_ == nullptr || slack >= witness_slack_) return false;
    witness_slack_ = slack;
    return true;
  }

  /// Given the least and the greatest value of each controlled input.
  void note_reach(const LoopPart& part, const Vector& least, const Vector& most) {
    Vector lowest = spec_.rest();
    Vector highest = lowest;
    for (Index k = 0; k < least.size(); ++k) {
      const Index i = spec_.loop->controlled[k];
      const Input& input = spec_.inputs[i];
      const double past = std::max(input.lower - least[k], most[k] - input.upper);
      outcome_.overrun = std::max(outcome_.overrun, past / (input.upper - input.lower));
      lowest[i] = std::max(least[k], input.lower);
      highest[i] = std::min(most[k], input.upper);
    }
    for (Index f = 0; f < moves_.size(); ++f) {
      const auto [kind, input] = spec_.loop->entries[f];
      if (kind != Loop::Entry::Kind::input && kind != Loop::Entry::Kind::at_input) continue;
      lowest[input] += std::min(part.lowest.col(f).minCoeff(), 0.0);
      highest[input] += std::max(part.highest.col(f).maxCoeff(), 0.0);
    }
    const bool first = &part == parts_.data();
    outcome_.lowest = first ? lowest : outcome_.lowest.cwiseMin(lowest);
    outcome_.highest = first ? highest : outcome_.highest.cwiseMax(highest);
  }

  [[nodiscard]] Index longest() const {
    if (loop_->stability().stable || !property_.is_endless()) return until_.most;
    return std::max(followed_unsettled, 2 * property_.horizon);
  }

  /// The rows that are tried first, after so many. An answer that is explained takes all.
  [[nodiscard]] Index briefly(Index after = 0) const {
    if (decision_ != nullptr || !property_.is_endless()) return longest();
    return std::min(longest(), after + std::max(brief_rows, 2 * property_.horizon));
  }

  [[nodiscard]] ClosedLoop::Until until(Index most) const {
    return {most, until_.exactly, until_.tolerances};
  }

  Replay replay(Rows free, Index most) {
    Replay run(seen_, property_, *loop_, std::move(free), until(most), *noise_);
    outcome_.work += run.trace().work;
    return run;
  }

  /// Whether a run breaks a part. Its slacks are the least possible only if `is_exact`.
  bool is_broken_by(const LoopPart& part, const Replay& run, bool is_exact) {
    bool broken = false;
    for (const Obligation& conjunct : part.scenario.convex) {
      const auto [slack, time] = run.slack(conjunct);
      const bool fails = breaks(property_.nodes[conjunct.node].comparison, slack);
      broken = broken || fails;
      note_slack(conjunct.node, slack, is_exact);
      if ((fails || is_exact) && wants_witness(slack))
        decision_->witness = run.witness({conjunct.node, time}, time);
    }
    if (broken || part.scenario.choices.empty()) return broken;
    const auto failure = run.failure(part.scenario.choices);
    if (failure && wants_witness(-HUGE_VAL))
      decision_->witness = run.witness(*failure, failure->time + property_.horizon);
    return failure.has_value();
  }

  /// A part whose premise fixes every free signal.
  void simulate(std::size_t p) {
    const LoopPart& part = parts_[p];
    const Replay run = replay(part.lowest, longest());
    const Index controlled = std::ssize(spec_.loop->controlled);
    const auto inputs = run.trace().swings.rightCols(controlled);
    const auto rest = loop_->rest().tail(controlled);
    note_reach(part, rest + inputs.colwise().minCoeff().transpose().cwiseMin(0),
               rest + inputs.colwise().maxCoeff().transpose().cwiseMax(0));
    const double overrun = property_.is_endless() || property_.reads_final()
                               ? loop_->overrun(part.lowest.bottomRows(1).transpose())
                               : 0;
    outcome_.overrun = std::max(outcome_.overrun, overrun);
    const bool pinned = overrun > 0 || (run.trace().diverged && controlled > 0);
    const LoopCase basis = pinned                    ? LoopCase::pinned
                           : run.trace().was_limited ? LoopCase::simulated
                                                     : LoopCase::linear;
    if (is_broken_by(part, run, run.is_complete())) return conclude(Verdict::violated, basis);
    if (pinned) return fail(basis);
    run.is_complete() ? conclude(Verdict::holds, basis)
                      : conclude(Verdict::undecided, LoopCase::cut);
  }

  /// Whether the linear loop can take a controlled input past a limit within so many rows.
  bool reaches_limit(std::size_t p, Index rows) {
    const LoopPart& part = parts_[p];
    const Vector room = slacks(tools_for(p, linear(rows).layout).guard, part.guard);
    const Index controlled = std::ssize(spec_.loop->controlled);
    Vector least(controlled);
    Vector most(controlled);
    for (Index k = 0; k < controlled; ++k) {
      most[k] = part.guard.nodes[2 * k].comparison.limit - room[2 * k];
      least[k] = room[2 * k + 1] - part.guard.nodes[2 * k + 1].comparison.limit;
    }
    note_reach(part, least, most);
    return (room.array() < 0).any();
  }

  /// Any other part: by the linear loop, if that keeps inside the limits.
  void bound(std::size_t p) {
    const bool is_limited =
        reaches_limit(p, briefly()) || (!linear_->is_complete && reaches_limit(p, longest()));
    const Linear& own = *linear_;
    Tools& tools = tools_for(p, own.layout);
    if (is_limited) return try_replays(parts_[p], tools);

    Verdict verdict = Verdict::holds;
    const Vector found = slacks(tools.convex, property_);
    for (Index k = 0; k < found.size(); ++k) {
      const std::size_t node = tools.convex.nodes()[k];
      note_slack(node, found[k], own.is_complete);
      if (breaks(property_.nodes[node].comparison, found[k])) verdict = Verdict::violated;
    }
    if (found.size() > 0 && wants_witness(found.minCoeff()))
      decision_->witness = tools.convex.worst_case(own.response);
    if (tools.choices && verdict == Verdict::holds) verdict = search(*tools.choices).verdict;
    if (verdict == Verdict::undecided) return conclude(verdict, LoopCase::linear);
    verdict == Verdict::violated || own.is_complete ? conclude(verdict, LoopCase::linear)
                                                    : conclude(Verdict::undecided, LoopCase::cut);
  }

  /// The signals that are worst for the linear loop and for its limits, then the largest steps.
  void try_replays(const LoopPart& part, Tools& tools) {
    const auto breaks_part = [&](const Rows& free) {
      const Replay run = replay(free, briefly(free.rows()));
      return run.meets(part.premise) && is_broken_by(part, run, false);
    };
    const auto breaks_under = [&](const std::optional<Witness>& witness) {
      return witness && breaks_part(witness->inputs.rowwise() - seen_.rest().transpose());
    };
    const Linear& own = *linear_;
    const Index settling = own.layout.length / 2;
    for (const Obligation& conjunct : part.scenario.convex)
      note_slack(conjunct.node, HUGE_VAL, false);
    const bool broken =
        breaks_under(tools.convex.worst_case(own.response)) ||
        (tools.choices && breaks_under(tools.choices->examine(own.response, budget_).witness)) ||
        breaks_under(tools.guard.worst_case(own.response)) || breaks_part(part.highest) ||
        breaks_part(part.lowest) || breaks_part(followed_by(part.lowest, settling, part.highest)) ||
        breaks_part(followed_by(part.highest, settling, part.lowest));
    broken ? conclude(Verdict::violated, LoopCase::replayed)
           : conclude(Verdict::undecided, LoopCase::open);
  }

  Decision search(Decider& decider) {
    const std::uint64_t before = decider.work();
    Decision found = decision_ != nullptr ? decider.explain(linear_->response, budget_)
                                          : Decision{decider.verdict(linear_->response, budget_)};
    outcome_.work += decider.work() - before;
    if (found.verdict == Verdict::undecided) outcome_.is_out_of_work = true;
    if (decision_ == nullptr || found.verdict == Verdict::holds) return found;
    decision_->reason = found.reason;
    decision_->notes = found.notes;
    if (found.witness && wants_witness(-HUGE_VAL)) decision_->witness = found.witness;
    return found;
  }

  void note_premises() {
    if (outcome_.basis != LoopCase::linear) return;
    const Linear& own = linear(longest());
    if (outcome_.verdict != Verdict::violated &&
        is_vacuous(seen_, property_, own.layout, {&own.response, 1}, budget_ / 5)) {
      outcome_.verdict = Verdict::undecided;
      decision_->reason = Obstacle::vacuous;
    }
    for (std::string& note :
         unmet_premises(seen_, property_, own.layout, {&own.response, 1}, budget_ / 5))
      decision_->notes.push_back(std::move(note));
  }

  Vector slacks(const Margins& margins, const Property& property) {
    const Linear& own = *linear_;
    Vector found = margins(own.response);
    outcome_.work += 10 * own.response.size() * found.size();
    for (Index k = 0; k < found.size(); ++k) {
      const Comparison& comparison = property.nodes[margins.nodes()[k]].comparison;
      if (std::abs(found[k]) <= tie_width(seen_, *loop_, comparison, own.sizes)) found[k] = 0;
    }
    return found;
  }

  Tools& tools_for(std::size_t p, const ResponseLayout& layout) {
    const std::pair key(p, layout.length);
    if (const auto known = tools_.find(key); known != tools_.end()) return known->second;
    const LoopPart& part = parts_[p];
    Tools& tools =
        tools_.emplace(key, Tools{{seen_, part.convex, layout}, {seen_, part.guard, layout}})
            .first->second;
    if (!part.scenario.choices.empty()) tools.choices.emplace(seen_, part.choices, layout);
    return tools;
  }

  const Linear& linear(Index most) {
    if (linear_ && (linear_->is_complete || linear_->most >= most)) return *linear_;
    const Index free = moves_.size();
    const Index states = spec_.initial_set.dimension();
    const Index signals = spec_.loop->signals;
    // A step of each free signal, each initial state, and the noise.
    std::vector<Trace> runs(free + states + (noisy_ ? 1 : 0));
    Linear own{.sizes = Vector::Zero(signals), .most = most};
    Index rows = 1;
    for (Index k = 0; k < std::ssize(runs); ++k) {
      if (k < free && moves_[k] == 0) continue;
      ClosedLoop::Drive drive{.free = Rows::Zero(1, free)};
      if (k < free) drive.free(0, k) = 1;
      if (k >= free && k < free + states) drive.start = Vector::Unit(states, k - free);
      if (k == free + states) drive.noise = *noise_;
      Trace& run = runs[k] = loop_->follow(drive, until(most));
      outcome_.work += run.work;
      rows = std::max(rows, run.swings.rows());
      const bool is_complete =
          run.settled || (!property_.is_endless() && run.swings.rows() > property_.horizon);
      own.is_complete = own.is_complete && is_complete;
      // Whatever it does until then, it does end there.
      if (!is_complete && k < free && loop_->stability().stable)
        run.swings.bottomRows(1) = loop_->gains().col(k).transpose();
      if (k < free && loop_->stability().stable)
        own.sizes += moves_[k] * run.swings.cwiseAbs().colwise().maxCoeff().transpose();
    }
    // Lengths are few, so that loops share their tools.
    const auto settling = static_cast<Index>(std::bit_ceil<std::uint64_t>(rows));
    const ResponseLayout& layout = own.layout =
        response_layout(seen_, property_, noisy_ ? std::nullopt : std::optional(settling));
    own.response.setZero(layout.size());
    for (Index o = 0; o < layout.outputs; ++o) {
      own.response[layout.offset(o)] = loop_->rest()[o % signals];
      if (layout.gains)
        own.response.segment(layout.gain(o, 0), free) = loop_->gains().row(o % signals);
      for (Index k = 0; k < std::ssize(runs); ++k) {
        if (runs[k].swings.size() == 0 || (k == free + states && o < signals)) continue;
        const auto swings = runs[k].swings.col(o % signals);
        for (Index t = 0; t < std::min(swings.size(), layout.length); ++t) {
          own.response[k < free ? layout.impulse(o, t, k) : layout.free(o, t, k - free)] =
              swings[t] - (k < free && t > 0 ? swings[t - 1] : 0);
        }
      }
    }
    return linear_.emplace(std::move(own));
  }

  const Specification& spec_;
  const Property& property_;
  bool noisy_;
  Specification seen_;
  std::uint64_t budget_;
  ClosedLoop::Until until_;
  /// How far each free signal can move.
  Vector moves_;
  std::vector<LoopPart> parts_;
  std::map<std::pair<std::size_t, Index>, Tools> tools_;

  // For the loop at hand.
  const ClosedLoop* loop_ = nullptr;
  const Rows* noise_ = nullptr;
  Decision* decision_ = nullptr;
  double witness_slack_ = 0;
  std::optional<Linear> linear_;
  LoopOutcome outcome_;
};

LoopDecider::LoopDecider(const Specification& spec, const Property& property, const Effort& effort)
    : state_(std::make_unique<State>(spec, property, effort)) {}

LoopDecider::LoopDecider(LoopDecider&&) noexcept = default;

LoopDecider::~LoopDecider() = default;

const std::vector<std::size_t>& LoopDecider::nodes() const { return state_->nodes; }

LoopOutcome LoopDecider::operator()(const ClosedLoop& loop, const Rows& noise) {
  return state_->decide(loop, noise, nullptr);
}

Decision LoopDecider::explain(const ClosedLoop& loop, const Rows& noise) {
  return state_->explain(loop, noise);
}

Decision check_loop(const Specification& spec, const Property& property, const Vector& theta,
                    std::uint64_t budget) {
  spec.loop->require_tuned();
  if (const Node* node = spec.loop->measured_in(property)) {
    throw grammar::SourceError(spec.source, node->span,
                               "with `measured` the answer is a chance, which `check` does not "
                               "give; use `ltlpc verify`");
  }
  const ClosedLoop loop(spec, spec.loop->controller, spec.plant("`check`", theta));
  // This refuses a `G` with no end, as it does for a plant by itself.
  if (!spec.loop->is_closed() && !loop.stability().stable)
    std::ignore = response_layout(spec.seen(), property, std::nullopt);
  return LoopDecider(spec, property, {.budget = budget}).explain(loop);
}

}  // namespace ltlpc::compiler
