#include "ltlpc/runtime/tune.hpp"

#include <algorithm>
#include <numeric>

#include "decide/loop/loop_numbers.hpp"
#include "tune/search.hpp"

namespace ltlpc::runtime {
namespace {

using Scope = Trials::Scope;

/// The plants that are tuned for one by one, to tell doubt from a conflict, and the share of them
/// that must succeed for doubt.
constexpr Index single_plants = 16;
constexpr double attainable_share = 0.2;
/// The plants by which the properties in a conflict are told.
constexpr Index conflict_plants = 5;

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
  for (Index k = 0; k < plants; ++k)
    served += search.can_serve({{k}, scope.properties}, 1, point) ? 1 : 0;
  tuning.attainable = served / static_cast<double>(plants);
  if (!tuning.joint.bound) tuning.attainable = std::max(tuning.attainable, tuning.joint.inside);
  tuning.obstacle = tuning.attainable >= attainable_share ? more_data
                    : trials(point, scope).runs < 0.5     ? unstable
                                                          : conflict;
  if (tuning.obstacle != conflict) return;
  // A property stays if the others can be met without it.
  for (std::size_t place = scope.properties.size(); place-- > 0 && scope.properties.size() > 1;) {
    Scope others = scope;
    others.properties.erase(others.properties.begin() + static_cast<Index>(place));
    if (!search.can_serve(others, attainable_share)) scope = others;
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
  Search search(trials, std::ranges::all_of(spec.properties, &compiler::Property::is_convex),
                options);
  Scope all{std::vector<Index>(trials.plants()), std::vector<std::size_t>(spec.properties.size())};
  std::ranges::iota(all.plants, 0);
  std::ranges::iota(all.properties, 0);
  Vector point = search.best(all);
  // Gentler values may serve as well, and stay where the records can vouch for them.
  const Scope tested{all.plants, all.properties, true};
  if (trials(point, tested).holds < std::min(trials(point, all).holds, options.confidence)) {
    const Vector gentler = search.best(tested);
    if (trials(gentler, tested).holds > options.confidence) point = gentler;
  }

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
    account(trials, search, point, all.leading(conflict_plants), options.confidence, tuning);
  }
  return tuning;
}

}  // namespace ltlpc::runtime
