#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "checks/checks.hpp"
#include "inference/kernels.hpp"

namespace ltlpc::runtime {
namespace {

using enum Check::Status;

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
  return scaled || judge(own, 0).status != ok;
}

}  // namespace

Check feedback_check(const Task& task, const Explorer& explorer,
                     std::span<const Vector> residuals) {
  const compiler::Specification& spec = *task.data.spec;
  const std::string& output = spec.outputs[task.output].name;
  const Fit fit = explorer.fit();
  Check check{"feedback", ok, fmt::format("No input seems to follow '{}'.", output)};
  for (Index i = 0; i < std::ssize(spec.inputs); ++i) {
    const std::string& input = spec.inputs[i].name;
    const Prediction prediction = predict(task.data, i, residuals);
    const double direct = feedthrough_of(fit, i);
    if (mirrors_output(task, i, prediction, direct, explorer.best_setting().variance)) {
      return {"feedback", misfit,
              fmt::format("'{0}' wanders like a controller's output, and '{1}' moves with it in "
                          "the same row. If '{0}' is computed from '{1}', what was learned is the "
                          "controller's inverse: record in open loop, with steps or random "
                          "switching. If the plant does act at once, declare a model.",
                          input, output)};
    }
    const Finding finding =
        judge(prediction.residuals, 1e-6 * std::pow(task.data.inputs[i].deviation, 2));
    if (finding.status == ok) continue;
    // Feedback does little harm while the plant takes a row to act and the input has moves of its
    // own, such as a changing setpoint's.
    const bool harmful = finding.percent > 50 || (finding.status == misfit && direct != 0);
    check = {"feedback", harmful ? misfit : warning,
             fmt::format("'{}' reacts to '{}': earlier disturbances explain {:.0f}% of its "
                         "unforeseen moves. Feedback can bias what is learned. Record in open "
                         "loop, or declare a model.",
                         input, output, finding.percent)};
    if (harmful) break;
  }
  return check;
}

}  // namespace ltlpc::runtime
