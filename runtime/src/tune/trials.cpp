#include "tune/trials.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "decide/coverage.hpp"
#include "decide/drawn_tally.hpp"
#include "decide/loop/sensor_noise.hpp"
#include "ltlpc/solver/sampling.hpp"
#include "ltlpc/solver/statistics.hpp"

namespace ltlpc::runtime {
namespace {

using compiler::LoopCase;
using compiler::LoopOutcome;

/// A search follows a loop until this share of its peak is left, or for so many times as long as
/// the plant takes to settle. What has not broken a property by then is taken to hold.
constexpr double search_tolerance = 1e-3;
constexpr Index patience = 4;
/// The steps of work that count as one loop.
constexpr std::uint64_t loop_work = 500'000;
constexpr double unstable_room = -2;
constexpr double pinned_room = -1.5;

/// Gains and times go by ratios, so a range of one sign is spread by its logarithm. One that starts
/// at 0 is spread by a cube.
double spread_over(const compiler::Tunable& tunable, double share) {
  const double low = tunable.lower;
  const double high = tunable.upper;
  if (low * high > 0) return low * std::pow(high / low, share);
  const double root = std::lerp(std::cbrt(low), std::cbrt(high), share);
  return root * root * root;
}

double squashed(double room) { return room / (1 + std::abs(room)); }

bool seems_to_hold(const LoopOutcome& outcome) {
  return outcome.verdict == Verdict::holds ||
         (outcome.verdict == Verdict::undecided && outcome.basis == LoopCase::cut);
}

bool is_known(const Identified& plant) {
  return std::ranges::all_of(plant.blocks, [](const Identified::Block& block) {
    return block.components.size() == 1 && block.components[0].parameters.factor.isZero(0);
  });
}

}  // namespace

Trials::Trials(const compiler::Specification& spec, const Identified& plant,
               const VerifyOptions& options)
    : spec_(spec), summary_(plant.summary), execution_(options.execution), deciders_(tally_lanes) {
  for (const compiler::Tunable& tunable : spec.loop->tunables) {
    if (!tunable.is_set) open_.push_back(&tunable);
  }
  std::vector<SensorNoise> sensors;
  for (const compiler::Property& property : spec.properties)
    sensors.emplace_back(spec, property, plant);
  const bool varies = !is_known(plant) || std::ranges::any_of(sensors, &SensorNoise::is_wanted);
  for (Index k = 0; k < (varies ? searched_plants : 1); ++k) {
    plants_.push_back(runs_of(spec, for_search(plant, k, execution_.seed)));
    std::vector<Rows>& own = noises_.emplace_back();
    for (const SensorNoise& noise : sensors)
      own.push_back(noise(solver::subseed(~execution_.seed, k)));
  }
  std::array<Index, 5> settlings{};
  for (std::size_t k = 0; k < settlings.size(); ++k)
    settlings[k] = plants_[k % plants_.size()][0][0].settling(5e-2, 1 << 14).value_or(1 << 9);
  std::ranges::sort(settlings);
  const compiler::LoopDecider::Effort effort{varies ? search_tolerance : 1e-6,
                                             std::max<Index>(patience * settlings[1], 1 << 10),
                                             options.budget / 4000};
  for (const compiler::Property& property : spec.properties) {
    for (auto& lane : deciders_) lane.emplace_back(spec, property, effort);
    units_.emplace_back(Vector::Ones(std::ssize(deciders_[0].back().nodes())));
  }
}

Vector Trials::values(const Vector& point) const {
  return Vector::NullaryExpr(dimension(), [&](Index k) {
    const compiler::Tunable& tunable = *open_[k];
    const double exact = spread_over(tunable, point[k]) / tunable.unit_size;
    const double size =
        std::min(std::abs(exact), (tunable.upper - tunable.lower) / tunable.unit_size);
    const double scale = std::pow(10, 2 - std::floor(std::log10(size / 2)));
    const double rounded = std::isnormal(scale) ? std::round(exact * scale) / scale : exact;
    return std::clamp(rounded * tunable.unit_size, tunable.lower, tunable.upper);
  });
}

compiler::Specification Trials::with_values(const Vector& point) const {
  compiler::ParseOptions options = spec_.options;
  const Vector chosen = values(point);
  for (Index k = 0; k < chosen.size(); ++k)
    options.values.emplace_back(open_[k]->name, open_[k]->text(chosen[k]));
  compiler::Specification tuned =
      compiler::parse_specification(spec_.source.text, spec_.source.name, std::move(options));
  tuned.set_period(summary_.period);
  std::vector<std::string> names;
  for (const compiler::Property& property : spec_.properties) names.push_back(property.name);
  tuned.keep_properties(names);
  return tuned;
}

double Trials::room_of(const LoopOutcome& outcome, std::size_t property) const {
  // A curve may leave even stability open.
  if (outcome.basis == LoopCase::unstable)
    return outcome.verdict == Verdict::violated ? unstable_room : (unstable_room + pinned_room) / 2;
  if (outcome.basis == LoopCase::pinned) return pinned_room - squashed(outcome.overrun) / 2;
  double room = 1e6;
  for (Index k = 0; k < outcome.low.size(); ++k) {
    const double slack = std::isfinite(outcome.low[k]) ? outcome.low[k] : outcome.high[k];
    // A tie, as of y >= rest(y) at t = 0, is the same for all values.
    if (slack != 0) room = std::min(room, std::max(slack / units_[property][k], -1e6));
  }
  if (!seems_to_hold(outcome)) room = std::min(room, 0.0) - outcome.overrun / 4;
  // A loop that settles is the safer choice.
  return squashed(outcome.basis == LoopCase::cut ? std::min({room, room / 2, 0.5}) : room);
}

double Trials::tested_room(const LoopOutcome& outcome) const {
  double room = 1;
  for (const Finding& finding : range_findings(spec_, {outcome.lowest, outcome.highest}, summary_))
    room = std::fmin(room, std::max(1 - finding.size / finding.reference, -1e6));
  return room;
}

Trials::Result Trials::operator()(const Vector& point, const Scope& scope) {
  const Vector chosen = values(point);
  const auto [entry, is_new] = candidates_.try_emplace({chosen.begin(), chosen.end()});
  Candidate& candidate = entry->second;
  try {
    if (is_new) candidate.loop = with_values(point).loop;
  } catch (const grammar::SourceError&) {
    // Such as a time of 0 at the end of its range.
  }
  const Index count = std::ssize(scope.plants);
  if (!candidate.loop) return {.room = 2 * unstable_room, .rooms = Vector::Ones(count)};
  std::vector<Index> untried;
  for (const Index k : scope.plants) {
    if (candidate.outcomes.try_emplace(k).second) untried.push_back(k);
  }
  execution_.for_each(std::min<std::size_t>(tally_lanes, untried.size()), [&](std::size_t lane) {
    for (std::size_t place = lane; place < untried.size(); place += tally_lanes) {
      const Index k = untried[place];
      const DrawnLoop loop(spec_, candidate.loop->controller, plants_[k]);
      for (std::size_t p = 0; p < units_.size(); ++p)
        candidate.outcomes.at(k).push_back(loop.decide(deciders_[lane][p], noises_[k][p]));
    }
  });
  for (const Index k : untried) {
    std::uint64_t work = 0;
    for (const LoopOutcome& outcome : candidate.outcomes.at(k)) work += outcome.work;
    loops_ += static_cast<Index>(1 + work / loop_work);
  }

  Result result;
  Vector rooms = Vector::Ones(count);
  for (Index k = 0; k < count; ++k) {
    bool holds = true;
    for (const std::size_t p : scope.properties) {
      const LoopOutcome& outcome = candidate.outcomes.at(scope.plants[k])[p];
      holds = holds && seems_to_hold(outcome);
      rooms[k] = std::min(rooms[k], room_of(outcome, p));
      if (const double left = scope.keeps_tested ? tested_room(outcome) : 1; left < 0) {
        holds = false;
        rooms[k] = std::min(rooms[k], squashed(left));
      }
    }
    result.holds += holds ? 1 : 0;
    result.runs += rooms[k] > pinned_room ? 1 : 0;
  }
  result.holds /= static_cast<double>(count);
  result.runs /= static_cast<double>(count);
  result.rooms = rooms;
  std::sort(rooms.begin(), rooms.end());
  result.room = 0.8 * rooms.head((count + 3) / 4).mean() + 0.2 * rooms.mean();
  return result;
}

// Where no values give a comparison room, its unit is its usual shortfall.
void Trials::update_units() {
  for (std::size_t p = 0; p < units_.size(); ++p) {
    for (Index k = 0; k < units_[p].size(); ++k) {
      std::vector<double> slacks;
      for (const auto& [values, candidate] : candidates_) {
        if (candidate.outcomes.empty()) continue;
        const LoopOutcome& outcome = candidate.outcomes.begin()->second[p];
        // A slack that is not exact may be far less.
        const double slack = std::max(outcome.low[k], std::min(outcome.high[k], 0.0));
        if (std::isfinite(slack) && slack != 0) slacks.push_back(slack);
      }
      if (slacks.empty()) continue;
      const double most = std::ranges::max(slacks);
      units_[p][k] =
          most > 0 ? most
                   : -solver::sample_quantiles(Vector::Map(slacks.data(), std::ssize(slacks)))[1];
    }
  }
}

}  // namespace ltlpc::runtime
