#include "decide/sampled_mass.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "ltlpc/solver/orthogonal.hpp"
#include "ltlpc/solver/statistics.hpp"

namespace ltlpc::runtime {
namespace {

using compiler::Decider;

constexpr double default_error = 2e-3;
/// Independent scrambles, whose scatter gives the error. Each has a decider of its own, so nothing
/// depends on which thread runs which.
constexpr std::size_t lanes = 16;
constexpr Index first_round = 128;
constexpr Index pilot_draws = 64;
constexpr Index batch = 64;

/// The shares of the budget for one draw, and for the pilot.
std::uint64_t draw_budget(const VerifyOptions& options) { return options.budget / 40; }
std::uint64_t pilot_budget(const VerifyOptions& options) { return options.budget / 10; }

/// The work of one draw, before it is decided.
std::uint64_t drawing_cost(const solver::Distribution& responses) {
  std::uint64_t cost = 0;
  for (const solver::GaussianMixture& block : responses) {
    const solver::GaussianMixture::Component& first = block.components.front();
    cost += 1500 + (first.gaussian.factor.size() + first.map->linear.size()) / 2;
  }
  return cost;
}

/// The direction in which the response must move to violate the property less, under its witness.
Vector way_out(const Question& question, Decider& decider, const Vector& response,
               std::uint64_t budget) {
  Vector normal = Vector::Zero(response.size());
  const auto witness = decider.examine(response, budget).witness;
  const auto broken = witness ? question.broken_by(*witness) : std::nullopt;
  if (!broken || broken->b.size() == 0) return normal;
  const Vector slacks = broken->b - broken->H * response;
  const double nearly_tight = 2 * slacks.minCoeff();
  for (Index row = 0; row < slacks.size(); ++row) {
    if (slacks[row] <= nearly_tight) normal += broken->H.row(row).transpose();
  }
  return normal.stableNormalized();
}

struct Pilot {
  /// A direction of the response that tends to cross the property's boundary; 0 if none is known.
  Vector direction;
  Index draws = 0;
  Index decided = 0;
};

/// Decides a few draws, which also fills the decider's caches.
Pilot run_pilot(const Question& question, Decider& decider, const VerifyOptions& options) {
  constexpr int most_witnesses = 12;
  Pilot pilot{Vector::Zero(question.layout.size())};
  int witnesses = 0;
  const std::uint64_t seed = solver::subseed(options.execution.seed, lanes);
  for (const solver::Draw& draw : solver::draw(question.responses, seed, 0, pilot_draws)) {
    const Vector response = draw.point(question.responses);
    const Verdict verdict = decider.verdict(response, draw_budget(options));
    ++pilot.draws;
    pilot.decided += verdict == Verdict::undecided ? 0 : 1;
    if (verdict == Verdict::violated && witnesses++ < most_witnesses) {
      const Vector normal = way_out(question, decider, response, draw_budget(options));
      pilot.direction += (normal.dot(pilot.direction) < 0 ? -1 : 1) * normal;
    }
    if (decider.work() >= pilot_budget(options)) break;
  }
  return pilot;
}

/// The same law, with each factor reflected so that its first column moves the response along the
/// direction. Sobol points are most even on their first axis.
struct Turned {
  solver::Distribution responses;
  /// For each block and component.
  std::vector<std::vector<solver::Reflection>> mirrors;
};

Turned turned(const solver::Distribution& responses, const Vector& direction) {
  Turned result{responses};
  Index first = 0;
  for (solver::GaussianMixture& block : result.responses) {
    const Index size = block.components.front().map->linear.rows();
    auto& mirrors = result.mirrors.emplace_back();
    for (auto& [weight, gaussian, map] : block.components) {
      const Vector slope = map->linear.transpose() * direction.segment(first, size);
      mirrors.emplace_back(gaussian.factor.transpose() * slope).turn(gaussian.factor);
    }
    first += size;
  }
  return result;
}

struct Lane {
  Decider decider;
  std::uint64_t seed = 0;
  std::vector<Verdict> verdicts;

  /// Decides draws until it has `count`, or its work reaches `limit`.
  void extend(const solver::Distribution& responses, Index count, std::uint64_t limit,
              std::uint64_t budget_each) {
    const std::uint64_t cost = drawing_cost(responses);
    while (std::ssize(verdicts) < count) {
      for (const solver::Draw& draw : solver::draw(responses, seed, std::ssize(verdicts), batch)) {
        if (!verdicts.empty() && decider.work() + cost * verdicts.size() >= limit) return;
        verdicts.push_back(decider.verdict(draw.point(responses), budget_each));
      }
    }
  }
};

struct DrawCount {
  solver::Mass mass;
  Index draws = 0;
  Index undecided = 0;
};

/// Counts as many draws of each lane as the shortest has.
DrawCount count_draws(const std::vector<Lane>& all) {
  Index each = std::ssize(all.front().verdicts);
  for (const Lane& lane : all) each = std::min(each, std::ssize(lane.verdicts));
  DrawCount result{.draws = each * static_cast<Index>(lanes)};
  Vector held(lanes);
  for (std::size_t i = 0; i < lanes; ++i) {
    const std::span counted(all[i].verdicts.data(), static_cast<std::size_t>(each));
    held[static_cast<Index>(i)] = static_cast<double>(std::ranges::count(counted, Verdict::holds));
    result.undecided += std::ranges::count(counted, Verdict::undecided);
  }
  const auto draws = static_cast<double>(result.draws);
  // The lanes can agree by chance, since Sobol points fix a count to within one: add that 1/4.
  const double scatter =
      std::hypot(solver::replicate_mean(held).error * lanes, std::sqrt(0.25 * lanes));
  solver::Mass& mass = result.mass;
  mass.error = std::min(1.0, (scatter + static_cast<double>(result.undecided)) / draws);
  // A side of mass 3/n escapes n draws one time in twenty.
  const bool one_sided = held.sum() == 0 || held.sum() == draws;
  const double inside = held.sum() == 0 ? 3 : (held.sum() == draws ? draws - 3 : held.sum());
  mass.inside = inside / draws;
  mass.outside = (draws - inside) / draws;
  mass.bound = one_sided && result.undecided == 0;
  return result;
}

bool is_enough(const DrawCount& counted, const VerifyOptions& options) {
  const solver::Mass& mass = counted.mass;
  const double error = options.error.value_or(default_error);
  if (!mass.bound) return mass.error <= error;
  return std::min(mass.inside, mass.outside) <= error &&
         verdict_of(mass, options.confidence) != Verdict::undecided;
}

std::optional<solver::Draw> first_violator(const std::vector<Lane>& all, const Turned& law) {
  for (const Lane& lane : all) {
    const auto found = std::ranges::find(lane.verdicts, Verdict::violated);
    if (found == lane.verdicts.end()) continue;
    solver::Draw draw =
        solver::draw(law.responses, lane.seed, found - lane.verdicts.begin(), 1).front();
    for (std::size_t block = 0; block < draw.normals.size(); ++block) {
      draw.normals[block] = law.mirrors[block][draw.components[block]](draw.normals[block]);
    }
    return draw;
  }
  return std::nullopt;
}

std::string first_obstacle(const std::vector<Lane>& all) {
  for (const Lane& lane : all) {
    if (!lane.decider.obstacle().empty()) return lane.decider.obstacle();
  }
  return {};
}

}  // namespace

SampledMass sampled_mass(const Question& question, const VerifyOptions& options) {
  Decider decider(question.spec, question.property, question.layout);
  const Pilot pilot = run_pilot(question, decider, options);
  if (pilot.decided == 0) {
    return {.mass = {.inside = 0, .outside = 1, .error = 1, .converged = false},
            .sampling = {pilot.draws, pilot.draws, decider.obstacle(), true}};
  }
  const Turned law = turned(question.responses, pilot.direction);
  const std::uint64_t limit = decider.work() + (options.budget - pilot_budget(options)) / lanes;
  std::vector<Lane> all;
  for (std::size_t i = 0; i < lanes; ++i)
    all.push_back({decider, solver::subseed(options.execution.seed, i)});

  DrawCount counted;
  for (Index count = first_round;; count *= 2) {
    options.execution.for_each(lanes, [&](std::size_t i) {
      all[i].extend(law.responses, count, limit, draw_budget(options));
    });
    counted = count_draws(all);
    counted.mass.converged = is_enough(counted, options);
    if (counted.mass.converged || counted.draws < count * static_cast<Index>(lanes)) break;
    // More draws do not shrink the share that is undecided.
    const double undecided =
        static_cast<double>(counted.undecided) / static_cast<double>(counted.draws);
    if (undecided > std::max(options.error.value_or(default_error), counted.mass.error - undecided))
      break;
    const double ratio = options.error.value_or(default_error) / counted.mass.error;
    options.execution.report("deciding plants", std::min(1.0, ratio * ratio));
  }
  return {counted.mass,
          first_violator(all, law),
          {counted.draws, counted.undecided, first_obstacle(all), !counted.mass.converged}};
}

}  // namespace ltlpc::runtime
