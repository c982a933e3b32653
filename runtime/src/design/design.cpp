#include "ltlpc/runtime/design.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "design/choice.hpp"
#include "design/form.hpp"
#include "design/nested_monte_carlo.hpp"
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

void score_properties(const compiler::Specification& spec, const Verification& verification,
                      const Questions& questions, const solver::Execution& execution,
                      Design& result) {
  const bool noise_known = !verification.posterior.noise.empty();
  for (std::size_t p = 0; p < result.properties.size(); ++p) {
    const Assessment& assessment = verification.properties[p];
    const solver::Mass& mass = assessment.mass;
    if (mass.error <= roughest) {
      const double now = std::min(mass.inside, mass.outside);
      result.properties[p].wrong = {now, now, mass.error};
      if (!noise_known && now >= negligible) result.properties[p].wrong.after.reset();
    } else if (assessment.supported() || assessment.reason == Cause::budget) {
      result.remarks.push_back({slow_now, assessment.name});
    } else {
      result.remarks.push_back(
          {withheld, assessment.name, 0, std::string(wording::code(assessment.reason.value()))});
    }
  }
  if (!noise_known) return result.remarks.push_back({noise_unknown});
  if (const auto futile = why_futile(spec, &questions, result.inputs)) {
    return result.remarks.push_back(*futile);
  }
  const BlockMatrix information =
      FisherInformation(spec, questions.whitened, result.inputs, false).information(result.inputs);
  for (const auto& [p, chance, region] : questions.open) {
    Design::Property& property = result.properties[p];
    if (chance < negligible || !property.wrong.now) continue;
    property.wrong =
        decision_error(region, Preposterior(questions.whitened, information, region.guides()),
                       verification.properties[p].mass, execution);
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
  if (knowledge.vague) {
    result.remarks.push_back({vague_prior});
  } else if (std::ranges::count(result.properties, Verdict::undecided,
                                &Design::Property::verdict) == 0) {
    result.remarks.push_back({all_decided});
  } else if (sum.after && *sum.after > 0.98 * *sum.now && result.remarks.empty()) {
    result.remarks.push_back({little_use});
  }
}

Design worded(Design design) {
  for (const Remark& remark : design.remarks) design.notes.push_back(wording::sentence(remark));
  return design;
}

/// Scores the given input, or else a chosen one.
Design design_or_score(const compiler::Specification& spec, std::span<const Record> records,
                       const DesignOptions& options, const InputLimits& limits, Rows given) {
  const solver::Execution& execution = options.verify.execution;
  VerifyOptions assessing = options.verify;
  if (!assessing.error && std::ranges::all_of(spec.properties, &compiler::Property::is_plain)) {
    assessing.error = error_of_now;
  }
  const Knowledge knowledge = learn(spec, records, assessing);
  Design result{std::move(given)};
  for (std::size_t p = 0; p < spec.properties.size(); ++p) {
    result.properties.push_back({spec.properties[p].name, Verdict::undecided, Cause::more_data});
    if (!knowledge.verification) continue;
    result.properties[p].verdict = knowledge.verification->properties[p].verdict;
    result.properties[p].reason = knowledge.verification->properties[p].reason;
  }
  explain_knowledge(knowledge, result);
  if (!knowledge.usable()) {
    if (result.inputs.size() == 0) result.inputs = random_input(limits, options);
    if (const auto futile = why_futile(spec, nullptr, result.inputs)) {
      result.remarks.push_back(*futile);
    }
    return result;
  }
  const Questions questions(spec, *knowledge.verification, execution.seed);
  if (result.inputs.size() == 0) {
    result.inputs = chosen_input(spec, questions, limits, options, spec.model ? 0 : learned_probe);
  }
  score_properties(spec, *knowledge.verification, questions, execution, result);
  sum_up(knowledge, result);
  return result;
}

}  // namespace

void DesignOptions::validate(const compiler::Specification& spec) const {
  verify.validate();
  if (rows < 1) throw std::invalid_argument("an experiment needs at least one row");
  if (rows > max_experiment_rows || rows * std::ssize(spec.inputs) > most_samples) {
    throw solver::LimitError(fmt::format(
        "an experiment of {} rows passes the limit of {} rows, or of {} input values; make several",
        rows, max_experiment_rows, most_samples));
  }
  if (hold < 1 || hold > max_experiment_rows) {
    throw std::invalid_argument(fmt::format(
        "the hold must be from 1 to the limit of {} samples, not {}", max_experiment_rows, hold));
  }
  if (multisine) validate_multisine(*multisine, hold);
}

Design design(const compiler::Specification& spec, std::span<const Record> records,
              const DesignOptions& options) {
  if (spec.needs_period()) return design(timed(spec, records), records, options);
  options.validate(spec);
  Design result = design_or_score(spec, records, options, InputLimits(spec, options), {});
  if (const auto& multisine = options.multisine;
      multisine && usable_harmonics(*multisine, options.hold) < multisine->harmonics) {
    const Index usable = usable_harmonics(*multisine, options.hold);
    result.remarks.push_back({fast_harmonics, {}, static_cast<double>(usable)});
  }
  return worded(std::move(result));
}

Design evaluate(const compiler::Specification& spec, std::span<const Record> records, Rows inputs,
                DesignOptions options) {
  if (spec.needs_period())
    return evaluate(timed(spec, records), records, std::move(inputs), std::move(options));
  options.rows = inputs.rows();
  options.validate(spec);
  if (inputs.cols() != std::ssize(spec.inputs) || !(inputs.array().abs() <= 1e100).all()) {
    throw std::invalid_argument("an experiment needs one column for each input, within ±1e100");
  }
  const InputLimits limits(spec, options);
  Design result = design_or_score(spec, records, options, limits, std::move(inputs));
  if (const std::optional<Index> row = limits.first_breach(result.inputs)) {
    result.remarks.push_back({breach, {}, static_cast<double>(*row + 1)});
  }
  return worded(std::move(result));
}

}  // namespace ltlpc::runtime
