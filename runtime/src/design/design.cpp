#include "ltlpc/runtime/design.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "design/form.hpp"
#include "design/nested_monte_carlo.hpp"
#include "design/plan.hpp"
#include "ltlpc/runtime/free_signals.hpp"
#include "ltlpc/runtime/wording.hpp"

namespace ltlpc::runtime {
namespace {

using enum Remark::Kind;

constexpr Index most_harmonics = 200;
constexpr Index most_samples = 10'000'000;
/// Enough for a chance that is good to 1e-3, at a quarter of the work that verify() spends.
constexpr double error_of_now = 2e-4;
/// A chance below this is not sampled again.
constexpr double negligible = 1e-5;
/// A confidence with a larger standard error, as where plants were left undecided, gives no chance.
constexpr double roughest = 0.02;

void validate_multisine(const Multisine& multisine, Index hold) {
  if (multisine.harmonics < 1) throw std::invalid_argument("a multisine needs a harmonic");
  if (!std::isfinite(multisine.fundamental) ||
      multisine.fundamental < 2 * static_cast<double>(hold)) {
    throw std::invalid_argument(fmt::format(
        "a multisine's fundamental period must be at least {} samples, twice the hold, not {}",
        2 * hold, multisine.fundamental));
  }
  if (usable_harmonics(multisine, hold) > most_harmonics) {
    throw solver::LimitError(
        fmt::format("{} harmonics pass the limit of {}; free samples do more with less",
                    multisine.harmonics, most_harmonics));
  }
}

void explain_knowledge(const Knowledge& knowledge, Design& result) {
  if (!knowledge.obstacle.empty()) {
    result.remarks.push_back({.kind = uninformative, .detail = knowledge.obstacle});
  }
  if (!knowledge.verification) return result.remarks.push_back({nothing_known});
  for (const Repeat& repeat : knowledge.verification->posterior.repeats) {
    result.notes.push_back(wording::repeated(repeat));
  }
  for (const Check& check : knowledge.verification->checks) {
    if (check.status != Status::misfit) continue;
    result.remarks.push_back({.kind = misfit, .detail = check.detail});
  }
}

void score_properties(const Verification& verification, const Plan& plan,
                      const solver::Execution& execution, Design& result) {
  const bool noise_known = !verification.posterior.noise.empty();
  for (std::size_t p = 0; p < result.properties.size(); ++p) {
    const Assessment& assessment = verification.properties[p];
    const solver::Mass& mass = assessment.mass;
    const bool is_whole = verification.posterior.is_sample() && assessment.sampling.undecided == 0;
    // Loops that are left open count on neither side, so the smaller side is no chance of error.
    const bool is_open = assessment.reason == Cause::saturation;
    if (!is_open && (mass.error <= roughest || (is_whole && assessment.supported()))) {
      const double now = std::min(mass.inside, mass.outside);
      result.properties[p].wrong = {now, now, mass.error};
      if ((!noise_known || plan.questions() == nullptr) && now >= negligible)
        result.properties[p].wrong.after.reset();
    } else if (!is_open && (assessment.supported() || assessment.reason == Cause::budget)) {
      result.remarks.push_back({slow_now, assessment.name});
    } else {
      result.remarks.push_back(
          {withheld, assessment.name, 0, std::string(wording::code(assessment.reason.value()))});
    }
  }
  if (plan.questions() == nullptr) return result.remarks.push_back({loop_unsettled});
  const Questions& questions = *plan.questions();
  if (!noise_known) return result.remarks.push_back({noise_unknown});
  if (const auto futile = plan.why_futile(result.inputs)) {
    return result.remarks.push_back(*futile);
  }
  const BlockMatrix information = questions.information(result.inputs);
  for (const auto& [p, chance, region] : questions.open) {
    Design::Property& property = result.properties[p];
    if (chance < negligible || !property.wrong.now) continue;
    const Preposterior preposterior(questions.whitened, information, region.guides());
    const bool is_rough = questions.whitened.is_sample() || region.explained();
    property.wrong = (is_rough ? sampled_decision_error : decision_error)(
        region, preposterior, verification.properties[p].mass, execution);
    if (!property.wrong.after) result.remarks.push_back({slow_after, property.name});
  }
}

std::optional<double> added(std::optional<double> a, std::optional<double> b) {
  return a && b ? std::optional(*a + *b) : std::nullopt;
}

void sum_up(const Knowledge& knowledge, Design& result) {
  DecisionError& sum = result.wrong = {0, 0, 0};
  for (const Design::Property& property : result.properties) {
    sum.now = added(sum.now, property.wrong.now);
    sum.after = added(sum.after, property.wrong.after);
    sum.error = std::hypot(sum.error, property.wrong.error);
  }
  if (knowledge.level_unknown) {
    result.remarks.push_back({level_unknown});
  } else if (knowledge.vague) {
    result.remarks.push_back({vague_prior});
  } else if (!std::ranges::contains(result.properties, Verdict::undecided,
                                    &Design::Property::verdict)) {
    result.remarks.push_back({all_decided});
  } else if (sum.after && *sum.after > 0.98 * *sum.now && result.remarks.empty()) {
    result.remarks.push_back({little_use});
  }
}

/// What is to be said of an input beside its score.
void add_cautions(const DesignOptions& options, const Plan& plan, bool chosen, Design& result) {
  // A chosen input is known to be safe, unless it need not be.
  if (const Safety* safety = plan.safety(); safety != nullptr && (!chosen || options.may_exceed)) {
    if (const auto excess = safety->excess(result.inputs)) result.remarks.push_back(*excess);
  }
  if (!chosen) {
    if (const std::optional<Index> row = plan.test_ranges().first_breach(result.inputs))
      result.remarks.push_back({breach, {}, static_cast<double>(*row + 1)});
  } else if (options.multisine) {
    const Index usable = usable_harmonics(*options.multisine, options.hold);
    if (usable < options.multisine->harmonics)
      result.remarks.push_back({fast_harmonics, {}, static_cast<double>(usable)});
  }
}

/// Scores the given input, or else a chosen one.
Design design_or_score(const compiler::Specification& spec, std::span<const Record> records,
                       const Identified* saved, const DesignOptions& options, const Rows& given) {
  if (spec.needs_period())
    return design_or_score(timed(spec, records), records, saved, options, given);
  options.validate(spec);
  const solver::Execution& execution = options.verify.execution;
  VerifyOptions assessing = options.verify;
  if (!assessing.error && !spec.physical && !spec.loop &&
      std::ranges::all_of(spec.properties, &compiler::Property::is_plain)) {
    assessing.error = error_of_now;
  }
  const Knowledge knowledge = learn(spec, records, assessing, saved);
  Design result{given.size() > 0 ? with_disturbances_at_rest(spec, given) : Rows()};
  for (std::size_t p = 0; p < spec.properties.size(); ++p) {
    result.properties.push_back({spec.properties[p].name, Verdict::undecided, Cause::more_data});
    if (!knowledge.verification) continue;
    result.properties[p].verdict = knowledge.verification->properties[p].verdict;
    result.properties[p].reason = knowledge.verification->properties[p].reason;
  }
  explain_knowledge(knowledge, result);
  const Plan plan(spec, knowledge, options, {});
  std::vector<Remark> cautions;
  const bool chosen = result.inputs.size() == 0;
  if (chosen) result.inputs = plan.input(cautions);
  if (knowledge.usable()) {
    score_properties(*knowledge.verification, plan, execution, result);
    sum_up(knowledge, result);
    if (plan.forecast() != nullptr && !knowledge.level_unknown)
      result.expected = plan.forecast()->ranges(result.inputs);
  } else if (const auto futile = plan.why_futile(result.inputs)) {
    result.remarks.push_back(*futile);
  }
  result.remarks.append_range(cautions);
  add_cautions(options, plan, chosen, result);
  for (const Remark& remark : result.remarks) result.notes.push_back(wording::sentence(remark));
  result.inputs = Rows(result.inputs(Eigen::indexing::all, designed_signals(spec)));
  return result;
}

Design score(const compiler::Specification& spec, std::span<const Record> records,
             const Identified* saved, DesignOptions options, const Rows& inputs) {
  options.rows = inputs.rows();
  if (inputs.cols() != std::ssize(designed_signals(spec)) ||
      !(inputs.array().abs() <= 1e100).all()) {
    throw std::invalid_argument(
        "an experiment needs one column for each input or setpoint that it sets, within ±1e100");
  }
  return design_or_score(spec, records, saved, options, inputs);
}

}  // namespace

void DesignOptions::validate(const compiler::Specification& spec) const {
  verify.validate();
  if (rows < 1) throw std::invalid_argument("an experiment needs at least one row");
  if (rows > max_experiment_rows || rows * std::ssize(spec.seen().inputs) > most_samples) {
    throw solver::LimitError(fmt::format(
        "an experiment of {} rows passes the limit of {} rows, or of {} input values; make several",
        rows, max_experiment_rows, most_samples));
  }
  if (hold < 1 || hold > max_experiment_rows) {
    throw std::invalid_argument(fmt::format(
        "the hold must be from 1 to the limit of {} samples, not {}", max_experiment_rows, hold));
  }
  if (multisine) validate_multisine(*multisine, hold);
  std::ignore = InputLimits(spec, *this);
}

Design design(const compiler::Specification& spec, std::span<const Record> records,
              const DesignOptions& options) {
  return design_or_score(spec, records, nullptr, options, {});
}

Design design_for(const compiler::Specification& spec, const Identified& plant,
                  const DesignOptions& options) {
  return design_or_score(spec, *plant.records, &plant, options, {});
}

Design evaluate(const compiler::Specification& spec, std::span<const Record> records,
                const Rows& inputs, DesignOptions options) {
  return score(spec, records, nullptr, std::move(options), inputs);
}

Design evaluate_for(const compiler::Specification& spec, const Identified& plant,
                    const Rows& inputs, DesignOptions options) {
  return score(spec, *plant.records, &plant, std::move(options), inputs);
}

}  // namespace ltlpc::runtime
