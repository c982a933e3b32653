#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "ltlpc/compiler/loop.hpp"
#include "ltlpc/runtime/loop_wording.hpp"
#include "ltlpc/runtime/wording.hpp"
#include "wording/figures.hpp"

namespace ltlpc::wording {
namespace {

using runtime::Tuning;

std::string of_the_plants(double share) {
  if (share == 1) return "all the plants drawn";
  return fmt::format("{:.3g}% of the plants drawn", 100 * share);
}

std::string chance_of(const solver::Mass& mass) {
  const char* bound = !mass.bound ? "" : mass.inside > mass.outside ? "at least " : "at most ";
  const std::string figure = percent(mass.inside, 1 - mass.inside);
  return figure.starts_with("a") || figure.starts_with("b") ? figure : bound + figure;
}

std::string in_degrees(std::array<double, 3> quantiles) {
  for (double& angle : quantiles) angle = std::round(10 * angle) / 10;
  return fmt::format("{:g}\u00B0 (90% interval {:g}\u00B0 to {:g}\u00B0)", quantiles[1],
                     quantiles[0], quantiles[2]);
}

std::string conflict_of(const Tuning& tuning) {
  std::vector<std::string> names;
  for (const std::size_t p : tuning.conflict) names.push_back(tuning.spec.properties[p].name);
  if (names.size() == 1) {
    return fmt::format(
        "No values were found that meet `{}`, even by itself. Loosen it, widen the tunables' "
        "ranges, or change the controller.",
        names[0]);
  }
  return fmt::format(
      "`{}` and `{}` conflict: no values were found that meet them together, though some do "
      "without any one of them. Loosen one, widen the tunables' ranges, or change the controller.",
      fmt::join(names.begin(), names.end() - 1, "`, `"), names.back());
}

}  // namespace

std::vector<std::string> loop_notes(const runtime::Assessment& assessment) {
  const runtime::LoopShares& shares = assessment.loop.value();
  std::vector<std::string> lines;
  // One plant in a thousand is not worth a line.
  const auto note = [&](double share, std::string_view fate) {
    if (share >= 1e-3) lines.push_back(fmt::format("For {}, {}.", of_the_plants(share), fate));
  };
  note(shares.unstable, "the loop is unstable, and so fails");
  note(shares.pinned, "the loop cannot settle inside its limits, and so fails");
  note(shares.limited, "an input reaches its limit, and the loop was simulated with that");
  note(shares.open,
       "an input can reach its limit, and no signal that was tried breaks the formula; they count "
       "for neither side");
  note(shares.cut, "the loop had not settled when the work ran out; they count for neither side");
  const solver::Mass& mass = assessment.mass;
  if (const double rest = 1 - mass.inside - mass.outside - shares.open - shares.cut;
      rest > 0.01 && assessment.sampling.undecided == 0)
    note(rest, "a curve in the plant leaves the answer open; they count for neither side");
  if (assessment.reason == runtime::Cause::saturation) {
    lines.emplace_back(
        "Narrow the free signals or lower the gain until the limit is out of reach, or fix every "
        "free signal in the premise, as in `G r == 25 & G load == 0`.");
  }
  return lines;
}

std::vector<std::string> stability(const runtime::LoopSummary& loop) {
  std::vector<std::string> lines{
      fmt::format("Chance that it is stable: {}.", chance_of(loop.stable))};
  if (!loop.gain_margin) return lines;
  lines.push_back(fmt::format("Gain margin: a factor of {}.", with_interval(*loop.gain_margin)));
  if (const auto& lower = loop.lower_gain_margin.value(); lower[1] > 0 && lower[1] < 1)
    lines.push_back(fmt::format("Its gain may fall to a factor of {}.", with_interval(lower)));
  lines.push_back(std::isinf(loop.phase_margin.value()[1])
                      ? "Phase margin: any, since the loop's gain stays below 1."
                      : fmt::format("Phase margin: {}.", in_degrees(*loop.phase_margin)));
  return lines;
}

std::vector<std::string> tuned_lines(const Tuning& tuning) {
  std::vector<std::string> lines;
  for (const compiler::Tunable& tunable : tuning.spec.loop->tunables)
    lines.push_back(fmt::format("const {} = {}", tunable.name, tunable.text(tunable.value)));
  return lines;
}

std::vector<std::string> outlook(const Tuning& tuning) {
  using enum Tuning::Obstacle;
  if (std::isnan(tuning.joint.inside))
    return {"The records do not support these values; see below before you use them."};
  std::vector<std::string> lines;
  if (tuning.spec.properties.size() > 1)
    lines.push_back(
        fmt::format("Chance that all properties hold at once: {}.", chance_of(tuning.joint)));
  if (tuning.obstacle == more_data) {
    lines.push_back(fmt::format(
        "No values reach the level, but more data would settle it: about {:.0f}% of the probable "
        "plants have values that meet every property. With the lines above pasted in, `ltlpc "
        "design` chooses the next experiment.",
        100 * tuning.attainable));
  }
  if (tuning.obstacle == conflict) lines.push_back(conflict_of(tuning));
  if (tuning.obstacle == open)
    lines.emplace_back("Few plants fail, but too many count for neither side; see below.");
  if (tuning.obstacle == unstable) {
    lines.emplace_back(
        "No values were found that keep the loop stable and inside its limits. Check the sign of "
        "the gains, their ranges, and that the inputs can reach the setpoints.");
  }
  for (const compiler::Tunable& tunable : tuning.spec.loop->tunables) {
    if (tunable.lower < tunable.upper && tunable.value != 0 &&
        (tunable.value == tunable.lower || tunable.value == tunable.upper))
      lines.push_back(fmt::format("{} is at an end of its range.", tunable.name));
  }
  return lines;
}

std::string_view code(Tuning::Obstacle obstacle) {
  constexpr std::array names{"none", "more_data", "conflict", "open", "unstable"};
  return names.at(static_cast<std::size_t>(obstacle));
}

}  // namespace ltlpc::wording
