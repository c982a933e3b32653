#include "decide/drawn.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "decide/drawn_tally.hpp"
#include "ltlpc/compiler/decider.hpp"
#include "ltlpc/compiler/margins.hpp"

namespace ltlpc::runtime {
namespace {

/// What serves all the plants that are followed equally far, made when the first one needs it.
template <class Tool>
class ByLength {
 public:
  ByLength(const compiler::Specification& spec, const compiler::Property& property)
      : spec_(spec), property_(property) {}

  const Tool& operator[](const compiler::ResponseLayout& layout) {
    const std::scoped_lock lock(mutex_);
    return tools_.try_emplace({layout.length, layout.settled}, spec_, property_, layout)
        .first->second;
  }

 private:
  const compiler::Specification& spec_;
  const compiler::Property& property_;
  std::mutex mutex_;
  std::map<std::pair<Index, bool>, Tool> tools_;
};

/// The factor on the inputs at which a comparison from rest is just met, given its slack.
double scale_from(const compiler::Comparison& comparison, const compiler::ResponseLayout& layout,
                  const Vector& response, double slack) {
  double room = comparison.limit;
  for (const compiler::Term& term : comparison.terms) {
    if (term.kind == compiler::Term::Kind::offset)
      room -= term.coefficient * response[layout.offset(term.signal)];
  }
  return room < 0 ? 0 : slack < room ? room / (room - slack) : learned::never;
}

/// The slacks of a convex property, from each draw's response.
Outcome response_slacks(const compiler::Specification& spec, const compiler::Property& property,
                        const DrawnPlant& plant, ByLength<compiler::Margins>& all_margins) {
  const auto [layout, responses, is_cut] = plant.follow(spec, property);
  const compiler::Margins& margins = all_margins[layout];
  const Matrix unbounded =
      Matrix::Constant(std::ssize(margins.nodes()), responses.cols(), learned::never);
  Outcome outcome{.slacks = {unbounded, unbounded}, .work = plant.work(layout)};
  Slacks& slacks = outcome.slacks;
  for (const std::vector<DrawnPlant::Face>& faces : plant.runs(spec, &property)) {
    for (Index draw = 0; draw < responses.cols(); ++draw) {
      Vector high = -unbounded.col(0);
      for (const DrawnPlant::Face& face : faces) {
        const Vector own = margins(on_face(responses.col(draw), layout, face));
        slacks.low.col(draw) = slacks.low.col(draw).cwiseMin(own);
        high = high.cwiseMax(own);
      }
      slacks.high.col(draw) = slacks.high.col(draw).cwiseMin(high);
    }
  }
  if (is_cut) slacks.low = -unbounded;
  if (!property.is_plain() || layout.states > 0) return outcome;
  slacks.scale = Matrix::NullaryExpr(unbounded.rows(), unbounded.cols(), [&](Index k, Index draw) {
    return scale_from(property.nodes[margins.nodes()[k]].comparison, layout, responses.col(draw),
                      slacks.low(k, draw));
  });
  return outcome;
}

Numbers convex_by_draws(const compiler::Specification& spec, const compiler::Property& property,
                        const Identified& plant, VerifyOptions options, Sampling& sampling,
                        Vector* least_slacks = nullptr) {
  if (property.parts().empty()) return {{.inside = 1}};
  std::vector<std::size_t> nodes;
  std::optional<ConjunctSlacks> walked;
  ByLength<compiler::Margins> margins(spec, property);
  // Where each draw needs a linear program, the first one's cost stands for all.
  std::uint64_t work = 0;
  if (plant.is_learned() && property.is_plain()) {
    for (const compiler::Obligation& conjunct : property.convex) nodes.push_back(conjunct.node);
    walked.emplace(spec, property);
  } else {
    const auto first = DrawnPlant(plant, 0, 1, options.execution.seed).follow(spec, property);
    nodes = margins[first.layout].nodes();
    work = margins[first.layout].summary(first.responses).work;
  }
  // The least slack that each comparison allows.
  Eigen::ArrayXd least(nodes.size());
  for (Index k = 0; k < least.size(); ++k) {
    least[k] = property.nodes[nodes[k]].comparison.strict ? std::numeric_limits<double>::min() : 0;
  }
  const auto share_met = [&](const Matrix& slacks) {
    return ((slacks.array().colwise() - least).colwise().minCoeff() >= 0).cast<double>().mean();
  };
  const auto judge = [&](const DrawnPlant& drawn, std::size_t) {
    Outcome outcome = walked ? Outcome{.slacks = (*walked)(drawn)}
                             : response_slacks(spec, property, drawn, margins);
    outcome.holds = share_met(outcome.slacks.low);
    outcome.fails = 1 - share_met(outcome.slacks.high);
    outcome.work += work * outcome.slacks.low.cols();
    return outcome;
  };
  options.budget /= 4;
  const Numbers numbers = tally(plant, options, nodes, sampling, judge, least_slacks);
  if (!sampling.cut_short) sampling = {};
  return numbers;
}

/// A run whose faces differ on the property leaves it undecided.
Verdict verdict_over_runs(const std::vector<std::vector<DrawnPlant::Face>>& runs,
                          const auto& verdict_on) {
  Verdict result = Verdict::holds;
  for (const std::vector<DrawnPlant::Face>& faces : runs) {
    Verdict own = verdict_on(faces.front());
    for (std::size_t f = 1; f < faces.size() && own != Verdict::undecided; ++f) {
      if (verdict_on(faces[f]) != own) own = Verdict::undecided;
    }
    if (own == Verdict::violated) return own;
    if (own == Verdict::undecided) result = own;
  }
  return result;
}

Numbers searched_by_draws(const compiler::Specification& spec, const compiler::Property& property,
                          const Identified& plant, const VerifyOptions& options,
                          Sampling& sampling) {
  ByLength<compiler::Decider> blanks(spec, property);
  std::vector<std::map<const compiler::Decider*, compiler::Decider>> deciders(tally_lanes);
  const auto judge = [&](const DrawnPlant& drawn, std::size_t lane) {
    const DrawnPlant::Followed followed = drawn.follow(spec, property);
    const compiler::Decider& blank = blanks[followed.layout];
    compiler::Decider& decider = deciders[lane].try_emplace(&blank, blank).first->second;
    Outcome outcome{.work = drawn.work(followed.layout) - decider.work()};
    const Verdict verdict =
        verdict_over_runs(drawn.runs(spec, &property), [&](const DrawnPlant::Face& face) {
          const Verdict own = decider.verdict(on_face(followed.responses, followed.layout, face),
                                              options.budget / 40);
          if (own == Verdict::undecided) outcome.obstacle = decider.obstacle();
          return own;
        });
    outcome.work += decider.work();
    outcome.holds = verdict == Verdict::holds && !followed.is_cut ? 1 : 0;
    outcome.fails = verdict == Verdict::violated ? 1 : 0;
    if (verdict != Verdict::undecided) outcome.obstacle.clear();
    return outcome;
  };
  return tally(plant, options, {}, sampling, judge);
}

/// With nothing unknown, the numbers are those of `check`.
Numbers known_numbers(const compiler::Specification& spec, const compiler::Property& property,
                      const VerifyOptions& options, Sampling& sampling) {
  const compiler::Decision decision = compiler::check(spec, property, {}, options.budget / 4);
  // A premise that no input meets is a finding of its own.
  const bool holds =
      decision.verdict == Verdict::holds || decision.reason == compiler::Obstacle::vacuous;
  Numbers numbers{{holds ? 1.0 : 0.0, decision.verdict == Verdict::violated ? 1.0 : 0.0}};
  if (const auto margin = decision.margin) numbers.margin = {*margin, *margin, *margin};
  if (holds || decision.verdict == Verdict::violated) return numbers;
  sampling = {1, 1, "`check` cannot decide the one plant that there is"};
  numbers.mass = {.error = 1, .converged = false};
  return numbers;
}

bool is_known(const Identified& plant) { return plant.blocks.front().members.size() == 1; }

}  // namespace

std::optional<Counterexample> first_breaker(const compiler::Specification& spec,
                                            const compiler::Property& property,
                                            const Identified& plant, const VerifyOptions& options) {
  ByLength<compiler::Decider> blanks(spec, property);
  const std::vector<Member>& members = plant.blocks.front().members;
  std::uint64_t work = 0;
  for (Index k = 0; k < std::ssize(members) && work < options.budget / 5; ++k) {
    const DrawnPlant drawn(plant, k, 1, options.execution.seed);
    compiler::Decision decision;
    if (is_known(plant)) {
      decision = compiler::check(spec, property, {}, options.budget / 5);
    } else {
      const DrawnPlant::Followed followed = drawn.follow(spec, property);
      compiler::Decider decider = blanks[followed.layout];
      if (decider.verdict(followed.responses, options.budget / 40) == Verdict::violated)
        decision = decider.explain(followed.responses, options.budget / 5);
      work += decider.work() + drawn.work(followed.layout);
    }
    if (decision.verdict != Verdict::violated || !decision.witness) continue;
    return Counterexample{
        {members[k]}, {drawn.parameters[0]}, std::move(*decision.witness), 0, decision.notes};
  }
  return std::nullopt;
}

Vector drawn_margins(const compiler::Specification& spec, const compiler::Property& property,
                     const Identified& plant, const solver::Execution& execution) {
  Vector margins;
  Sampling sampling;
  const VerifyOptions rough{
      .error = 0.1, .execution = execution, .budget = compiler::default_budget / 2};
  convex_by_draws(spec, property, plant, rough, sampling, &margins);
  return margins;
}

Numbers drawn_numbers(const compiler::Specification& spec, const compiler::Property& property,
                      const Identified& plant, const VerifyOptions& options, Sampling& sampling) {
  // Only the draws give an input scale, and only `check` takes a large initial set.
  if (is_known(plant) && (spec.initial_set.dimension() > 0 || !property.is_plain()))
    return known_numbers(spec, property, options, sampling);
  return property.is_convex() ? convex_by_draws(spec, property, plant, options, sampling)
                              : searched_by_draws(spec, property, plant, options, sampling);
}

}  // namespace ltlpc::runtime
