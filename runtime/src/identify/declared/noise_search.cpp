#include "identify/declared/noise_search.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "identify/whitener.hpp"

namespace ltlpc::runtime {
namespace {

/// Colours this far below the best in log weight are not pursued.
constexpr double unlikely = 3;

/// The job of explaining one output.
struct Task {
  const Dataset& data;
  Index output;
  const std::optional<solver::Gaussian>& prior;
  const solver::Execution& execution;
  Structure structure{data.spec->model->for_output(output), data};

  [[nodiscard]] Weighed weigh(const Colour& colour) const {
    Weighed result{{data, structure, output, colour, execution}, prior};
    result.settings =
        prior ? declared_settings(result.regression, *prior) : scaled_settings(result.regression);
    for (Setting& setting : result.settings) setting.log_weight += colour.log_prior;
    result.log_weight = log_total(result.settings);
    return result;
  }
};

/// The samples of the noise in the longest segment.
Index noise_length(const Task& task) {
  return std::max<Index>(2, task.data.longest_segment / task.data.spacing[task.output]);
}

/// The residuals, one for each sample of the noise, with NaN for holes and between segments.
Vector noise_series(const Task& task, const Account& account) {
  std::vector<double> series;
  series.reserve(static_cast<std::size_t>(task.data.outputs[task.output].count));
  for (std::size_t s = 0; s < task.data.segments.size(); ++s) {
    const Vector residuals =
        account.residuals({s, task.data.segments[s].first, task.data.segments[s].end});
    for (Index t = 0, previous = 0; t < residuals.size(); ++t) {
      if (std::isnan(residuals[t])) continue;
      const Index rows = t - std::exchange(previous, t);
      if (noise_steps(rows, task.data.spacing[task.output]) > 1) series.push_back(NAN);
      series.push_back(residuals[t]);
    }
    series.push_back(NAN);
  }
  return Vector::Map(series.data(), std::ssize(series));
}

/// Estimates the colour from the best plant's residuals, and the plant under that colour, in turn.
Weighed settle_colour(const Task& task, const Colour& first) {
  constexpr int most_rounds = 8;
  Weighed best = task.weigh(first);
  for (int round = 0; round < most_rounds; ++round) {
    const Colour colour = estimate_colour(noise_series(task, best.account()),
                                          best.regression.least_variance(), noise_length(task));
    if (colour.is_white() && best.regression.colour().is_white()) break;
    Weighed next = task.weigh(colour);
    if (next.log_weight < best.log_weight + 0.5) break;
    best = std::move(next);
  }
  return best;
}

bool alike(const Colour& a, const Colour& b) {
  return a.wander == b.wander && a.partial.size() == b.partial.size() &&
         ((a.partial - b.partial).array().abs() < 0.05).all();
}

/// Rows of colours that lead away from this one, with more and with less power at low frequencies.
/// The plant's gain is most sensitive to that power, and residuals understate it, since the fit has
/// taken some.
std::vector<std::vector<Colour>> ladders(const Task& task, const Colour& middle) {
  std::vector<std::vector<Colour>> result(4);
  std::vector<double> drifts = wanders(noise_length(task));
  drifts.insert(drifts.begin(), 0);
  for (const double wander : drifts) {
    const Colour colour = with_wander(middle, wander, noise_length(task));
    if (wander > middle.wander) result[0].push_back(colour);
    if (wander < middle.wander) result[1].insert(result[1].begin(), colour);
  }
  const auto count = static_cast<double>(task.data.outputs[task.output].count);
  const double first = middle.partial.size() > 0 ? middle.partial[0] : 0;
  // 1.5 standard errors on Fisher's scale.
  const double step = std::min(0.6, 1.5 / std::sqrt(count * (1 - first * first)));
  for (int rung = 1; rung <= 4 && step > 0.03; ++rung) {
    for (const int direction : {1, -1}) {
      Colour& colour = result[direction > 0 ? 2 : 3].emplace_back(middle);
      if (colour.partial.size() == 0) {
        colour.partial.resize(1);
        colour.log_prior -= std::log(count) / 2;
      }
      colour.partial[0] = std::tanh(std::atanh(first) + direction * rung * step);
      // The arcsine law, which gives slow noise its share.
      colour.log_prior += std::log((1 - std::pow(colour.partial[0], 2)) / (1 - first * first)) / 2;
    }
  }
  return result;
}

/// The plant's response to each input's square about its mean.
class SquaredInputs {
 public:
  SquaredInputs(const Dataset& data, const compiler::Model& model, const Vector& weights)
      : data_(data), model_(model), weights_(weights.head(model.states())), filter_(model.basis) {}

  const Vector& next(const Segment& segment, Index time, Index count) {
    squares_.resize(count, model_.inputs());
    response_.resize(count);
    for (Index i = 0; i < model_.inputs(); ++i) {
      const SignalStatistics& values = data_.inputs[i];
      read_input(data_, segment, i, time - model_.delay, values.mean, response_);
      squares_.col(i) = (response_.array().square() - values.deviation * values.deviation) *
                        (1 / data_.input_scale[i]);
    }
    states_.resize(count, model_.states());
    filter_.run(squares_, states_);
    response_.noalias() = states_ * weights_;
    return response_;
  }

 private:
  const Dataset& data_;
  const compiler::Model& model_;
  Vector weights_;
  compiler::Filter filter_;
  Rows squares_;
  Rows states_;
  Vector response_;
};

}  // namespace

Account Weighed::account() const {
  const Dataset& data = regression.data();
  const Structure& structure = regression.structure();
  const compiler::Model& model = structure.model;
  const Setting& setting = heaviest(settings);
  const Vector weights = prior ? condition(regression, setting, *prior, 0).belief.mean
                               : scaled_posterior(regression, setting).mean;
  const auto run = [&, fit = regression.fit(weights, setting.start_deviations(structure))](
                       const Stretch& stretch, bool bend, const Account::Visitor& visit) {
    SquaredInputs squares(data, model, fit.weights);
    const Vector none;
    Vector residuals;
    Regressors(data, structure, regression.output()).run(stretch, [&](const auto& block) {
      fit.residuals(block, stretch.segment, residuals);
      const Vector& bent =
          bend ? squares.next(data.segments[stretch.segment], block.time, block.count) : none;
      if (block.lead_in) return;
      visit(
          {block.time, residuals, bent, block.rows.topLeftCorner(block.count, model.parameters())});
    });
  };
  return {.data = &data,
          .output = regression.output(),
          .colour = regression.colour(),
          .variance = setting.variance,
          .least_variance = regression.least_variance(),
          .delays = std::vector<Index>(model.inputs(), model.delay),
          .feedthrough = model.feedthrough ? Vector(model.feedthrough->row(0))
                                           : weights.segment(model.states(), model.inputs()),
          .own = model.parameters(),
          .memory = structure.memory,
          .run = run};
}

std::vector<Weighed> weigh_colours(const Dataset& data, Index output,
                                   const std::optional<solver::Gaussian>& prior,
                                   const solver::Execution& execution) {
  const Task task{data, output, prior, execution};
  if (data.spec->noise) return {task.weigh({})};
  // The plant and the noise can each explain slow changes, so the search starts once with each.
  const Colour slow{.partial = Vector::Constant(1, 0.99),
                    .log_prior = -std::log(data.outputs[output].count) / 2};
  std::vector<Weighed> all{settle_colour(task, {}), settle_colour(task, slow)};
  const auto sort = [&] { std::ranges::stable_sort(all, std::greater{}, &Weighed::log_weight); };
  sort();
  if (alike(all[0].regression.colour(), all[1].regression.colour())) all.pop_back();
  for (const std::vector<Colour>& ladder : ladders(task, all[0].regression.colour())) {
    for (const Colour& colour : ladder) {
      Weighed next = task.weigh(colour);
      if (next.log_weight < all[0].log_weight - unlikely) break;
      all.push_back(std::move(next));
    }
  }
  sort();
  return all;
}

}  // namespace ltlpc::runtime
