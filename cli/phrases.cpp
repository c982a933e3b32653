#include "phrases.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "ltlpc/compiler/quantity.hpp"
#include "ltlpc/grammar/spelling.hpp"

namespace ltlpc::cli {
namespace {

using compiler::Quantity;
using compiler::Specification;
using compiler::Verdict;
using runtime::Assessment;

enum class Round { nearest, up, down };

/// A value to the second digit of `uncertainty`, and to at least three digits.
std::string rounded(double value, double uncertainty, Round direction = Round::nearest) {
  if (value == 0) return "0";
  const double magnitude = std::floor(std::log10(std::abs(value)));
  const double wanted = uncertainty > 0 ? magnitude - std::floor(std::log10(uncertainty)) + 2 : 6;
  const double digits = std::clamp(wanted, 3.0, 12.0);
  const double unit = std::pow(10, magnitude + 1 - digits);
  const double units = value / unit;
  const double whole = direction == Round::nearest ? std::round(units)
                       : direction == Round::up    ? std::ceil(units - 1e-14 * std::abs(units))
                                                   : std::floor(units + 1e-14 * std::abs(units));
  return fmt::format("{:.{}g}", unit > 0 ? whole * unit : value,
                     static_cast<int>(std::max(digits, 6.0)));
}

std::string with_interval(const std::array<double, 3>& quantiles) {
  const double spread = quantiles[2] - quantiles[0];
  return fmt::format("{} (90% interval {} to {})", rounded(quantiles[1], spread),
                     rounded(quantiles[0], spread, Round::down),
                     rounded(quantiles[2], spread, Round::up));
}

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

std::string duration(Index samples, std::optional<double> period) {
  const std::string count = grammar::counted(samples, "sample");
  if (!period || samples == 0) return count;
  return fmt::format("{} ({} s)", count, rounded(static_cast<double>(samples) * *period, 1e300));
}

}  // namespace

std::string percent(double probability, double complement) {
  if (complement == 0) return "100%";
  if (probability == 0) return "0%";
  if (complement < 1e-4) return "above 99.99%";
  if (probability < 1e-4) return "below 0.01%";
  return fmt::format("{:.2f}%", 100 * probability);
}

std::vector<std::string> findings(const Specification& spec, const compiler::Property& property,
                                  const Assessment& assessment, const runtime::Summary& summary,
                                  double confidence) {
  if (assessment.verdict == Verdict::misfit) {
    return {"The records contradict the model, so there is no verdict and no bound to promise."};
  }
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

std::vector<std::string> lessons(const Specification& spec, const runtime::Summary& summary) {
  std::vector<std::string> lines;
  for (std::size_t o = 0; o < summary.outputs.size(); ++o) {
    const runtime::OutputSummary& output = summary.outputs[o];
    for (std::size_t i = 0; i < output.paths.size(); ++i) {
      const runtime::PathSummary& path = output.paths[i];
      std::string line =
          fmt::format("{} to {}: {}", spec.inputs[i].name, spec.outputs[o].name,
                      path.gain ? "gain " + with_interval(*path.gain) : "does not settle");
      if (path.delay) line += ", delay " + duration(*path.delay, summary.period);
      if (path.settling_time)
        line += ", settles in " + duration(*path.settling_time, summary.period);
      lines.push_back(line + ".");
    }
    lines.push_back(fmt::format("{}: noise {:.3g} (standard deviation), fit {:.0f}%.",
                                spec.outputs[o].name, output.noise_level,
                                std::floor(100 * output.fit)));
  }
  for (std::size_t i = 0; i < summary.inputs.size(); ++i) {
    lines.push_back(fmt::format("{} was tested from {:.6g} to {:.6g}.", spec.inputs[i].name,
                                summary.inputs[i].lower, summary.inputs[i].upper));
  }
  return lines;
}

std::vector<std::string> concerns(std::span<const runtime::Check> checks) {
  std::vector<std::string> lines;
  for (const auto status : {runtime::Check::Status::misfit, runtime::Check::Status::warning}) {
    for (const runtime::Check& check : checks) {
      if (check.status == status)
        lines.push_back(fmt::format("{}: {}", to_string(status), grammar::printable(check.detail)));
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

std::string_view to_string(runtime::Check::Status status) {
  constexpr std::array names{"ok", "warning", "misfit"};
  return names.at(static_cast<std::size_t>(status));
}

}  // namespace ltlpc::cli
