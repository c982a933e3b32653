#include "ltlpc/compiler/decider.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "logic/search.hpp"
#include "logic/violation.hpp"
#include "logic/worst_case.hpp"
#include "ltlpc/compiler/lowering.hpp"
#include "ltlpc/compiler/margins.hpp"
#include "ltlpc/solver/execution.hpp"

namespace ltlpc::compiler {

using logic::Search;

struct Decider::State {
  /// One way to answer a query. Its search is built when it is first needed.
  struct Stage {
    std::shared_ptr<const logic::Attempt> attempt;
    std::optional<Search> search;
    /// Why it cannot be built.
    std::string refusal;
  };
  using Stages = std::vector<Stage>;

  const Specification& spec;
  const Property& property;
  ResponseLayout layout;
  /// The convex conjuncts: one or the other.
  std::shared_ptr<const solver::SupportSet> plain;
  std::optional<Margins> margins;
  /// For each part's choices; and for its convex conjuncts, where their margin is about 0.
  std::vector<Stages> choices;
  std::vector<Stages> ties;
  /// What found the last counterexample, if a search did.
  const Search* finder = nullptr;
  std::optional<double> margin;
  std::string obstacle;
  Obstacle reason = Obstacle::budget;
  std::uint64_t work = 0;

  [[nodiscard]] std::vector<Stages> stages_for(std::vector<Obligation> Scenario::* conjuncts) const;
  [[nodiscard]] const Node* unsettled(const Vector& response) const;
  Search::Outcome run(Stage& stage, const Vector& response, std::uint64_t budget);
  Verdict search(std::vector<Stages>& queries, const Vector& response, std::uint64_t budget);
  Verdict convex_verdict(const Vector& response, std::uint64_t budget);
  Verdict verdict(const Vector& response, std::uint64_t budget);
  Decision decide(const Vector& response, std::uint64_t budget, bool earliest);
};

std::vector<Decider::State::Stages> Decider::State::stages_for(
    std::vector<Obligation> Scenario::* conjuncts) const {
  std::vector<Stages> queries;
  for (const Scenario& part : property.parts()) {
    if ((part.*conjuncts).empty()) continue;
    Stages& stages = queries.emplace_back();
    for (logic::Attempt& attempt : attempts(
             logic::query_of(spec, property, layout, part, part.*conjuncts), property, layout)) {
      stages.push_back({std::make_shared<logic::Attempt>(std::move(attempt))});
    }
  }
  return queries;
}

/// A comparison that takes `final` of an output that has none.
const Node* Decider::State::unsettled(const Vector& response) const {
  for (std::size_t i = 0; i < property.nodes.size() && layout.gains; ++i) {
    for (const Term& term : property.nodes[i].comparison.terms) {
      if (term.kind == Term::Kind::final &&
          response.segment(layout.gain(term.signal, 0), layout.inputs).hasNaN())
        return &property.nodes[i];
    }
  }
  return nullptr;
}

Search::Outcome Decider::State::run(Stage& stage, const Vector& response, std::uint64_t budget) {
  // What it takes to unroll one time of a window.
  constexpr std::uint64_t unrolling_cost = 4000;
  constexpr Index always_unrolled = 10'000;
  const Index window = stage.attempt->window;
  const bool affordable = window < always_unrolled || unrolling_cost * window < budget;
  try {
    if (!stage.search && stage.refusal.empty() && affordable) {
      const std::shared_ptr<const logic::Query> query(stage.attempt, &stage.attempt->query);
      stage.search.emplace(std::make_shared<logic::Problem>(spec, layout, query));
    }
  } catch (const solver::LimitError& error) {
    stage.refusal = error.what();
  }
  if (!stage.search) return Search::Outcome::out_of_work;
  const Search::Outcome outcome = stage.search->run(response, budget);
  work += stage.search->work();
  return outcome;
}

Verdict Decider::State::search(std::vector<Stages>& queries, const Vector& response,
                               std::uint64_t budget) {
  const std::uint64_t limit = work + budget;
  Verdict verdict = Verdict::holds;
  for (Stages& stages : queries) {
    for (Stage& stage : stages) {
      const bool last = &stage == &stages.back();
      const Search::Outcome outcome =
          run(stage, response, (limit - std::min(limit, work)) / (last ? 1 : 8));
      if (outcome == Search::Outcome::none && stage.attempt->proves) break;
      if (outcome == Search::Outcome::found && stage.attempt->finds) {
        finder = &*stage.search;
        return Verdict::violated;
      }
      if (!last) continue;
      verdict = Verdict::undecided;
      reason = outcome == Search::Outcome::too_fine ? Obstacle::rounding : Obstacle::budget;
      obstacle =
          !stage.refusal.empty()
              ? stage.refusal
              : fmt::format("the search for a counterexample used up its budget of {:.0e} steps",
                            static_cast<double>(budget));
    }
  }
  return verdict;
}

Verdict Decider::State::convex_verdict(const Vector& response, std::uint64_t budget) {
  if (plain) {
    if (plain->chains.empty()) return Verdict::holds;
    work += 100 + 2 * plain->rows.nonZeros() + 30 * plain->rows.rows();
    const solver::Tightest worst = solver::tightest(*plain, response);
    margin = worst.slack;
    return worst.inside() ? Verdict::holds : Verdict::violated;
  }
  const Margins::Summary summary = margins->summary(response);
  work += summary.work;
  if (std::isfinite(summary.least)) margin = summary.least;
  if (summary.verdict != Verdict::undecided) return summary.verdict;
  if (ties.empty()) ties = stages_for(&Scenario::convex);
  const Verdict exact = search(ties, response, budget / 10);
  if (exact == Verdict::undecided) reason = Obstacle::rounding;
  if (exact != Verdict::undecided && (exact == Verdict::holds) != (summary.least > 0)) margin = 0;
  return exact;
}

Verdict Decider::State::verdict(const Vector& response, std::uint64_t budget) {
  finder = nullptr;
  margin.reset();
  if (unsettled(response) != nullptr) return Verdict::violated;
  Verdict result = convex_verdict(response, budget);
  if (result != Verdict::violated) {
    const Verdict rest = search(choices, response, budget);
    if (rest != Verdict::holds) result = rest;
  }
  if (result == Verdict::undecided && reason == Obstacle::rounding) {
    obstacle = "the answer turns on a difference as small as the rounding of the plant's response";
  }
  return result;
}

Decision Decider::State::decide(const Vector& response, std::uint64_t budget, bool earliest) {
  const std::uint64_t start = work;
  Decision decision{.verdict = verdict(response, budget)};
  if (property.is_convex()) decision.margin = margin;
  if (const Node* node = unsettled(response)) {
    decision.witness = {spec.rest().transpose(),
                        spec.initial_set.farthest(Vector::Zero(layout.states)), 0,
                        spec.source.excerpt(node->span)};
    decision.notes.emplace_back("The plant does not settle, so it has no final value.");
  } else if (finder != nullptr) {
    // A shorter story is not worth much more than the verdict was.
    const std::optional<Search> earlier =
        earliest ? logic::earliest_violation(*finder, response,
                                             std::min(budget / 5, budget / 100 + work - start))
                 : std::nullopt;
    logic::Violation violation =
        logic::violation_of(earlier ? *earlier : *finder, property, response, budget / 5);
    decision.witness = std::move(violation.witness);
    decision.notes = std::move(violation.notes);
  } else if (margin) {
    decision.witness = plain ? logic::worst_case(spec, property, *plain,
                                                 solver::tightest(*plain, response), response)
                             : margins->worst_case(response);
  }
  if (decision.verdict == Verdict::undecided) {
    decision.reason = reason;
    decision.notes.push_back(
        fmt::format("Undecided, because {}. Shorten its time bounds, split it, or move a limit "
                    "that is only just met.",
                    obstacle));
  }
  return decision;
}

Decider::Decider(const Specification& spec, const Property& property, const ResponseLayout& layout)
    : state_(new State{spec, property, layout}) {
  if (property.scenarios.empty()) {
    state_->plain = std::make_shared<solver::SupportSet>(lower(spec, property, layout));
  } else {
    state_->margins.emplace(spec, property, layout);
  }
  state_->choices = state_->stages_for(&Scenario::choices);
}

Decider::Decider(const Decider& other) : state_(std::make_unique<State>(*other.state_)) {}

Decider::~Decider() = default;

Verdict Decider::verdict(const Vector& response, std::uint64_t budget) {
  return state_->verdict(response, budget);
}

Decision Decider::examine(const Vector& response, std::uint64_t budget) {
  return state_->decide(response, budget, false);
}

Decision Decider::explain(const Vector& response, std::uint64_t budget) {
  Decision decision = state_->decide(response, budget, true);
  // The convex conjuncts' worst case may be far from what comes closest to breaking the rest.
  if (decision.verdict != Verdict::violated && !state_->property.is_convex())
    decision.witness.reset();
  return decision;
}

const std::string& Decider::obstacle() const { return state_->obstacle; }

std::uint64_t Decider::work() const { return state_->work; }

solver::Polyhedron responses_broken_by(const Specification& spec, const Property& property,
                                       const ResponseLayout& layout, const Witness& witness) {
  std::vector<Witness::Failure> failures = witness.failures;
  std::erase_if(failures, [&](const Witness::Failure& failure) {
    return !property.nodes[failure.node].comparison.reads_output();
  });
  // Of a long window's failures, some stand for all.
  constexpr Index most_entries = 2'000'000;
  const Index stride = 1 + std::ssize(failures) * layout.size() / most_entries;
  for (std::size_t i = 0; i * stride < failures.size(); ++i) failures[i] = failures[i * stride];
  failures.resize((failures.size() + stride - 1) / stride);
  const Rows swings = witness.inputs.rowwise() - spec.rest().transpose();
  solver::Polyhedron broken{Rows::Zero(std::ssize(failures), layout.size()),
                            Vector(failures.size())};
  for (Index row = 0; row < broken.b.size(); ++row) {
    const Comparison& comparison = property.nodes[failures[row].node].comparison;
    broken.b[row] = -comparison.limit;
    for (const auto& [kind, signal, lag, coefficient] : comparison.terms) {
      const Index time = failures[row].time - lag;
      if (kind == Term::Kind::offset) broken.H(row, layout.offset(signal)) -= coefficient;
      if (time < 0) continue;
      if (kind == Term::Kind::input) broken.b[row] += coefficient * swings(time, signal);
      if (kind == Term::Kind::final)
        broken.H.row(row).segment(layout.gain(signal, 0), layout.inputs) -=
            coefficient * swings.row(time);
      if (kind != Term::Kind::swing) continue;
      for (Index j = 0; j <= time && j < layout.length; ++j) {
        broken.H.row(row).segment(layout.impulse(signal, j, 0), layout.inputs) -=
            coefficient * swings.row(time - j);
      }
      for (Index k = 0; k < layout.states && time < layout.length; ++k) {
        broken.H(row, layout.free(signal, time, k)) -= coefficient * witness.initial_state[k];
      }
    }
  }
  return broken;
}

}  // namespace ltlpc::compiler
