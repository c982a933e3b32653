#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <ranges>

#include "identify/learned/modes.hpp"
#include "ltlpc/compiler/physical_model.hpp"
#include "ltlpc/grammar/spelling.hpp"
#include "ltlpc/runtime/wording.hpp"
#include "wording/figures.hpp"

namespace ltlpc::wording {
namespace {

using runtime::learned::Branch;
using runtime::learned::never;

/// A second lag or a dead time below this many samples is not worth a word.
constexpr double brief = 0.5;

std::string branch_name(const Branch& branch, std::optional<double> period) {
  const auto time = [&](double samples) { return time_of(samples, period); };
  std::string name = "feed-through";
  if (branch.kind == Branch::Kind::lag) {
    const auto [fast, slow] = std::minmax(branch.time_constant, branch.second_lag);
    name = slow == never ? "an integrator" : "a lag of " + time(slow);
    if (fast >= brief)
      name += fmt::format(" and {} of {}", slow == never ? "a lag" : "one", time(fast));
  } else if (branch.kind == Branch::Kind::resonance) {
    name = fmt::format("a resonance with a period of {} and damping {:.2g}", time(branch.period),
                       damping(branch));
  } else if (branch.kind == Branch::Kind::growth) {
    name = "an unstable mode that doubles in " + time(std::numbers::ln2 * branch.time_constant);
    if (branch.period < never) name += " and has a period of " + time(branch.period);
  }
  const double late = dead_time(branch);
  return late < brief ? name : fmt::format("{}, {} late", name, time(late));
}

void add_intervals(const Branch& branch, const runtime::ModeSpread& spread,
                   std::optional<double> period, std::vector<std::string>& lines) {
  const auto add = [&](std::string_view what, std::array<double, 3> values, double factor = 1) {
    for (double& value : values) value *= factor * period.value_or(1);
    lines.push_back(
        fmt::format("    {}, in {}: {}.", what, period ? "s" : "samples", with_interval(values)));
  };
  if (spread.chance < 0.95) {
    lines.push_back(
        fmt::format("    {:.0f}% of the probable plants have such a mode.", 100 * spread.chance));
  }
  if (branch.kind == Branch::Kind::direct) return;
  add("Dead time", spread.dead_time);
  if (branch.kind == Branch::Kind::growth)
    add("Doubling time", spread.time_constant, std::numbers::ln2);
  if (branch.kind == Branch::Kind::lag && branch.settles())
    add("Time constant", spread.time_constant);
  if (spread.second_lag[2] >= brief) add("Second lag", spread.second_lag);
  if (branch.period < never) add("Period", spread.period);
  if (branch.kind == Branch::Kind::resonance)
    lines.push_back(fmt::format("    Damping: {}.", with_interval(spread.damping)));
}

std::string curve_name(std::string_view what, const std::array<double, 2>& slopes) {
  return fmt::format("{} is curved: its slope runs from {:.2f} to {:.2f} times the mean.", what,
                     slopes[0], slopes[1]);
}

void add_path(const compiler::Specification& spec, const runtime::Identified& plant, Index output,
              Index input, bool intervals, std::vector<std::string>& lines) {
  const runtime::PathSummary& path = plant.summary.outputs[output].paths[input];
  const std::optional<double> period = plant.summary.period;
  std::string line = fmt::format("{} to {}: ", spec.inputs[input].name, spec.outputs[output].name);
  if (plant.is_learned() && path.modes.empty())
    return lines.push_back(line + "no effect was found.");
  line += path.gain ? "gain " + with_interval(*path.gain) : "does not settle";
  if (path.delay) line += ", delay " + duration(*path.delay, period);
  if (path.settling_time) line += ", settles in " + duration(*path.settling_time, period);
  lines.push_back(line + ".");
  for (const auto& [branch, share] : path.modes) {
    lines.push_back(
        fmt::format("  Through {}{}.", branch_name(branch, period),
                    share < 0.995 ? fmt::format(" ({:.2g}% of the swing)", 100 * share) : ""));
    if (intervals)
      add_intervals(branch, mode_spread(plant, output, {branch, share}), period, lines);
  }
  if (path.slopes[0] < path.slopes[1])
    lines.push_back("  " + curve_name("Its effect", path.slopes));
}

void add_learned(const runtime::Identified& plant, const runtime::OutputSummary& output,
                 std::vector<std::string>& lines) {
  const std::optional<double> period = plant.summary.period;
  if (output.slopes[0] < output.slopes[1]) lines.push_back("  " + curve_name("It", output.slopes));
  if (output.run_gains[0] < output.run_gains[1]) {
    lines.push_back(fmt::format(
        "  Its gain runs from {:.3f} to {:.3f} times the mean {}; a verdict covers each.",
        output.run_gains[0], output.run_gains[1],
        plant.records->size() > 1 ? "between the records" : "between the record's quarters"));
  }
  std::vector<std::string> disturbances;
  for (const double tone : output.tones) {
    disturbances.push_back("a tone with a period of " + time_of(tone, period));
  }
  if (output.trend) disturbances.emplace_back("a trend");
  if (output.load_steps > 0)
    disturbances.push_back(grammar::counted(output.load_steps, "load step"));
  if (!disturbances.empty()) {
    lines.push_back(fmt::format("  Its noise includes {}.", fmt::join(disturbances, ", ")));
  }
  const double shown =
      std::ranges::min(output.paths, {}, &runtime::PathSummary::slowest_shown).slowest_shown;
  lines.push_back(fmt::format(
      "  The records could have shown a lag as slow as {}. A verdict allows for {}any slower "
      "that they do show.",
      time_of(shown, period),
      shown < 0.99 * output.longest_lag
          ? fmt::format("unseen ones up to {}, and for ", time_of(output.longest_lag, period))
          : ""));
}

}  // namespace

std::vector<std::string> lessons(const compiler::Specification& spec,
                                 const runtime::Identified& plant, bool intervals) {
  const runtime::Summary& summary = plant.summary;
  std::vector<std::string> lines;
  for (std::size_t k = 0; k < summary.parameters.size(); ++k) {
    const auto& [quantiles, informed] = summary.parameters[k];
    lines.push_back(fmt::format(
        "{}{}: {}.{}", spec.parameters[k].name, spec.parameters[k].is_time ? ", in s" : "",
        with_interval(quantiles), informed ? "" : " The records say next to nothing about it."));
  }
  for (Index o = 0; o < std::ssize(summary.outputs); ++o) {
    const runtime::OutputSummary& output = summary.outputs[o];
    for (Index i = 0; i < std::ssize(output.paths); ++i)
      add_path(spec, plant, o, i, intervals, lines);
    lines.push_back(fmt::format("{}: noise {:.3g} (standard deviation), fit {:.0f}%.",
                                spec.outputs[o].name, output.noise_level,
                                std::floor(100 * output.fit)));
    std::vector<std::string> wild;
    const auto same_record = [](const auto& a, const auto& b) { return a.record == b.record; };
    for (const auto spans : output.set_aside | std::views::chunk_by(same_record))
      wild.push_back(rows_of_one(plant, spans));
    if (!wild.empty()) {
      lines.push_back(fmt::format("  Set aside as wild readings: {}.", fmt::join(wild, "; ")));
    }
    if (plant.is_learned()) add_learned(plant, output, lines);
  }
  for (std::size_t i = 0; i < summary.inputs.size(); ++i) {
    lines.push_back(fmt::format("{} was tested from {:.6g} to {:.6g}.", spec.inputs[i].name,
                                summary.inputs[i].lower, summary.inputs[i].upper));
  }
  return lines;
}

std::vector<std::string> validation(const compiler::Specification& spec,
                                    const runtime::Validation& result) {
  // A bias is worth a word if it costs this much of the fit.
  constexpr double costly = 0.03;
  std::vector<std::string> lines;
  for (Index o = 0; o < result.fits.size(); ++o) {
    const double fit = result.fits[o];
    std::string& line = lines.emplace_back(spec.outputs[o].name + ": ");
    line += std::isnan(fit) ? "no fit can be given, since it does not move or cannot be predicted."
            : fit < 0       ? "the prediction is worse than the record's own mean."
                            : fmt::format("fit {:.0f}%.", std::floor(100 * fit));
    if (!(result.unbiased_fits[o] > std::max(fit, 0.0) + costly)) continue;
    line += fmt::format(" It lies {:.3g} {} than predicted; but for that the fit is {:.0f}%.",
                        std::abs(result.biases[o]), result.biases[o] > 0 ? "higher" : "lower",
                        std::floor(100 * result.unbiased_fits[o]));
  }
  return lines;
}

std::string identified_again(const std::string& file) {
  return fmt::format(
      "{} was saved under other declarations of ranges, model, noise or records, so the plant is "
      "identified again from the records that it holds.",
      grammar::ticked(file));
}

std::string model_name(const compiler::Specification& spec, const runtime::Member& member) {
  if (member.declared() != nullptr) return member.declared()->basis.name;
  if (member.physical() != nullptr) return member.physical()->model->name();
  std::vector<std::string> names;
  for (const Branch& branch : member.learned()->branches) {
    names.push_back(
        fmt::format("{} through {}", spec.inputs[branch.input].name, branch_name(branch, {})));
  }
  return fmt::format("{}", fmt::join(names, "; "));
}

std::string next_move(const compiler::Specification& spec, const compiler::Property& property,
                      const runtime::Summary& summary) {
  const auto least_known = [](const runtime::OutputSummary& output) {
    return std::ranges::max_element(output.paths, {}, &runtime::PathSummary::doubt);
  };
  const runtime::OutputSummary& own =
      *std::ranges::max_element(summary.outputs, {}, [&](const runtime::OutputSummary& output) {
        return std::pair(depends_on_response(property, &output - summary.outputs.data()),
                         least_known(output)->doubt);
      });
  const auto path = least_known(own);
  const auto place = static_cast<std::size_t>(path - own.paths.begin());
  const compiler::Input& input = spec.inputs[place];
  const runtime::TestedRange& tested = summary.inputs[place];
  std::vector<std::string> ways;
  if (tested.upper - tested.lower < 0.7 * (input.upper - input.lower)) {
    ways.emplace_back("move it over its whole range");
  }
  if (path->fastest_shown > 0) {
    ways.push_back("switch it at random, with holds down to one sample and up to " +
                   time_of(path->fastest_shown, summary.period));
  }
  if (path->slowest_shown < own.longest_lag / 4) {
    ways.push_back(fmt::format(
        "hold it for {} or more at a time",
        time_of(
            std::max(4 * path->slowest_shown, static_cast<double>(path->settling_time.value_or(0))),
            summary.period)));
  }
  if (ways.empty()) ways.emplace_back("record for longer, in steps among several levels");
  return fmt::format("The records say least about '{}': {}.", input.name,
                     fmt::join(ways, "; and "));
}

std::string repeated(const runtime::Repeat& repeat) {
  return fmt::format("{} repeats {} number for number, so it is not counted again.",
                     grammar::ticked(repeat.name), grammar::ticked(repeat.original));
}

}  // namespace ltlpc::wording
