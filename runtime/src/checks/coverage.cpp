#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "checks/checks.hpp"

namespace ltlpc::runtime {
namespace {

using enum Check::Status;

/// The part of an output's worst-case swing that comes from inputs more than `horizon` rows back.
double swing_beyond(const compiler::Specification& spec, std::span<const Path> paths,
                    Index horizon) {
  double late = 0;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const Vector& steps = paths[i].steps;
    if (!paths[i].summary.delay) continue;
    for (Index t = 0; t < steps.size(); ++t) {
      const double swing = std::abs(steps[t] - (t > 0 ? steps[t - 1] : 0)) *
                           (spec.inputs[i].upper - spec.inputs[i].lower);
      late += t > horizon ? swing : 0;
    }
  }
  return late;
}

}  // namespace

bool depends_on_response(const compiler::Property& property, Index output) {
  return std::ranges::any_of(property.nodes, [&](const compiler::Node& node) {
    return std::ranges::any_of(node.comparison.terms, [&](const compiler::Term& term) {
      return term.kind == compiler::Term::Kind::swing && term.signal == output;
    });
  });
}

void weigh_late_responses(const compiler::Specification& spec, Index output,
                          std::span<const LateResponse> found, std::span<const Path> paths,
                          Check& dynamics, std::span<Doubt> doubts) {
  // The fit has taken up some of a late response, and one window holds only part of the rest.
  constexpr double allowance = 2;
  const double whole = swing_beyond(spec, paths, -1);
  for (const LateResponse& late : found) {
    const compiler::Input& input = spec.inputs[late.input];
    const double swing = std::abs(late.gain) * (input.upper - input.lower);
    if (swing <= 0.01 * whole) continue;
    for (std::size_t p = 0; p < doubts.size(); ++p) {
      const compiler::Property& property = spec.properties[p];
      if (!depends_on_response(property, output)) continue;
      if (!property.is_endless() && property.horizon < late.lag) continue;
      const double within =
          property.is_endless() ? whole : whole - swing_beyond(spec, paths, property.horizon);
      doubts[p].share += allowance * swing / std::max(within, 1e-6 * swing);
    }
    if (dynamics.status != ok) continue;
    dynamics = {"dynamics", warning,
                fmt::format("The model misses a late response of '{}' to '{}', with a gain of "
                            "about {:.2g} after {} samples, such as a recycle or an echo gives. "
                            "Declare a model that reaches past it, such as a long fir.",
                            spec.outputs[output].name, input.name, late.gain, late.lag)};
  }
}

Check clipping_check(const Dataset& data, Index output) {
  const SignalStatistics& values = data.outputs[output];
  const std::string& name = data.spec->outputs[output].name;
  // Noise thins measurements out towards their extremes, even when they are quantised.
  const double band = (values.highest - values.lowest) / 10;
  const std::array limits{values.lowest, values.highest};
  std::array<Index, 2> at{};
  std::array<Index, 2> near{};
  for (const Segment& segment : data.segments) {
    for (Index t = segment.first; t < segment.end; ++t) {
      for (std::size_t side = 0; side < 2; ++side) {
        const double distance = std::abs(segment.record->outputs(t, output) - limits[side]);
        at[side] += distance == 0 ? 1 : 0;
        near[side] += distance < band ? 1 : 0;
      }
    }
  }
  for (std::size_t side = 0; side < 2 && band > 0; ++side) {
    if (at[side] < std::max<Index>(5, values.count / 50) || 3 * at[side] < near[side] ||
        at[side] == near[side])
      continue;
    return {"clipping", warning,
            fmt::format("'{}' sits at exactly {:g} in {}% of its measurements. If the sensor "
                        "clips there, the gain is understated: record a smaller input.",
                        name, limits[side], 100 * at[side] / values.count)};
  }
  return {"clipping", ok, fmt::format("'{}' is not clipped.", name)};
}

Check range_check(const compiler::Input& input, const TestedRange& tested) {
  const double allowance = (input.upper - input.lower) / 10;
  if (tested.lower <= input.lower + allowance && tested.upper >= input.upper - allowance) {
    return {"input range", ok, fmt::format("'{}' was tested over its range.", input.name)};
  }
  return {"input range", warning,
          fmt::format("'{}' may range over [{:g}, {:g}] but was tested over [{:.4g}, {:.4g}]. "
                      "Beyond that, the verdict takes the plant to stay linear.",
                      input.name, input.lower, input.upper, tested.lower, tested.upper)};
}

Check horizon_check(const compiler::Specification& spec, const compiler::Property& property,
                    std::span<const std::vector<Path>> paths) {
  for (Index o = 0; o < std::ssize(paths) && !property.is_endless(); ++o) {
    if (!depends_on_response(property, o)) continue;
    const double whole = swing_beyond(spec, paths[o], -1);
    const double share = whole > 0 ? swing_beyond(spec, paths[o], property.horizon) / whole : 0;
    if (share < 0.25) continue;
    return {"horizon", warning,
            fmt::format("'{}' looks {} samples ahead, and {:.0f}% of the largest swing of '{}' "
                        "builds up later. Lengthen it if it is meant to hold for good.",
                        property.name, property.horizon, 100 * share, spec.outputs[o].name)};
  }
  return {"horizon", ok, fmt::format("'{}' looks far enough ahead.", property.name)};
}

}  // namespace ltlpc::runtime
