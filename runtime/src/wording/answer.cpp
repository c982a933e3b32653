#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "ltlpc/compiler/quantity.hpp"
#include "ltlpc/grammar/spelling.hpp"
#include "ltlpc/runtime/wording.hpp"
#include "wording/figures.hpp"

namespace ltlpc::wording {
namespace {

using compiler::Quantity;
using compiler::Specification;
using compiler::Verdict;
using runtime::Assessment;

std::string level(double confidence) { return fmt::format("{:.12g}%", 100 * confidence); }

std::string how_sure(const solver::Mass& mass, double confidence) {
  const bool safe = mass.inside >= mass.outside;
  const double smaller = std::min(mass.inside, mass.outside);
  const bool of_risk = safe || (smaller >= 0.01 && !mass.bound);
  std::string figure = fmt::format("{:.3g}", of_risk ? mass.outside : mass.inside);
  if (mass.bound) {
    figure = fmt::format("at most {:.2g}", smaller);
  } else if (mass.error > 0) {
    figure += fmt::format(" \u00B1 {:.1g}", mass.error);
  }

  const double doubt = mass.bound || mass.error > 0 ? 1e-300 : 0;
  return fmt::format("Confidence {}{} ({} {}); a verdict needs {} either way.",
                     mass.bound && smaller >= 1e-4 ? (safe ? "at least " : "at most ") : "",
                     percent(std::max(mass.inside, doubt), std::max(mass.outside, doubt)),
                     of_risk ? "risk" : "chance of holding", figure, level(confidence));
}

std::string when(const std::vector<compiler::Interval>& times) {
  if (times.size() > 3) return "at the property's times";
  std::vector<std::string> parts;
  for (const auto& [first, last] : times) {
    parts.push_back(last == compiler::forever ? fmt::format("{} onward", first)
                    : last == first           ? fmt::format("{}", first)
                                              : fmt::format("{}..{}", first, last));
  }
  return fmt::format("at t = {}", fmt::join(parts, ", "));
}

/// Every limit moved in by the margin's 5% quantile holds with probability 95%, all at once.
std::string promise(const Specification& spec, const compiler::Property& property,
                    const std::array<double, 3>& margin) {
  constexpr std::size_t most_limits = 6;
  std::vector<std::string> parts;
  std::size_t count = 0;
  for (const Quantity& quantity : quantities(spec, property)) {
    const auto moved = [&](const Quantity::Limit& limit) {
      return rounded(limit.value + (limit.upper ? -margin[0] : margin[0]), margin[2] - margin[0],
                     limit.upper ? Round::up : Round::down);
    };
    count += quantity.limits.size();
    for (std::size_t i = 0; i < quantity.limits.size() && count <= most_limits; ++i) {
      const Quantity::Limit& limit = quantity.limits[i];
      const Quantity::Limit& next = quantity.limits[std::min(i + 1, quantity.limits.size() - 1)];
      if (next.upper != limit.upper && std::ranges::equal(limit.times, next.times)) {
        parts.push_back(fmt::format("{} <= {} <= {} {}", moved(limit.upper ? next : limit),
                                    quantity.name, moved(limit.upper ? limit : next),
                                    when(limit.times)));
        ++i;
      } else {
        parts.push_back(fmt::format("{} {} {} {}", quantity.name,
                                    limit.upper ? "<=" : ">=", moved(limit), when(limit.times)));
      }
    }
  }
  if (count > most_limits || parts.empty()) {
    parts = {fmt::format("every limit, made {} by {}", margin[0] >= 0 ? "tighter" : "looser",
                         rounded(std::abs(margin[0]), margin[2] - margin[0],
                                 margin[0] >= 0 ? Round::down : Round::up))};
  }
  return fmt::format("Can be promised at 95%: {}.", fmt::join(parts, "; "));
}

std::string safe_input(const Specification& spec, std::optional<double> scale,
                       const runtime::Summary& summary, double confidence) {
  if (!scale)
    return fmt::format("Safe input at {}: any size, for a linear plant.", level(confidence));
  if (*scale == 0) return fmt::format("Safe input at {}: none, however small.", level(confidence));
  std::vector<std::string> ranges;
  bool tested = true;
  for (std::size_t i = 0; i < spec.inputs.size(); ++i) {
    const compiler::Input& input = spec.inputs[i];
    const double lower = input.rest + *scale * (input.lower - input.rest);
    const double upper = input.rest + *scale * (input.upper - input.rest);
    ranges.push_back(fmt::format("{} in [{}, {}]", input.name,
                                 rounded(lower, (upper - lower) / 10, Round::up),
                                 rounded(upper, (upper - lower) / 10, Round::down)));
    tested = tested &&
             (summary.inputs.empty() || (lower >= std::min(summary.inputs[i].lower, input.lower) &&
                                         upper <= std::max(summary.inputs[i].upper, input.upper)));
  }
  return fmt::format("Safe input at {}: {} times the declared set, {}{}{}.", level(confidence),
                     rounded(*scale, *scale, Round::down), fmt::join(ranges, ", "),
                     spec.assumptions.b.size() > 0 ? ", with the assumptions scaled alike" : "",
                     tested ? "" : ", if the plant stays linear that far");
}

}  // namespace

std::vector<std::string> notes(const Specification&, const runtime::Identified&,
                               const Assessment& assessment) {
  std::vector<std::string> lines;
  const runtime::Sampling& sampling = assessment.sampling;
  if (sampling.undecided > 0) {
    lines.push_back(fmt::format(
        "{} of the {} plants drawn were left undecided, because {}. They count against the "
        "confidence, and towards its error.",
        sampling.undecided, sampling.plants, sampling.obstacle));
  } else if (sampling.cut_short) {
    lines.push_back(
        fmt::format("Sampling used up its budget after {} plants, short of the accuracy asked for.",
                    sampling.plants));
  }
  lines.insert(lines.end(), sampling.unmet_premises.begin(), sampling.unmet_premises.end());
  if (!assessment.supported() && assessment.reason != runtime::Cause::budget) {
    lines.push_back(
        fmt::format("The `{}` check leaves no confidence to give, and no bound to promise.",
                    code(assessment.reason.value())));
  }
  return lines;
}

std::vector<std::string> explanation(const Specification& spec, const compiler::Property& property,
                                     const Assessment& assessment, const runtime::Summary& summary,
                                     double confidence) {
  if (!assessment.supported()) return assessment.notes;
  std::vector<std::string> lines{how_sure(assessment.mass, confidence)};
  if (!spec.model && std::min(assessment.mass.inside, assessment.mass.outside) < 1e-4) {
    lines.emplace_back(
        "With a learned model, so small a chance shows a clear case, not a measured rate.");
  }
  if (assessment.margin) {
    lines.push_back(
        fmt::format("Margin under the worst input: {}.", with_interval(*assessment.margin)));
    lines.push_back(promise(spec, property, *assessment.margin));
    lines.push_back(safe_input(spec, assessment.input_scale, summary, confidence));
  }

  lines.insert(lines.end(), assessment.notes.begin(), assessment.notes.end());
  if (assessment.verdict == Verdict::undecided && assessment.notes.empty()) {
    lines.emplace_back("More data can decide it: `ltlpc design` chooses the next experiment.");
  }
  return lines;
}

std::vector<std::string> concerns(std::span<const runtime::Check> checks) {
  std::vector<std::string> lines;
  for (const auto status : {runtime::Status::misfit, runtime::Status::warning}) {
    for (const runtime::Check& check : checks) {
      if (check.status == status)
        lines.push_back(fmt::format("{}: {}", code(status), grammar::printable(check.detail)));
    }
  }
  return lines;
}

std::vector<std::string> premises(const Specification& spec, bool has_records) {
  std::vector<std::string> lines{fmt::format(
      "The verdict is about the noise-free output of a linear model, started {}.",
      spec.initial_set.dimension() > 0 ? "from any declared initial state" : "at rest")};
  if (!has_records) {
    lines.push_back(fmt::format("There is no record: it rests on {} and the declared prior alone.",
                                spec.model->basis.name));
    return lines;
  }
  lines.emplace_back("The records are taken to be open-loop: no controller fed an output back.");
  std::vector<std::string> declared;
  std::vector<std::string> learned;
  if (spec.model) declared.push_back(spec.model->basis.name);
  if (!spec.model) learned.emplace_back("the model");
  if (spec.prior) declared.emplace_back("the prior");
  if (spec.noise)
    declared.emplace_back(spec.noise->variance ? "white noise of known level" : "white noise");
  if (!spec.noise || !spec.noise->variance)
    learned.emplace_back(spec.noise ? "the noise's level" : "the noise's level and colour");
  (spec.records.start_at_rest ? declared : learned)
      .emplace_back(spec.records.start_at_rest ? "records that start at rest"
                                               : "each record's start");
  if (!declared.empty())
    lines.push_back(fmt::format("Taken as declared: {}.", fmt::join(declared, ", ")));
  if (!learned.empty())
    lines.push_back(fmt::format("Counted as uncertain: {}.", fmt::join(learned, ", ")));
  return lines;
}

}  // namespace ltlpc::wording
