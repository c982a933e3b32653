#include "ltlpc/compiler/decider.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "logic/search.hpp"
#include "logic/violation.hpp"
#include "logic/worst_case.hpp"
#include "ltlpc/compiler/lowering.hpp"
#include "ltlpc/solver/execution.hpp"

namespace ltlpc::compiler {

using logic::Search;

struct Decider::State {
  const Specification& spec;
  const Property& property;
  ResponseLayout layout;
  std::shared_ptr<const solver::SupportSet> convex;
  /// Absent if the property is convex, or too large.
  std::optional<Search> search;
  std::string obstacle;
  Obstacle reason = Obstacle::budget;
  std::uint64_t work = 0;

  Verdict verdict_of_choices(const Vector& response, std::uint64_t budget);
  Decision decide(const Vector& response, std::uint64_t budget, bool earliest);
};

Verdict Decider::State::verdict_of_choices(const Vector& response, std::uint64_t budget) {
  if (!search) return property.is_convex() ? Verdict::holds : Verdict::undecided;
  const Search::Outcome outcome = search->run(response, budget);
  work += search->work();
  if (outcome == Search::Outcome::none) return Verdict::holds;
  if (outcome == Search::Outcome::found) return Verdict::violated;
  reason = outcome == Search::Outcome::out_of_work ? Obstacle::budget : Obstacle::rounding;
  obstacle =
      outcome == Search::Outcome::out_of_work
          ? fmt::format("the search for a counterexample used up its budget of {:.0e} steps",
                        static_cast<double>(budget))
          : "the answer turns on a difference as small as the rounding of the plant's response";
  return Verdict::undecided;
}

Decision Decider::State::decide(const Vector& response, std::uint64_t budget, bool earliest) {
  const solver::Tightest worst = solver::tightest(*convex, response);
  Decision decision{.verdict =
                        worst.inside() ? verdict_of_choices(response, budget) : Verdict::violated};
  if (worst.bound != nullptr && property.is_convex()) decision.margin = worst.slack;
  if (worst.inside() && decision.verdict == Verdict::violated) {
    const std::uint64_t extra = budget / 5;
    const std::optional<Search> earlier =
        earliest ? logic::earliest_violation(*search, property, response, extra) : std::nullopt;
    logic::Violation violation =
        logic::violation_of(earlier ? *earlier : *search, property, response, extra);
    decision.witness = std::move(violation.witness);
    decision.notes = std::move(violation.notes);
  } else if (worst.bound != nullptr) {
    decision.witness = logic::worst_case(spec, property, *convex, worst, response);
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
    : state_(new State{spec, property, layout,
                       std::make_shared<solver::SupportSet>(lower(spec, property, layout))}) {
  if (property.is_convex()) return;
  try {
    state_->search.emplace(std::make_shared<logic::Problem>(
        spec, property, layout, logic::decisive(property.choices, layout)));
  } catch (const solver::LimitError& error) {
    state_->obstacle = error.what();
  }
}

Decider::Decider(const Decider& other) : state_(std::make_unique<State>(*other.state_)) {}

Decider::~Decider() = default;

Verdict Decider::verdict(const Vector& response, std::uint64_t budget) {
  const solver::SupportSet& convex = *state_->convex;
  if (!convex.chains.empty()) {
    state_->work += 100 + 2 * convex.rows.nonZeros() + 30 * convex.rows.rows();
    if (!solver::tightest(convex, response).inside()) return Verdict::violated;
  }
  return state_->verdict_of_choices(response, budget);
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
    return !logic::reads_output(property.nodes[failure.node].comparison);
  });
  const Rows swings = witness.inputs.rowwise() - spec.rest().transpose();
  solver::Polyhedron broken{Rows::Zero(std::ssize(failures), layout.size()),
                            Vector(failures.size())};
  for (Index row = 0; row < broken.b.size(); ++row) {
    const Comparison& comparison = property.nodes[failures[row].node].comparison;
    broken.b[row] = -comparison.limit;
    for (const auto& [kind, signal, lag, coefficient] : comparison.terms) {
      const Index time = failures[row].time - lag;
      if (kind == Term::Kind::input) broken.b[row] += coefficient * swings(time, signal);
      if (kind == Term::Kind::offset) broken.H(row, layout.offset(signal)) -= coefficient;
      if (kind != Term::Kind::swing) continue;
      for (Index j = 0; j <= time; ++j) {
        broken.H.row(row).segment(layout.impulse(signal, j, 0), layout.inputs) -=
            coefficient * swings.row(time - j);
      }
      for (Index k = 0; k < layout.states; ++k) {
        broken.H(row, layout.free(signal, time, k)) -= coefficient * witness.initial_state[k];
      }
    }
  }
  return broken;
}

}  // namespace ltlpc::compiler
