#include "ltlpc/runtime/tune.hpp"

#include <algorithm>
#include <numeric>

#include "decide/loop/loop_numbers.hpp"
#include "ltlpc/solver/sampling.hpp"
#include "tune/simplex.hpp"
#include "tune/trials.hpp"

namespace ltlpc::runtime {
namespace {

using Scope = Trials::Scope;

/// The survey has this many points for each tunable, and a climb at most this many.
constexpr Index surveyed_points = 48;
constexpr Index climbed_points = 30;
/// The plants that the survey, the climbs from its best points, and the later climbs are judged by.
constexpr Index survey_plants = 2;
constexpr Index scout_plants = 8;
constexpr Index climb_plants = 48;
constexpr std::size_t scouts = 3;
/// The plants that are tuned for one by one, to tell doubt from a conflict, and the share of them
/// that must succeed for doubt.
constexpr Index single_plants = 16;
constexpr double attainable_share = 0.2;

class Search {
 public:
  /// A chance counts as all but certain from a fifth of the risk that a verdict may leave.
  Search(Trials& trials, const VerifyOptions& options)
      : trials_(trials),
        execution_(options.execution),
        certain_(1 - (1 - options.confidence) / 5),
        survey_(solver::Sobol(trials.dimension(), options.execution.seed)
                    .uniforms(0, surveyed_points * trials.dimension())) {}

  /// Each stage takes more plants and smaller steps.
  Vector best(const std::vector<std::size_t>& properties, bool is_convex) {
    execution_.report("tuning", 0);
    Vector point = scout(scope_of(properties, scout_plants)).point;
    execution_.report("tuning", 0.3);
    trials_.update_units();
    point = climb(scope_of(properties, climb_plants), point, 0.03, climbed_points).point;
    execution_.report("tuning", 0.6);
    const Scope all = scope_of(properties, trials_.plants());
    if (!is_convex) point = centred(scope_of(properties, climb_plants), point);
    // More plants change little where all of them hold.
    if (trials_(point, all).holds < certain_) point = climb(all, point, 0.015, 10).point;
    return point;
  }

  /// The best of the climbs from the survey's best points.
  Scored scout(const Scope& scope) {
    const Scope few{scope.first, std::min(scope.plants, survey_plants), scope.properties};
    for (const auto point : survey_.colwise()) std::ignore = trials_(point, few);
    trials_.update_units();
    std::vector<Scored> starts;
    for (const auto point : survey_.colwise()) starts.push_back({point, score(point, few)});
    std::ranges::stable_sort(starts, std::greater{}, &Scored::score);
    starts.resize(scouts);
    for (Scored& start : starts) start = climb(scope, start.point, 0.1, climbed_points);
    // A simplex may have collapsed on a ridge.
    return climb(scope, std::ranges::max(starts, {}, &Scored::score).point, 0.05, climbed_points);
  }

  Scored climb(const Scope& scope, const Vector& start, double size, Index points) {
    return climb_simplex([&](const Vector& point) { return score(point, scope); }, start, size,
                         size / 20, points * trials_.dimension());
  }

  [[nodiscard]] Scope scope_of(std::vector<std::size_t> properties, Index plants) const {
    return {0, std::min(plants, trials_.plants()), std::move(properties)};
  }

 private:
  /// One more plant that holds counts for more than any room.
  double score(const Vector& point, const Scope& scope) {
    const Trials::Result result = trials_(point, scope);
    return std::min(result.holds, certain_) + result.room / (4 * static_cast<double>(scope.plants));
  }

  /// A property that is not convex has no slack, so its room is that of the values themselves: each
  /// goes to the middle of the stretch over which as many plants hold.
  Vector centred(const Scope& scope, Vector point) {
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

  Trials& trials_;
  solver::Execution execution_;
  double certain_;
  Matrix survey_;
};

/// Says what stands in the way of the values at `point`.
void account(Trials& trials, Search& search, const Vector& point, Scope scope, double confidence,
             Tuning& tuning) {
  using enum Tuning::Obstacle;
  if (1 - tuning.joint.outside > confidence && tuning.joint.inside <= confidence) {
    tuning.obstacle = open;
    return;
  }
  const Index plants = std::min(single_plants, trials.plants());
  double served = 0;
  for (Index k = 0; k < plants; ++k) {
    const Scope own{k, 1, scope.properties};
    served += trials(search.climb(own, point, 0.05, 2 * climbed_points).point, own).holds;
  }
  tuning.attainable = std::max(served / static_cast<double>(plants), tuning.joint.inside);
  tuning.obstacle = tuning.attainable >= attainable_share ? more_data
                    : trials(point, scope).runs < 0.5     ? unstable
                                                          : conflict;
  if (tuning.obstacle != conflict) return;
  // A property stays if the others can be met without it.
  for (std::size_t place = scope.properties.size(); place-- > 0 && scope.properties.size() > 1;) {
    Scope others = scope;
    others.properties.erase(others.properties.begin() + static_cast<Index>(place));
    if (trials(search.scout(others).point, others).holds < attainable_share) scope = others;
  }
  tuning.conflict = std::move(scope.properties);
}

}  // namespace

void require_tunables(const compiler::Specification& spec) {
  if (spec.loop && !std::ranges::all_of(spec.loop->tunables, &compiler::Tunable::is_set)) return;
  throw grammar::SourceError(
      spec.source, compiler::has_controller(spec) ? spec.loop->spans[0] : spec.outputs[0].span,
      "there is nothing to tune; declare a range, as in `tunable kp in [0.5, 30]`, use it in a "
      "`controller`, and give it no --set");
}

Tuning tune(const compiler::Specification& spec, Identified plant, const VerifyOptions& options) {
  options.validate();
  require_tunables(spec);
  if (spec.needs_period()) return tune(timed(spec, *plant.records), plant, options);
  Trials trials(spec, plant, options);
  Search search(trials, options);
  std::vector<std::size_t> properties(spec.properties.size());
  std::iota(properties.begin(), properties.end(), 0);
  const Vector point =
      search.best(properties, std::ranges::all_of(spec.properties, &compiler::Property::is_convex));

  Tuning tuning{trials.with_values(point)};
  const std::vector<compiler::Tunable>& tunables = tuning.spec.loop->tunables;
  tuning.values =
      Vector::NullaryExpr(std::ssize(tunables), [&](Index k) { return tunables[k].value; });
  tuning.verification = decide(tuning.spec, std::move(plant), options);
  const std::vector<Assessment>& answers = tuning.verification.properties;
  if (!std::ranges::all_of(answers, &Assessment::supported)) {
    tuning.joint = std::ranges::find(answers, false, &Assessment::supported)->mass;
    return tuning;
  }
  tuning.joint = answers.size() == 1
                     ? answers[0].mass
                     : joint_mass(tuning.spec, tuning.verification.posterior, options);
  if (std::ranges::count(answers, Verdict::holds, &Assessment::verdict) < std::ssize(answers)) {
    account(trials, search, point, search.scope_of(properties, scout_plants), options.confidence,
            tuning);
  }
  return tuning;
}

}  // namespace ltlpc::runtime
