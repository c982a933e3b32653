#include "design/plan.hpp"

#include <algorithm>
#include <cmath>

#include "decide/loop/loop_records.hpp"
#include "design/choice.hpp"
#include "design/form.hpp"
#include "design/patterns.hpp"
#include "ltlpc/runtime/free_signals.hpp"
#include "ltlpc/runtime/wording.hpp"

namespace ltlpc::runtime {
namespace {

/// The share of the test ranges that is used while nothing is known. Two widenings by the tested
/// width then reach the ends of a range that has rest in its middle.
constexpr double first_share = 0.125;
/// The share of an input that is random where the model is learned, so that the checks can catch a
/// wrong one. The best input for a decision is often a constant, on which every model fits.
constexpr double learned_probe = 0.25;
/// The same under a declared model, in a run: constants would let a wrong one pass every check.
constexpr double declared_probe = 0.125;
/// The random part leaves some room, for what follows it to begin in.
constexpr double lead_load = 0.95;
/// Less information than this, over what rest gives, narrows no variance by 1%.
constexpr double least_information = 0.01;
/// The risks of a run's experiments add up, and it usually takes a few that go near a bound.
constexpr double risk_in_a_run = 0.02;
/// With fewer loops that settle, nothing is foreseen.
constexpr Index fewest_loops = 32;

Rows weather_of(const compiler::Specification& spec, const Knowledge& knowledge) {
  if (!knowledge.verification) return {};
  return expected_disturbances(spec, *knowledge.verification->posterior.records);
}

}  // namespace

Plan::Plan(const compiler::Specification& spec, const Knowledge& knowledge,
           const DesignOptions& options, const Setting& setting)
    : spec_(spec),
      options_(options),
      unattended_(setting.unattended),
      test_ranges_(spec, options, weather_of(spec, knowledge)),
      limits_(test_ranges_) {
  std::vector<OutputBound> bounds = output_bounds(spec, options);
  careful_ = !options.may_exceed && !bounds.empty();
  const Identified* plant = knowledge.usable() ? &knowledge.verification->posterior : nullptr;
  if (plant != nullptr) {
    solver::Execution execution = options.verify.execution;
    questions_.emplace(spec, *knowledge.verification, execution.seed);
    execution.seed = solver::subseed(execution.seed, 5);
    forecast_.emplace(spec, plant->rival ? *plant->rival : *plant, options.rows,
                      piece_rows(questions_->whitened, options), execution);
    judge_stability(*plant, setting.before.size() > 0);
    if (forecast_->draws() < fewest_loops) forecast_.reset();
    if (!forecast_) questions_.reset();
  }
  const bool foresees = forecast_ && !knowledge.level_unknown;
  const bool is_learned = foresees && !spec.linear && (plant->is_learned() || plant->rival);
  if (careful_ && (!foresees || is_learned))
    narrow_limits(is_learned ? plant : nullptr, weather_of(spec, knowledge));
  if (knowledge.level_unknown)
    std::erase_if(bounds, [](const OutputBound& bound) { return reads_level(bound.comparison); });
  if (!forecast_ || bounds.empty()) return;
  if (careful_ && is_learned && spec.loop) bound_controllers(*plant, bounds);
  const bool goes_on = !spec.records.start_at_rest && setting.before.size() > 0;
  safety_.emplace(*forecast_, std::move(bounds), limits_.home(), options.rows,
                  goes_on ? with_disturbances_at_rest(spec, setting.before) : Rows(),
                  plant->records->empty(), unattended_ ? risk_in_a_run : experiment_risk);
}

void Plan::judge_stability(const Identified& plant, bool has_run) {
  const double chance = forecast_->unstable();
  if (chance <= experiment_risk / 2) return;
  // No setpoint makes a loop stable, so an experiment adds no risk to one that is running.
  const bool is_new = !has_run && loop_records(spec_, {}, plant, 0).logged.records->empty();
  const bool refuses =
      !options_.may_exceed && (chance > 0.5 || ((careful_ || unattended_) && is_new));
  unstable_ = {refuses ? Remark::Kind::too_unstable : Remark::Kind::may_be_unstable, {}, chance};
}

void Plan::narrow_limits(const Identified* learned, const Rows& disturbances) {
  DesignOptions narrow{.hold = options_.hold};
  for (const Index f : designed_signals(spec_)) {
    const auto [least, greatest] = limits_.range(f);
    double lower = std::lerp(limits_.home()[f], least, first_share);
    double upper = std::lerp(limits_.home()[f], greatest, first_share);
    if (learned != nullptr) {
      // A learned plant is trusted as far as a verdict trusts it.
      const std::optional<Index> input = plant_input(spec_, f);
      const TestedRange tested =
          input ? learned->summary.inputs[*input] : TestedRange{least, greatest};
      lower = std::clamp(2 * tested.lower - tested.upper, least, lower);
      upper = std::clamp(2 * tested.upper - tested.lower, upper, greatest);
    }
    narrow.ranges.push_back({spec_.seen().inputs[f].name, lower, upper});
    if (lower > least || upper < greatest)
      narrowed_ = {learned != nullptr ? Remark::Kind::grows : Remark::Kind::starts_small};
  }
  limits_ = InputLimits(spec_, narrow, disturbances);
}

void Plan::bound_controllers(const Identified& learned, std::vector<OutputBound>& bounds) {
  for (Index signal = std::ssize(spec_.outputs); const Index i : spec_.loop->controlled) {
    const TestedRange& tested = learned.summary.inputs[i];
    const double width = spec_.inputs[i].upper - spec_.inputs[i].lower;
    const double reach = std::max(1.5 * (tested.upper - tested.lower), first_share * width / 2);
    for (const double sign : {1, -1}) {
      const double room = sign > 0 ? spec_.inputs[i].upper - forecast_->levels()(0, signal)
                                   : forecast_->levels()(0, signal) - spec_.inputs[i].lower;
      if (reach >= room) continue;
      bounds.push_back({{}, {{{compiler::Term::Kind::swing, signal, 0, sign}}, reach}});
      narrowed_ = {Remark::Kind::grows};
    }
    ++signal;
  }
}

Index Plan::longest_hold() const {
  if (spec_.declares_dynamics()) return 0;
  const Index most = options_.rows / 3;
  if (!questions_) return most;
  // A tolerance of 1 leaves the dead time and three time constants.
  Index slowest = 0;
  for (const Identified::Block& block : questions_->whitened.posterior().blocks)
    slowest = std::max(slowest, settling_of(block, 0.99, 1));
  return std::min(slowest, most);
}

Rows Plan::random_input() const {
  const std::uint64_t seed = solver::subseed(options_.verify.execution.seed, 0);
  if (options_.multisine)
    return random_multisine(limits_, options_.rows, *options_.multisine, seed);
  if (options_.criterion == Criterion::none) return white_input(limits_, options_.rows, seed);
  return broad_input(limits_, options_.rows, longest_hold(), seed);
}

Rows Plan::random_lead() const {
  if (options_.multisine || (spec_.declares_dynamics() && !unattended_))
    return Rows(0, limits_.inputs());
  const Index piece = piece_rows(questions_->whitened, options_);
  const Index hold = options_.hold;
  const Index longest = std::min(longest_hold(), piece / 3);
  Index rows = std::lround((spec_.declares_dynamics() ? declared_probe : learned_probe) *
                           static_cast<double>(piece));
  if (!spec_.declares_dynamics())
    rows = std::max({rows, longest + piece / 8, std::min(4 * hold, piece - hold)});
  const Rows lead = broad_input(limits_, rows / hold * hold, longest,
                                solver::subseed(options_.verify.execution.seed, 1));
  return careful_ && safety_ && lead.rows() > 0 ? safety_->scaled(lead, lead_load) : lead;
}

Rows Plan::input(std::vector<Remark>& remarks) const {
  const Safety* kept = careful_ ? safety() : nullptr;
  const auto refuse = [](const Remark& why) { throw UnsafeExperiment(wording::sentence(why)); };
  if (unstable_ && unstable_->kind == Remark::Kind::too_unstable) refuse(*unstable_);
  if (unstable_) remarks.push_back(*unstable_);
  if (kept != nullptr && kept->obstacle()) refuse(*kept->obstacle());

  Rows inputs;
  if (questions_ && !questions_->open.empty() && options_.criterion != Criterion::none)
    inputs = chosen_input(*questions_, limits_, options_, random_lead(), kept);
  if (inputs.size() == 0) inputs = random_input();
  if (unattended_ || !options_.may_exceed) {
    inputs = limits_.parked(std::move(inputs));
    if (limits_.home() != spec_.seen().rest()) remarks.push_back({Remark::Kind::rest_excluded});
  }
  if (narrowed_) remarks.push_back(*narrowed_);
  if (!options_.may_exceed && !careful_) remarks.push_back({Remark::Kind::unbounded});
  if (kept == nullptr) return limits_.admitted(std::move(inputs));

  inputs = limits_.admitted(kept->scaled(std::move(inputs)));
  // The first rows stand for a long experiment.
  const Index rows = std::min(options_.rows, 4 * piece_rows(questions_->whitened, options_));
  const double gained = information(inputs.topRows(rows)) -
                        information(limits_.home().transpose().replicate(rows, 1));
  if (std::abs(gained) * static_cast<double>(options_.rows) <
          least_information * static_cast<double>(rows) &&
      !questions_->open.empty()) {
    const std::optional<Remark> cause = kept->excess(white_input(limits_, rows, 0));
    if (cause) refuse({Remark::Kind::safe_is_useless, cause->subject});
  }
  if (kept->doubt()) remarks.push_back(*kept->doubt());
  return inputs;
}

bool Plan::admits(const Rows& inputs) const {
  if (unstable_ && unstable_->kind == Remark::Kind::too_unstable) return false;
  return inputs.rows() == options_.rows && !limits_.first_breach(inputs) &&
         inputs.bottomRows<1>().isApprox(limits_.home().transpose()) &&
         !(careful_ && safety_ && safety_->excess(inputs));
}

double Plan::information(const Rows& inputs) const {
  double sum = 0;
  for (const Matrix& J : questions_->information(inputs)) sum += J.trace();
  return sum;
}

std::optional<Remark> Plan::why_futile(const Rows& inputs) const {
  if (questions_ && (questions_->open.empty() || information(inputs) > 1e-20)) return std::nullopt;
  const bool direct = spec_.model && !spec_.model->feedthrough;
  const Index first = (spec_.model ? spec_.model->delay : 0) + (direct ? 1 : 2);
  if (inputs.rows() < first) return Remark{Remark::Kind::too_short, {}, static_cast<double>(first)};
  if (!questions_) return std::nullopt;
  return Remark{Remark::Kind::moves_nothing};
}

}  // namespace ltlpc::runtime
