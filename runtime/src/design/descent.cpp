#include "design/descent.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace ltlpc::runtime {
namespace {

/// A step must beat the worst of this many values before it.
constexpr Index memory = 8;
/// The search ends when that many steps have gained less than this.
constexpr double least_gain = 5e-5;

double inner(const Rows& a, const Rows& b) { return a.cwiseProduct(b).sum(); }

}  // namespace

double Objective::operator()(const Rows& inputs, Rows* gradient) {
  if (gradient == nullptr) return surrogate(fisher.information(inputs));
  BlockMatrix slopes;
  const double value = surrogate(fisher.information(inputs), &slopes);
  *gradient = fisher.gradient(slopes);
  return value;
}

Rows descend(const Descent& descent, Rows point, Index evaluations) {
  Rows gradient;
  std::vector<double> values{descent.function(point, gradient)};
  std::vector<double> lowest = values;
  Rows best = point;
  for (double rate = HUGE_VAL; evaluations > 0;) {
    const double size = gradient.norm() / std::sqrt(static_cast<double>(gradient.size()));
    if (!(size > 1e-200 && std::isfinite(size))) break;
    Rows step = point - std::min(rate, descent.stride / size) * gradient;
    if (descent.project) descent.project(step);
    step -= point;
    if (!(inner(step, gradient) < -1e-9 * size)) break;
    const double worst =
        *std::max_element(values.end() - std::min(memory, std::ssize(values)), values.end());
    Rows next;
    double value = descent.function(point + step, next);
    while (--evaluations > 0 && !(value <= worst + 1e-4 * inner(step, gradient))) {
      step *= 0.3;
      value = descent.function(point + step, next);
    }
    const double curvature = inner(step, next - gradient);
    rate = curvature > 0 ? step.squaredNorm() / curvature : HUGE_VAL;
    point += step;
    gradient = std::move(next);
    if (value < lowest.back()) best = point;
    values.push_back(value);
    lowest.push_back(std::min(value, lowest.back()));
    if (std::ssize(lowest) > memory && lowest.end()[-memory - 1] - lowest.back() < least_gain)
      break;
  }
  return best;
}

}  // namespace ltlpc::runtime
