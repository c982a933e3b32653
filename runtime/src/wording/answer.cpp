#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "ltlpc/compiler/loop.hpp"
#include "ltlpc/compiler/lowering.hpp"
#include "ltlpc/runtime/wording.hpp"
#include "wording/figures.hpp"

namespace ltlpc::wording {
namespace {

using compiler::Quantity;
using compiler::Specification;
using runtime::Assessment;

constexpr std::size_t most_promises = 6;

std::string level(double confidence) { return fmt::format("{:.12g}%", 100 * confidence); }

/// Whether an answer leads with the chance that the property fails.
bool leads_with_risk(const Assessment& assessment) {
  return assessment.verdict == compiler::Verdict::violated ||
         (assessment.mass.bound && assessment.mass.outside > assessment.mass.inside);
}

std::string how_sure(const Assessment& assessment, double confidence) {
  const solver::Mass& mass = assessment.mass;
  const bool failing = leads_with_risk(assessment);
  const double other = failing ? mass.inside : mass.outside;
  std::string figure =
      mass.bound ? fmt::format("at most {:.2g}", other) : fmt::format("{:.3g}", other);
  // Plants that count for neither side may lie on this one.
  const double open = 1 - mass.inside - mass.outside;
  if (open > 1e-9) {
    figure = mass.bound ? fmt::format("at most {:.2g}", other + open)
                        : fmt::format("{:.3g} to {:.3g}", other, other + open);
  }
  if (!mass.bound && mass.error > 0) figure += fmt::format(" \u00B1 {:.1g}", mass.error);
  const bool within_error = assessment.verdict == compiler::Verdict::undecided &&
                            std::max(mass.inside, mass.outside) > confidence;
  return fmt::format("C{} ({} {}); a verdict needs {} either way{}.", chance(assessment).substr(1),
                     failing ? "chance of holding" : "risk", figure, level(confidence),
                     within_error ? ", by three times that error" : "");
}

std::string when(const std::vector<compiler::Interval>& times, const compiler::Clock& clock) {
  if (times.size() > 3) return "at the property's times";
  std::vector<std::string> parts;
  for (const auto& [first, last] : times) {
    parts.push_back(last == compiler::forever ? clock(first) + " onward"
                                              : clock(compiler::Interval{first, last}));
  }
  return fmt::format("at t = {}", fmt::join(parts, ", "));
}

std::string promises(const compiler::Property& property, const Assessment& assessment) {
  const auto bound = [&](const Quantity::Limit& limit) {
    const std::array<double, 3> margin = assessment.margin_of(limit.node).value();
    return rounded(limit.value, margin[2] - margin[0], limit.upper ? Round::up : Round::down);
  };
  std::vector<std::string> parts;
  std::size_t count = 0;
  for (const Quantity& quantity : assessment.promises) {
    count += quantity.limits.size();
    for (std::size_t i = 0; i < quantity.limits.size(); ++i) {
      const Quantity::Limit& limit = quantity.limits[i];
      const Quantity::Limit& next = quantity.limits[std::min(i + 1, quantity.limits.size() - 1)];
      if (next.upper != limit.upper && std::ranges::equal(limit.times, next.times)) {
        parts.push_back(fmt::format("{} <= {} <= {} {}", bound(limit.upper ? next : limit),
                                    quantity.name, bound(limit.upper ? limit : next),
                                    when(limit.times, property.clock)));
        ++i;
      } else {
        parts.push_back(fmt::format("{} {} {} {}", quantity.name, limit.upper ? "<=" : ">=",
                                    bound(limit), when(limit.times, property.clock)));
      }
    }
  }
  if (parts.size() > most_promises) {
    parts[most_promises] = fmt::format("and {} more in the JSON", parts.size() - most_promises);
    parts.resize(most_promises + 1);
  }
  return fmt::format("Can be promised{}{} at 95%: {}.",
                     property.scenarios.empty() ? "" : " under the premise",
                     count > 1 ? ", each side" : "", fmt::join(parts, "; "));
}

/// The limit that the plant's level at rest breaks, or else comes nearest to breaking.
std::string why_none_is_safe(const Specification& spec, const compiler::Property& property,
                             const Assessment& assessment) {
  if (spec.initial_set.dimension() > 0) {
    return "With every input at rest, a declared initial state can already break it.";
  }
  double least = HUGE_VAL;
  std::string reason = "It is false whatever the input.";
  for (const Quantity& quantity : compiler::quantities(spec, property)) {
    double value = quantity.shift;
    for (const compiler::Term& term : quantity.terms) {
      if (term.kind != compiler::Term::Kind::offset) continue;
      value += term.coefficient * assessment.rest_levels[term.signal];
    }
    for (const Quantity::Limit& limit : quantity.limits) {
      const double slack = limit.upper ? limit.value - value : value - limit.value;
      if (slack >= least) continue;
      least = slack;
      reason = fmt::format("With every input at rest, {} is about {}, {} its limit of {:g}{}.",
                           quantity.name, rounded(value, std::abs(slack)),
                           slack < 0 ? "already past" : "too near", limit.value + 0.0,
                           slack > 0 ? " for how well that level is known" : "");
    }
  }
  return reason;
}

std::string safe_input(const Specification& spec, double scale, const runtime::Summary& summary) {
  std::vector<std::string> ranges;
  bool tested = true;
  for (std::size_t i = 0; i < spec.inputs.size(); ++i) {
    const compiler::Input& input = spec.inputs[i];
    const double lower = input.rest + scale * (input.lower - input.rest);
    const double upper = input.rest + scale * (input.upper - input.rest);
    ranges.push_back(fmt::format("{} in [{}, {}]", input.name,
                                 rounded(lower, (upper - lower) / 10, Round::up),
                                 rounded(upper, (upper - lower) / 10, Round::down)));
    tested = tested &&
             (summary.inputs.empty() || (lower >= std::min(summary.inputs[i].lower, input.lower) &&
                                         upper <= std::max(summary.inputs[i].upper, input.upper)));
  }
  return fmt::format("{} times the declared set, {}{}{}.", rounded(scale, scale, Round::down),
                     fmt::join(ranges, ", "),
                     spec.assumptions.b.size() > 0 ? ", with the assumptions scaled alike" : "",
                     tested ? "" : ", if the plant stays linear that far");
}

/// The margin, and what follows from it.
void explain_margin(const Specification& spec, const compiler::Property& property,
                    const runtime::Identified& plant, const Assessment& assessment,
                    double confidence, std::vector<std::string>& lines) {
  const std::array<double, 3>& margin = assessment.margin.value();
  if (compiler::has_controller(spec) && margin[1] == -HUGE_VAL) return;
  lines.push_back(fmt::format("Margin under the worst input: {}.", with_interval(margin)));
  if (compiler::has_controller(spec) && margin[0] == -HUGE_VAL)
    return lines.push_back("Too many probable loops have no margin for a bound to be given.");
  if (margin[0] == -HUGE_VAL) {
    lines.emplace_back(property.reads_final()
                           ? "The output may never settle, so there is no bound to give."
                           : "The output may grow without end, so there is no bound to give. A "
                             "bounded horizon, such as "
                             "G[0,100], has one.");
    return;
  }
  const auto bar = std::ranges::find_if(assessment.findings, runtime::bars_holds);
  if (bar != assessment.findings.end()) {
    lines.push_back(fmt::format(
        "No looser bound or smaller input is given, since the {} check warns.", code(bar->check)));
    return;
  }
  if (!assessment.promises.empty()) lines.push_back(promises(property, assessment));
  if (assessment.loop || !compiler::has_plain_set(spec, property) ||
      (spec.physical && spec.initial_set.dimension() > 0))
    return;
  const std::optional<double>& scale = assessment.input_scale;
  // The scale is the model's word alone, and the records or the rival speak against the model.
  if (scale != 0 && (assessment.broken_promise || plant.rival)) return;
  lines.push_back(fmt::format(
      "Safe input at {}: {}", level(confidence),
      !scale        ? "any size, for a linear plant."
      : *scale == 0 ? "none, however small. " + why_none_is_safe(spec, property, assessment)
                    : safe_input(spec, *scale, plant.summary)));
}

}  // namespace

std::string chance(const Assessment& assessment) {
  const solver::Mass& mass = assessment.mass;
  const bool failing = leads_with_risk(assessment);
  // A sampled chance is never exactly 0 or 1.
  const double least = mass.bound || mass.error > 0 ? 1e-300 : 0;
  const double lead = std::max(failing ? mass.outside : mass.inside, least);
  // Plants that count for neither side do not count for the leading one.
  const double open = 1 - mass.inside - mass.outside;
  const double other =
      std::max(failing ? mass.inside : mass.outside, least) + (open > 1e-9 ? open : 0);
  return fmt::format("{} {}{}", failing ? "chance of failing" : "confidence",
                     mass.bound && other >= 1e-4 ? "at least " : "", percent(lead, other));
}

std::vector<std::string> explanation(const Specification& spec, const compiler::Property& property,
                                     const runtime::Identified& plant, const Assessment& assessment,
                                     double confidence) {
  if (!assessment.supported()) return assessment.notes;
  const solver::Mass& mass = assessment.mass;
  std::vector<std::string> lines{how_sure(assessment, confidence)};
  if (assessment.margin) explain_margin(spec, property, plant, assessment, confidence, lines);
  lines.append_range(assessment.notes);
  if (assessment.reason == runtime::Cause::more_data) {
    lines.emplace_back(
        !plant.is_learned() && std::max(mass.inside, mass.outside) > confidence
            ? "A smaller --error may decide it, and so can more data."
            : "More data can decide it: `ltlpc design` chooses the next experiment.");
    if (spec.loop && spec.loop->measured_in(property) != nullptr) {
      lines.back() =
          "More data helps only as far as the plant is in doubt. The noise that `measured` takes "
          "stays; allow for it in the limit, or shorten the horizon.";
    }
    if (plant.is_learned() && !compiler::has_controller(spec))
      lines.push_back(next_move(spec, property, plant.summary));
  }
  return lines;
}

}  // namespace ltlpc::wording
