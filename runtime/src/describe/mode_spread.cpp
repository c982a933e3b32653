#include <algorithm>
#include <cmath>

#include "identify/learned/modes.hpp"
#include "ltlpc/runtime/description.hpp"
#include "ltlpc/solver/sampling.hpp"
#include "ltlpc/solver/statistics.hpp"

namespace ltlpc::runtime {
namespace {

using learned::Branch;

/// A branch stands for a mode if their times are within this distance in logarithms, and it has at
/// least this share of the mode's part in the swing.
constexpr double same_mode = 1.2;
constexpr double least_share = 0.25;

double apart(double a, double b) { return a == b ? 0 : std::abs(std::log((1 + a) / (1 + b))); }

double distance_between(const Branch& a, const Branch& b) {
  if (a.kind != b.kind || a.input != b.input) return learned::never;
  const bool rings = a.period < learned::never || b.period < learned::never;
  // Period and lag are sharp; dead time trades places with a second lag.
  return (rings ? 3 * apart(a.period, b.period) : apart(a.time_constant, b.time_constant)) +
         apart(a.delay + a.second_lag, b.delay + b.second_lag) / 2;
}

}  // namespace

ModeSpread mode_spread(const Identified& plant, Index output, const PathSummary::Mode& mode) {
  const Identified::Block& block = plant.blocks.at(output);
  std::vector<Branch> found;
  for (std::size_t k = 0; k < block.members.size(); ++k) {
    const auto& [mean, factor] = block.components[k].parameters;
    // The most probable plant keeps its mean, and so has each of its own modes.
    const Vector normals = solver::Sobol(factor.cols(), k).normals(0, 1) * (k > 0 ? 1 : 0);
    const std::vector<PathSummary::Mode> modes =
        learned::modes_of(*block.members[k].learned(), mean + factor * normals);
    const auto distance = [&](const PathSummary::Mode& other) {
      return other.share < least_share * mode.share ? learned::never
                                                    : distance_between(mode.branch, other.branch);
    };
    const auto nearest = std::ranges::min_element(modes, {}, distance);
    if (distance(*nearest) <= same_mode) found.push_back(nearest->branch);
  }
  const auto spread = [&](const auto& number) {
    return solver::sample_quantiles(Vector::NullaryExpr(
        std::ssize(found), [&](Index k) { return std::invoke(number, found[k]); }));
  };
  return {static_cast<double>(found.size()) / static_cast<double>(block.members.size()),
          spread(learned::dead_time),
          spread(&Branch::time_constant),
          spread(&Branch::second_lag),
          spread(&Branch::period),
          spread(learned::damping)};
}

}  // namespace ltlpc::runtime
