#include "design/plan.hpp"

#include <algorithm>
#include <cmath>

#include "design/choice.hpp"
#include "design/form.hpp"
#include "design/patterns.hpp"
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

}  // namespace

Plan::Plan(const compiler::Specification& spec, const Knowledge& knowledge,
           const DesignOptions& options, const Setting& setting)
    : spec_(spec), options_(options), unattended_(setting.unattended), limits_(spec, options) {
  std::vector<OutputBound> bounds = output_bounds(spec, options);
  careful_ = !options.may_exceed && !bounds.empty();
  if (careful_) narrow_limits(knowledge);
  if (!knowledge.usable()) return;
  const Identified& plant = knowledge.verification->posterior;
  solver::Execution execution = options.verify.execution;
  questions_.emplace(spec, *knowledge.verification, execution.seed);
  execution.seed = solver::subseed(execution.seed, 5);
  forecast_.emplace(spec, plant.rival ? *plant.rival : plant, options.rows, execution);
  if (bounds.empty()) return;
  safety_.emplace(*forecast_, std::move(bounds), limits_.home(), options.rows,
                  spec.records.start_at_rest ? Rows() : setting.before);
}

void Plan::narrow_limits(const Knowledge& knowledge) {
  const Identified* plant = knowledge.usable() ? &knowledge.verification->posterior : nullptr;
  if (plant != nullptr && !plant->is_learned() && !plant->rival) return;
  DesignOptions narrow{.hold = options_.hold};
  for (Index i = 0; i < limits_.inputs(); ++i) {
    const auto [least, greatest] = limits_.range(i);
    double lower = std::lerp(limits_.home()[i], least, first_share);
    double upper = std::lerp(limits_.home()[i], greatest, first_share);
    if (plant != nullptr) {
      // A learned plant is trusted as far as a verdict trusts it.
      const TestedRange& tested = plant->summary.inputs[i];
      lower = std::clamp(2 * tested.lower - tested.upper, least, lower);
      upper = std::clamp(2 * tested.upper - tested.lower, upper, greatest);
    }
    narrow.ranges.push_back({spec_.inputs[i].name, lower, upper});
    if (lower > least || upper < greatest)
      narrowed_ = {plant != nullptr ? Remark::Kind::grows : Remark::Kind::starts_small};
  }
  limits_ = InputLimits(spec_, narrow);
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
  const Index piece = piece_rows(questions_->whitened, limits_, options_);
  const Index hold = options_.hold;
  const Index longest = std::min(longest_hold(), piece / 3);
  Index rows = std::lround((spec_.declares_dynamics() ? declared_probe : learned_probe) *
                           static_cast<double>(piece));
  if (!spec_.declares_dynamics())
    rows = std::max({rows, longest + piece / 8, std::min(4 * hold, piece - hold)});
  const Rows lead = broad_input(limits_, rows / hold * hold, longest,
                                solver::subseed(options_.verify.execution.seed, 1));
  return careful_ && lead.rows() > 0 ? safety_->scaled(lead, lead_load) : lead;
}

Rows Plan::input(std::vector<Remark>& remarks) const {
  const Safety* kept = careful_ ? safety() : nullptr;
  const auto refuse = [](const Remark& why) { throw UnsafeExperiment(wording::sentence(why)); };
  if (kept != nullptr && kept->obstacle()) refuse(*kept->obstacle());

  Rows inputs;
  if (questions_ && !questions_->open.empty() && options_.criterion != Criterion::none)
    inputs = chosen_input(spec_, *questions_, limits_, options_, random_lead(), kept);
  if (inputs.size() == 0) inputs = random_input();
  if (unattended_ || !options_.may_exceed) {
    inputs = limits_.parked(std::move(inputs));
    if (limits_.home() != spec_.rest()) remarks.push_back({Remark::Kind::rest_excluded});
  }
  if (narrowed_) remarks.push_back(*narrowed_);
  if (!options_.may_exceed && !careful_) remarks.push_back({Remark::Kind::unbounded});
  if (kept == nullptr) return limits_.admitted(std::move(inputs));

  inputs = limits_.admitted(kept->scaled(std::move(inputs)));
  const double idle = information(limits_.home().transpose().replicate(options_.rows, 1));
  if (std::abs(information(inputs) - idle) < least_information) {
    const std::optional<Remark> cause = kept->excess(white_input(limits_, options_.rows, 0));
    if (cause && !questions_->open.empty()) refuse({Remark::Kind::safe_is_useless, cause->subject});
  }
  if (kept->doubt()) remarks.push_back(*kept->doubt());
  return inputs;
}

bool Plan::admits(const Rows& inputs) const {
  return inputs.rows() == options_.rows && !limits_.first_breach(inputs) &&
         inputs.bottomRows<1>().isApprox(limits_.home().transpose()) &&
         !(careful_ && safety_ && safety_->excess(inputs));
}

double Plan::information(const Rows& inputs) const {
  double sum = 0;
  for (const Matrix& J :
       FisherInformation(spec_, questions_->whitened, inputs, false).information(inputs))
    sum += J.trace();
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
