#include "decide/coverage.hpp"

#include <algorithm>
#include <cmath>

namespace ltlpc::runtime {
namespace {

/// An input counts as tested over its range if it came this near each end, as a share of the range.
constexpr double untested_share = 0.1;
/// The share of a swing that may build up past a horizon without a warning.
constexpr double late_share = 0.25;

/// The part of an output's worst-case swing that comes from inputs more than `horizon` rows back.
double swing_beyond(const compiler::Specification& spec, const OutputSummary& output,
                    Index horizon) {
  double late = 0;
  for (std::size_t i = 0; i < output.paths.size(); ++i) {
    if (!output.paths[i].delay) continue;
    const Vector& steps = output.paths[i].steps;
    for (Index t = horizon + 1; t < steps.size(); ++t) {
      late += std::abs(steps[t] - (t > 0 ? steps[t - 1] : 0)) *
              (spec.inputs[i].upper - spec.inputs[i].lower);
    }
  }
  return late;
}

}  // namespace

std::vector<Finding> range_findings(const compiler::Specification& spec,
                                    const compiler::InputReach& reach, const Summary& summary) {
  std::vector<Finding> findings;
  for (Index i = 0; i < std::ssize(summary.inputs); ++i) {
    const TestedRange& tested = summary.inputs[i];
    const double lower = reach.lower[i];
    const double upper = reach.upper[i];
    const double beyond = std::max({0.0, tested.lower - lower, upper - tested.upper});
    const bool covered = beyond <= untested_share * (upper - lower);
    // The share for rounding lets a range reach exactly one width beyond.
    const double trusted = spec.declares_dynamics() || spec.linear
                               ? HUGE_VAL
                               : (1 + 1e-9) * (tested.upper - tested.lower);
    findings.push_back({.check = Cause::input_range,
                        .status = covered ? Status::ok : Status::warning,
                        .input = i,
                        .size = beyond,
                        .reference = trusted});
  }
  return findings;
}

Finding horizon_finding(const compiler::Specification& spec, const compiler::Property& property,
                        const Summary& summary) {
  for (Index o = 0; o < std::ssize(summary.outputs) && !property.is_endless(); ++o) {
    if (!depends_on_response(property, o)) continue;
    const double whole = swing_beyond(spec, summary.outputs[o], -1);
    const double late = swing_beyond(spec, summary.outputs[o], property.horizon);
    if (late > late_share * whole) return {Cause::horizon, Status::warning, o, {}, late / whole};
  }
  return {Cause::horizon};
}

}  // namespace ltlpc::runtime
