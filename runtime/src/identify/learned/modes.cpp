#include "identify/learned/modes.hpp"

#include <algorithm>
#include <cmath>

#include "identify/learned/prior.hpp"

namespace ltlpc::runtime::learned {

std::vector<PathSummary::Mode> modes_of(const Plant& plant, const Vector& parameters) {
  // Past this the second weight is no small move, but a zero and a further pole.
  constexpr double largest_move = 0.5;
  std::vector<PathSummary::Mode> modes;
  double swing = 0;
  for (Branch branch : plant.branches) {
    const Eigen::Vector2d weights = parameters.segment<2>(2 * std::ssize(modes));
    if (branch.kind == Branch::Kind::lag && weights[0] != 0) {
      const double move = prior::pole_slack * weights[1] / weights[0];
      branch.time_constant *= 1 - std::clamp(move, -largest_move, largest_move);
      if (branch.time_constant < branch.second_lag)
        std::swap(branch.time_constant, branch.second_lag);
    }
    swing += modes.emplace_back(branch, weights.norm()).share;
  }
  for (PathSummary::Mode& mode : modes) mode.share /= swing;
  return modes;
}

double dead_time(const Branch& branch) { return std::max(0.0, branch.delay - 1); }

double damping(const Branch& branch) {
  return 1 / std::hypot(1.0, full_turn * branch.time_constant / branch.period);
}

}  // namespace ltlpc::runtime::learned
