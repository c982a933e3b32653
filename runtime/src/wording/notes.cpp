#include <fmt/format.h>

#include <algorithm>

#include "ltlpc/runtime/loop_wording.hpp"
#include "ltlpc/runtime/wording.hpp"
#include "wording/figures.hpp"

namespace ltlpc::wording {
namespace {

using compiler::Quantity;
using compiler::Specification;
using compiler::Term;
using runtime::Assessment;
using runtime::Cause;

/// A worst case is far from the logged outputs if it passes them by this share of their range.
constexpr double far_share = 0.5;

/// "In data rows 5 to 90 of log.csv, y goes above", for the comparison that those rows break.
std::string passing(const std::vector<Quantity>& quantities, const runtime::Identified& plant,
                    const runtime::Refutation& refutation) {
  for (const Quantity& quantity : quantities) {
    const auto limit = std::ranges::find(quantity.limits, refutation.node, &Quantity::Limit::node);
    if (limit == quantity.limits.end()) continue;
    return fmt::format("In {}, {} goes {}", rows(plant, refutation.rows), quantity.name,
                       limit->upper ? "above" : "below");
  }
  return {};
}

std::string why_withheld(const Specification& spec, const Assessment& assessment) {
  switch (assessment.reason.value()) {
    case Cause::refuted:
      return fmt::format(
          "The model misses that, so there is no verdict. If those readings are faulty, empty "
          "their "
          "cells.{}{}",
          spec.declares_dynamics() ? " Otherwise correct the model statement, or remove it." : "",
          spec.noise || spec.coloured_noise
              ? ""
              : " If slow wandering is no part of the requirement, declare `noise coloured()`.");
    case Cause::model_error:
      return "A freely learned model fits the records far better than the declared one, and does "
             "not reach the same verdict. Correct the model statement, or remove it.";
    case Cause::vacuous:
      return "No admissible input meets the premise for any probable plant, so the property says "
             "nothing. Check the premise and the input ranges.";
    case Cause::input_range:
      return "An input's range reaches too far past what was tested. Test more of it, or narrow "
             "it; or declare `model linear` if the plant is known to stay linear that far.";
    case Cause::budget:
      return "A shorter horizon or a simpler formula takes less work.";
    default:
      return fmt::format("There is no verdict, since the records fail the {} check.",
                         code(*assessment.reason));
  }
}

/// For the limits on one output, or on its swing, whose worst case no record comes near.
void note_extrapolation(const Specification& spec, const Quantity& quantity,
                        const runtime::Summary& summary, const Assessment& assessment,
                        std::vector<std::string>& lines) {
  const Term& swing = quantity.terms.front();
  const Term level{Term::Kind::offset, swing.signal, 0, swing.coefficient};
  const bool absolute = quantity.terms.size() == 2 && quantity.terms.back() == level;
  if (swing.kind != Term::Kind::swing || (quantity.terms.size() > 1 && !absolute)) return;
  if (swing.signal >= std::ssize(summary.outputs)) return;
  const runtime::OutputSummary& logged = summary.outputs[swing.signal];
  for (const Quantity::Limit& limit : quantity.limits) {
    const auto margin = assessment.margin_of(limit.node);
    if (!margin || std::isinf((*margin)[1])) continue;
    const double worst = (limit.value + (limit.upper ? -1 : 1) * (*margin)[1]) / swing.coefficient +
                         (absolute ? 0 : assessment.rest_levels[swing.signal]);
    const double outside = std::max(worst - logged.highest, logged.lowest - worst);
    if (outside <= far_share * (logged.highest - logged.lowest)) continue;
    lines.push_back(fmt::format(
        "The worst case of {}, about {}, lies far outside all that was logged ({} to {}), so it "
        "rests on the model alone.",
        spec.outputs[swing.signal].name, rounded(worst, outside), rounded(logged.lowest, outside),
        rounded(logged.highest, outside)));
  }
}

}  // namespace

std::vector<std::string> notes(const Specification& spec, const compiler::Property& property,
                               const runtime::Identified& plant, const Assessment& assessment) {
  const std::vector<Quantity> quantities = compiler::quantities(spec.seen(), property);
  std::vector<std::string> lines;
  if (const auto& refutation = assessment.refutation) {
    lines.push_back(fmt::format(
        "{} its limit, typically by {:.3g}: longer and farther than white noise of up to {:.2g} "
        "could "
        "take it.",
        passing(quantities, plant, *refutation), refutation->excess, refutation->noise));
  }
  if (const auto& broken = assessment.broken_promise) {
    lines.push_back(
        fmt::format("{} the model's own worst case, typically by {:.3g}. So that side has no bound "
                    "to give, and "
                    "its margin leaves out slow noise or an error of the model.",
                    passing(quantities, plant, *broken), broken->excess));
  }
  const runtime::Sampling& sampling = assessment.sampling;
  if (sampling.undecided > 0) {
    lines.push_back(fmt::format("{} of the {} plants drawn were left undecided, because {}.{}",
                                sampling.undecided, sampling.plants, sampling.obstacle,
                                assessment.supported()
                                    ? " They count against the confidence, and towards its error."
                                    : ""));
  } else if (sampling.cut_short && assessment.supported()) {
    lines.push_back(
        fmt::format("Sampling used up its budget after {} plants, short of the accuracy asked for.",
                    sampling.plants));
  }
  if (!assessment.supported()) {
    lines.push_back(why_withheld(spec, assessment));
    return lines;
  }
  if (assessment.loop) lines.append_range(loop_notes(assessment));
  if (assessment.reason == Cause::linearity) {
    lines.emplace_back(
        "The plant may be curved, which leaves too many probable plants open. Narrow the ranges, "
        "or declare `model linear` if it is known to be linear.");
  } else if (assessment.reason == Cause::budget && assessment.mass.bound) {
    lines.push_back(fmt::format("The plants drawn cannot show so small a chance. Ask for less{}.",
                                spec.declares_dynamics() ? "" : ", or declare a model"));
  } else if (assessment.reason == Cause::budget && assessment.mass.converged && !assessment.loop) {
    lines.emplace_back(
        "Too many probable plants do not settle, and are left open. Give the `G` bounds, such as "
        "G[0,1000].");
  }
  lines.append_range(sampling.unmet_premises);
  for (const Quantity& quantity : quantities) {
    if (plant.summary.outputs.empty() || assessment.margins.empty()) break;
    note_extrapolation(spec, quantity, plant.summary, assessment, lines);
  }
  return lines;
}

std::string distance(const runtime::Counterexample& example) {
  return fmt::format("That plant lies {:.3g} standard deviations from the estimate.",
                     example.distance);
}

}  // namespace ltlpc::wording
