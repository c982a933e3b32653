#include "decide/loop/loop_numbers.hpp"

#include <algorithm>
#include <limits>

#include "decide/drawn_tally.hpp"
#include "decide/loop/drawn_loop.hpp"
#include "decide/loop/sensor_noise.hpp"
#include "ltlpc/solver/sampling.hpp"
#include "ltlpc/solver/statistics.hpp"

namespace ltlpc::runtime {
namespace {

using compiler::LoopCase;
using compiler::LoopDecider;
using compiler::LoopOutcome;

/// The steps that it takes to close one loop.
constexpr std::uint64_t closing_work = 50'000;
/// The plants that are asked whether they meet the premises, and searched for a counterexample.
constexpr Index premise_plants = 16;
constexpr Index witness_plants = 2048;

/// One property, for plants that come in lanes.
class PropertyJudge {
 public:
  PropertyJudge(const compiler::Specification& spec, const compiler::Property& property,
                const Identified& plant, const VerifyOptions& options)
      : noise(spec, property, plant), seed_(options.execution.seed) {
    const LoopDecider::Effort effort{plant.is_learned() ? 3e-4 : 1e-6, 1 << 17,
                                     options.budget / 40};
    for (Index lane = 0; lane < tally_lanes; ++lane) deciders.emplace_back(spec, property, effort);
  }

  LoopOutcome operator()(const DrawnLoop& loop, std::size_t lane) {
    return loop.decide(deciders[lane],
                       noise(solver::subseed(seed_, lane + tally_lanes * runs_[lane]++)));
  }

  SensorNoise noise;
  std::vector<LoopDecider> deciders;

 private:
  std::uint64_t seed_;
  std::array<std::uint64_t, tally_lanes> runs_{};
};

/// The quantiles of each row of what the lanes noted, one column after another.
std::vector<std::array<double, 3>> quantiles_of_rows(std::span<const std::vector<double>> noted,
                                                     Index rows) {
  std::vector<double> all;
  for (const std::vector<double>& own : noted) all.append_range(own);
  std::vector<std::array<double, 3>> quantiles;
  for (const auto row : Matrix::Map(all.data(), rows, std::ssize(all) / rows).rowwise())
    quantiles.push_back(solver::sample_quantiles(row));
  return quantiles;
}

/// How one lane's loops were decided.
struct Cases {
  /// For each LoopCase, of those that are decided or open for that; and then the other open ones.
  Eigen::Array<double, 8, 1> counts = Eigen::Array<double, 8, 1>::Zero();

  void add(const LoopOutcome& outcome) {
    const bool is_open = outcome.basis == LoopCase::open || outcome.basis == LoopCase::cut;
    const bool agrees = is_open == (outcome.verdict == Verdict::undecided);
    if (agrees || !is_open) ++counts[agrees ? static_cast<Index>(outcome.basis) : 7];
    if (!agrees && is_open) ++counts[static_cast<Index>(LoopCase::linear)];
  }
  [[nodiscard]] double share(LoopCase basis) const {
    return counts[static_cast<Index>(basis)] / counts.sum();
  }
  [[nodiscard]] double curved() const { return counts[7] / counts.sum(); }
};

/// Whether no probable loop meets the whole property's premise; it notes the others that none does.
bool is_vacuous(const compiler::Specification& spec, const Identified& plant, std::uint64_t seed,
                PropertyJudge& judge, Sampling& sampling) {
  bool vacuous = true;
  const std::vector<compiler::Plant> plants = probable_plants(plant, premise_plants, seed);
  for (Index k = 0; k < premise_plants && (vacuous || !sampling.unmet_premises.empty()); ++k) {
    const compiler::ClosedLoop loop(spec, spec.loop->controller, plants[k]);
    compiler::Decision decision = judge.deciders[0].explain(loop, judge.noise(seed + k));
    vacuous = vacuous && decision.reason == compiler::Obstacle::vacuous;
    const LoopOutcome outcome = judge.deciders[0](loop, judge.noise(seed + k));
    if (k == 0 && outcome.verdict == Verdict::holds && outcome.basis == LoopCase::linear)
      sampling.unmet_premises = decision.notes;
    std::erase_if(sampling.unmet_premises, [&](const std::string& note) {
      return !std::ranges::contains(decision.notes, note);
    });
  }
  return vacuous;
}

}  // namespace

Numbers loop_numbers(const compiler::Specification& spec, const compiler::Property& property,
                     const Identified& whole, const VerifyOptions& options,
                     Assessment& assessment) {
  spec.loop->require_tuned();
  const Identified plant = for_verdicts(whole);
  PropertyJudge judge(spec, property, plant, options);
  const std::vector<std::size_t> nodes =
      property.is_convex() ? judge.deciders[0].nodes() : std::vector<std::size_t>();
  std::vector<Cases> cases(tally_lanes);
  std::vector<std::vector<double>> reaches(tally_lanes);
  const auto decide = [&](const DrawnPlant& drawn, std::size_t lane) {
    // Another draw of one plant's weights costs as much as another plant, and tells less.
    const Index draws = judge.noise.is_wanted() ? drawn.parameters[0].cols() : 1;
    Outcome outcome{.slacks = {Matrix(nodes.size(), draws), Matrix(nodes.size(), draws)},
                    .is_random = judge.noise.is_wanted()};
    for (Index draw = 0; draw < draws; ++draw) {
      const LoopOutcome own =
          judge({spec, spec.loop->controller, runs_of(spec, drawn, draw)}, lane);
      if (own.verdict == Verdict::holds) outcome.holds += 1.0 / draws;
      if (own.verdict == Verdict::violated) outcome.fails += 1.0 / draws;
      outcome.work += closing_work + own.work;
      cases[lane].add(own);
      for (const Vector* ends : {&own.lowest, &own.highest})
        reaches[lane].insert(reaches[lane].end(), ends->begin(), ends->end());
      if (own.verdict == Verdict::undecided && own.is_out_of_work)
        outcome.obstacle = "the search for a counterexample used up its budget";
      if (nodes.empty()) continue;
      outcome.slacks.low.col(draw) = own.low;
      // The median lies half way between the two.
      outcome.slacks.high.col(draw) = own.high.cwiseMin(std::numeric_limits<double>::max());
    }
    return outcome;
  };
  Numbers numbers = tally(plant, options, nodes, assessment.sampling, decide);

  Cases all;
  for (const Cases& own : cases) all.counts += own.counts;
  const Index inputs = std::ssize(spec.inputs);
  const auto reach = quantiles_of_rows(reaches, 2 * inputs);
  const LoopShares& shares = assessment.loop.emplace(LoopShares{
      all.share(LoopCase::unstable), all.share(LoopCase::pinned),
      all.share(LoopCase::simulated) + all.share(LoopCase::replayed), all.share(LoopCase::open),
      all.share(LoopCase::cut), Vector::NullaryExpr(inputs, [&](Index i) { return reach[i][1]; }),
      Vector::NullaryExpr(inputs, [&](Index i) { return reach[inputs + i][1]; })});
  if (shares.cut > all.curved()) numbers.neither = Cause::budget;
  if (shares.open > std::max(shares.cut, all.curved())) numbers.neither = Cause::saturation;

  const std::uint64_t seed = options.execution.seed;
  if (!property.is_convex() && is_vacuous(spec, plant, seed, judge, assessment.sampling))
    assessment.findings.push_back({Cause::vacuous, Status::warning});
  return numbers;
}

std::optional<Counterexample> loop_counterexample(const compiler::Specification& spec,
                                                  const compiler::Property& property,
                                                  const Identified& plant,
                                                  const VerifyOptions& options) {
  PropertyJudge judge(spec, property, plant, options);
  const std::uint64_t seed = options.execution.seed;
  const Index count = std::min(
      plant.is_sample() ? std::ssize(plant.blocks[0].members) : witness_plants, witness_plants);
  for (Index k = 0; k < count; ++k) {
    const DrawnPlant drawn(plant, k, 1, seed);
    const compiler::ClosedLoop loop(spec, spec.loop->controller, drawn.plant(0));
    const Rows noise = judge.noise(seed + k);
    if (judge.deciders[0](loop, noise).verdict != Verdict::violated) continue;
    compiler::Decision decision = judge.deciders[0].explain(loop, noise);
    if (!decision.witness) continue;
    Counterexample found{.witness = std::move(*decision.witness), .notes = decision.notes};
    for (const Member* member : drawn.members) found.models.push_back(*member);
    for (const Matrix& parameters : drawn.parameters) found.parameters.emplace_back(parameters);
    return found;
  }
  return std::nullopt;
}

LoopSummary loop_summary(const compiler::Specification& spec, const Identified& plant,
                         const VerifyOptions& options) {
  spec.loop->require_tuned();
  std::vector<std::vector<double>> margins(tally_lanes);
  const auto judge = [&](const DrawnPlant& drawn, std::size_t lane) {
    Outcome outcome{.holds = 1, .work = closing_work};
    compiler::Stability least{true, HUGE_VAL, 0, HUGE_VAL};
    for (const auto& faces : DrawnLoop(spec, spec.loop->controller, runs_of(spec, drawn)).runs) {
      bool is_lost = true;
      for (const compiler::ClosedLoop& face : faces) {
        const compiler::Stability& own = face.stability();
        is_lost = is_lost && !own.stable;
        if (!own.stable) outcome.holds = 0;
        least.gain_margin = std::min(least.gain_margin, own.gain_margin);
        least.lower_gain_margin = std::max(least.lower_gain_margin, own.lower_gain_margin);
        least.phase_margin = std::min(least.phase_margin, own.phase_margin);
      }
      if (is_lost) outcome.fails = 1;
    }
    margins[lane].insert(margins[lane].end(),
                         {least.gain_margin, least.lower_gain_margin, least.phase_margin});
    return outcome;
  };
  Sampling sampling;
  const solver::Mass stable = tally(for_verdicts(plant), options, {}, sampling, judge).mass;
  if (spec.loop->controlled.size() > 1) return {stable};
  const auto quantiles = quantiles_of_rows(margins, 3);
  return {stable, quantiles[0], quantiles[1], quantiles[2]};
}

solver::Mass joint_mass(const compiler::Specification& spec, const Identified& plant,
                        const VerifyOptions& options) {
  std::vector<PropertyJudge> judges;
  for (const compiler::Property& property : spec.properties)
    judges.emplace_back(spec, property, plant, options);
  const auto judge = [&](const DrawnPlant& drawn, std::size_t lane) {
    const DrawnLoop loop(spec, spec.loop->controller, runs_of(spec, drawn));
    Outcome outcome{.holds = 1, .work = closing_work};
    for (PropertyJudge& own : judges) {
      const LoopOutcome found = own(loop, lane);
      outcome.work += found.work;
      outcome.is_random = outcome.is_random || own.noise.is_wanted();
      if (found.verdict != Verdict::holds) outcome.holds = 0;
      if (found.verdict == Verdict::violated) outcome.fails = 1;
    }
    return outcome;
  };
  Sampling sampling;
  return tally(for_verdicts(plant), options, {}, sampling, judge).mass;
}

}  // namespace ltlpc::runtime
