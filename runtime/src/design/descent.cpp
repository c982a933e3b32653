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

double soft_peak(const Rows& values, int squarings, Rows& gradient) {
  const double top = std::max(values.maxCoeff(), 1e-150);
  // The floors keep subnormal numbers out.
  const Rows shares = (values / top).cwiseMax(1e-30);
  gradient = shares;
  for (int k = 0; k < squarings; ++k) gradient = gradient.cwiseAbs2().cwiseMax(1e-150);
  const double sum = gradient.sum();
  const double norm = std::pow(sum, std::ldexp(1, -squarings));
  gradient = (gradient.array() > 1e-20).select(gradient.cwiseQuotient(shares) * (norm / sum), 0);
  return top * norm;
}

Rows through_scaling(const Rows& gradient, const Rows& swing, double factor, const Rows& slope) {
  return (gradient - slope * (inner(gradient, swing) / factor)) / factor;
}

Barrier::Barrier(Eigen::RowVectorXd home, const Matrix& kernel, Rows weights, int squarings)
    : home_(std::move(home)),
      convolver_(kernel, home_.size(), weights.rows()),
      weights_(std::move(weights)),
      squarings_(squarings) {}

Rows Barrier::responses(const Rows& swing) {
  Rows whole = Rows::Zero(weights_.rows(), swing.cols());
  whole.topRows(swing.rows()) = swing;
  Rows result(weights_.rows(), weights_.cols());
  convolver_.apply(whole, 0, whole.rows(), result);
  return result.cwiseProduct(weights_);
}

void Barrier::calibrate(const Rows& inputs, double peak) {
  Rows unused;
  const double factor = peak / soft_peak(responses(inputs.rowwise() - home_), squarings_, unused);
  if (factor > 0.1 && factor < 10) weights_ *= factor;
}

double Barrier::operator()(const Rows& swing, Rows& gradient) {
  Rows by_response;
  const double peak = soft_peak(responses(swing), squarings_, by_response);
  Rows by_peak;
  const double factor = soft_peak(Eigen::RowVector2d(peak, 1), squarings_ + 1, by_peak);
  gradient =
      by_peak(0, 0) * convolver_.adjoint(by_response.cwiseProduct(weights_), 0, weights_.rows())
                          .topRows(swing.rows());
  return factor;
}

double Objective::operator()(const Rows& inputs, Rows* gradient) {
  const Rows swing = barrier ? Rows(inputs.rowwise() - barrier->home()) : Rows();
  Rows slope;
  const double factor = barrier ? (*barrier)(swing, slope) : 1;
  const BlockMatrix information =
      fisher.information(barrier ? Rows((swing / factor).rowwise() + barrier->home()) : inputs);
  if (gradient == nullptr) return surrogate(information);
  BlockMatrix slopes;
  const double value = surrogate(information, &slopes);
  *gradient = fisher.gradient(slopes);
  if (barrier) *gradient = through_scaling(*gradient, swing, factor, slope);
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
