#include "tune/search.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace ltlpc::runtime {
namespace {

/// How many plants a stage judges by, and how many loops it closes for each tunable.
struct Stage {
  Index plants = 0;
  Index loops = 0;
};
constexpr Stage surveying{2, 96};
constexpr Stage scouting{2, 80};
constexpr Stage climbing{6, 400};
constexpr Stage refining{24, 400};
constexpr Stage closing{16, 240};
constexpr Index scouts = 3;
constexpr Index least_generations = 3;
constexpr int closing_rounds = 3;
/// A survey that finds nothing to climb by goes on, up to so many times as long.
constexpr Index longest_survey = 16;
/// About what all stages come to.
constexpr double usual_loops = 1500;
/// Steps shorter than this hardly change the digits of the values.
constexpr double finest_spread = 3e-4;

}  // namespace

Search::Search(Trials& trials, bool is_convex, const VerifyOptions& options)
    : trials_(trials),
      is_convex_(is_convex),
      execution_(options.execution),
      certain_(1 - (1 - options.confidence) / 5) {}

// One more plant that holds counts for more than any room.
double Search::score(const Vector& point, const Scope& scope) {
  const Trials::Result result = trials_(point, scope);
  const double done = static_cast<double>(trials_.loops()) / usual_loops / point.size();
  execution_.report("tuning", std::tanh(1.5 * done));
  return std::min(result.holds, certain_) + result.room / (4.0 * scope.plants.size());
}

Search::Climb Search::start_at(const Vector& point, double spread) const {
  return {point, 0, Evolution(point, spread, execution_.seed)};
}

void Search::climb(Climb& state, const Scope& scope, Index loops, double enough) {
  const auto judge = [&](const Vector& point) {
    const double own = score(point, scope);
    if (own > state.score) std::tie(state.point, state.score) = std::tie(point, own);
    return own;
  };
  state.score = score(state.point, scope);
  const Index each = state.evolution.population() * std::ssize(scope.plants);
  double restarted = -HUGE_VAL;
  for (Index left = loops * trials_.dimension(), generation = 0;
       (left > 0 || generation < least_generations) && state.score < enough; ++generation) {
    // On a sharp ridge the steps may shrink before its top.
    if (state.evolution.spread() < finest_spread) {
      if (std::exchange(restarted, state.score) == state.score) return;
      state.evolution.restart(state.point, 0.03);
    }
    const Index before = trials_.loops();
    state.evolution.advance(judge);
    left -= std::max(each, trials_.loops() - before);
  }
}

// The best of the short climbs from a survey's best points.
Search::Climb Search::scout(const Scope& scope) {
  const Scope few = scope.leading(surveying.plants);
  const Index each = surveying.loops / surveying.plants * trials_.dimension();
  const Matrix survey =
      solver::Sobol(trials_.dimension(), execution_.seed).uniforms(0, longest_survey * each);
  Index count = 0;
  for (bool has_lead = false; count < survey.cols() && (count < each || !has_lead); ++count) {
    const Trials::Result result = trials_(survey.col(count), few);
    has_lead = has_lead || (is_convex_ ? result.runs : result.holds) > 0;
  }
  trials_.update_units();
  std::vector<std::pair<double, Index>> ranking;
  for (Index k = 0; k < count; ++k) ranking.emplace_back(-score(survey.col(k), few), k);
  std::ranges::sort(ranking);
  std::vector<Climb> climbs;
  for (Index k = 0; k < scouts; ++k) {
    climb(climbs.emplace_back(start_at(survey.col(ranking[k].second), 0.1)),
          scope.leading(scouting.plants), scouting.loops);
  }
  return std::ranges::max(climbs, {}, [&](const Climb& own) {
    return score(own.point, scope.leading(climbing.plants));
  });
}

// A small step changes the verdicts of those plants alone that are closest to an edge. Each round
// adds the closest at the point that the last one led to.
void Search::climb_by_closest(Climb& state, const Scope& all) {
  Scope closest = all.leading(0);
  Climb trial = state;
  for (int round = 0; round < closing_rounds; ++round) {
    const Trials::Result now = trials_(state.point, all);
    if (now.holds == 0 || now.holds >= certain_) return;
    Vector distances = trials_(trial.point, all).rooms.cwiseAbs();
    distances(closest.plants).fill(HUGE_VAL);
    for (Index added = 0, k = 0; added < closing.plants; ++added, distances[k] = HUGE_VAL) {
      if (std::isfinite(distances.minCoeff(&k))) closest.plants.push_back(k);
    }
    trial.point = state.point;
    trial.evolution.restart(trial.point, 0.01);
    climb(trial, closest, closing.loops * (1 + round));
    if (score(trial.point, all) > score(state.point, all)) state.point = trial.point;
  }
}

// A property that is not convex has no slack, so its room is that of the values themselves: each
// goes to the middle of the stretch over which as many plants hold.
Vector Search::centred(const Scope& scope, Vector point) {
  const double enough = std::min(trials_(point, scope).holds, certain_);
  const auto holds_at = [&](Vector moved, Index axis, double value) {
    moved[axis] = value;
    return trials_(moved, scope).holds >= enough;
  };
  for (Index step = 0; step < 2 * point.size() && enough > 0; ++step) {
    const Index axis = step % point.size();
    double middle = 0;
    for (double beyond : {0.0, 1.0}) {
      double within = point[axis];
      for (int halving = 0; halving < 7; ++halving) {
        const double between = (within + beyond) / 2;
        (holds_at(point, axis, between) ? within : beyond) = between;
      }
      middle += within / 2;
    }
    if (holds_at(point, axis, middle)) point[axis] = middle;
  }
  return point;
}

Vector Search::best(const Scope& all) {
  Climb state = scout(all);
  for (const auto& [stage, spread] : {std::pair{climbing, 0.03}, {refining, 0.015}}) {
    trials_.update_units();
    state.evolution.restart(state.point, spread);
    climb(state, all.leading(stage.plants), stage.loops);
  }
  if (!is_convex_) state.point = centred(all.leading(refining.plants), state.point);
  climb_by_closest(state, all);
  return state.point;
}

bool Search::can_serve(const Scope& scope, double share, const Vector& start) {
  Climb state = start.size() > 0 ? start_at(start, 0.05) : scout(scope);
  state.evolution.restart(state.point, 0.03);
  climb(state, scope, scouting.loops * std::ssize(scope.plants), std::min(share, certain_));
  return trials_(state.point, scope).holds >= share;
}

}  // namespace ltlpc::runtime
