#include <algorithm>
#include <cmath>
#include <set>

#include "identify/checks.hpp"
#include "identify/kernels.hpp"

namespace ltlpc::runtime {
namespace {

using enum Status;

constexpr Index most_own_lags = 20;
constexpr Index residual_lags = 6;

/// What predicts an input's next value: its own past, and then the past of an output's residuals,
/// which in open loop it knows nothing of.
struct Prediction {
  Residuals::Share own;
  Residuals::Share residuals;
};

Prediction predict(const Dataset& data, Index input, std::span<const Vector> residuals) {
  const Index own_lags = std::clamp<Index>(data.longest_segment / 10, residual_lags, most_own_lags);
  const Index last = 1 + own_lags + residual_lags;
  Rows rows = Rows::Zero(Regressors::block_rows, padded(last + 1));
  Rows gram = Rows::Zero(rows.cols(), rows.cols());
  double freedom = 0;
  for (std::size_t s = 0; s < residuals.size(); ++s) {
    const Vector left = residuals[s].array().isNaN().select(0, residuals[s]);
    Vector values(left.size());
    read_input(data, data.segments[s], input, data.segments[s].first, data.inputs[input].mean,
               values);
    for (Index time = own_lags; time < left.size(); time += rows.rows()) {
      const Index count = std::min(rows.rows(), left.size() - time);
      for (Index t = 0; t < count; ++t) {
        rows(t, 0) = 1;
        std::copy_n(&values[time + t - own_lags], own_lags, &rows(t, 1));
        std::copy_n(&left[time + t - residual_lags], residual_lags, &rows(t, 1 + own_lags));
        rows(t, last) = values[time + t];
      }
      add_gram(rows, count, last + 1, gram);
      freedom += static_cast<double>(count);
    }
  }
  if (freedom < 2 * static_cast<double>(last)) return {};
  gram.conservativeResize(last + 1, Eigen::NoChange);
  take_share(gram, 0, 1, freedom);
  const Residuals::Share own = take_share(gram, 1, 1 + own_lags, freedom);
  return {own, take_share(gram, 1 + own_lags, last, freedom)};
}

/// Whether an input moves on most rows, among many levels.
bool restless(const Dataset& data, Index input) {
  constexpr std::size_t many = 8;
  std::set<double> levels;
  Index moves = 0;
  for (const Segment& segment : data.segments) {
    const auto values = segment.record->inputs.col(input);
    for (Index t = segment.first + 1; t < segment.end; ++t) {
      moves += values[t] != values[t - 1] ? 1 : 0;
      if (levels.size() < many) levels.insert(values[t]);
    }
  }
  return levels.size() == many && 2 * moves > data.inputs[input].count;
}

/// The weight with which an input acts in the same row; 0 if it does not.
double feedthrough_of(const Fit& fit, Index input) {
  Index column = fit.structure.states();
  for (const Branch& branch : fit.structure.branches) {
    if (!branch.feedthrough) continue;
    if (branch.first_input == input) return fit.weights[column];
    column += branch.inputs();
  }
  return 0;
}

/// A controller that acts within the row, read backwards, is a plant with feed-through and little
/// noise. The signs are that feed-through carries most of what is new in the output, and that the
/// input wanders as a disturbance does, or is just the output scaled.
bool mirrors_output(const Task& task, Index input, const Prediction& prediction, double direct,
                    double noise) {
  const Residuals::Share& own = prediction.own;
  // A signal generator's sine waves have nothing new in them.
  if (own.after <= 1e-9 * own.before || !restless(task.data, input)) return false;
  if (direct * direct * own.after / own.freedom < noise) return false;
  const double output = task.data.outputs[task.output].deviation;
  const bool scaled = std::abs(direct) * task.data.inputs[input].deviation > 0.95 * output &&
                      std::sqrt(noise) < 1e-3 * output;
  return scaled || judge(Cause::inverse, task.output, own, 0).status != ok;
}

}  // namespace

Finding feedback_check(const Task& task, const Explorer& explorer) {
  const Fit fit = explorer.fit();
  const std::vector<Vector> residuals = residuals_by_segment(task, fit);
  Finding worst{Cause::feedback, ok, task.output};
  for (Index i = 0; i < std::ssize(task.data.inputs) && worst.status != misfit; ++i) {
    const Prediction prediction = predict(task.data, i, residuals);
    const double direct = feedthrough_of(fit, i);
    if (mirrors_output(task, i, prediction, direct, explorer.best_setting().variance)) {
      return {Cause::inverse, misfit, task.output, i};
    }
    const Finding finding = judge(Cause::feedback, task.output, prediction.residuals,
                                  1e-6 * std::pow(task.data.inputs[i].deviation, 2));
    if (finding.status == ok) continue;
    // Feedback does little harm while the plant takes a row to act and the input has moves of its
    // own, such as a changing setpoint's.
    const bool harmful = finding.size > 0.5 || (finding.status == misfit && direct != 0);
    worst = {Cause::feedback, harmful ? misfit : warning, task.output, i, finding.size};
  }
  return worst;
}

}  // namespace ltlpc::runtime
