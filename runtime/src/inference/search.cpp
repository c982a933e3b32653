#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "inference/explorer.hpp"
#include "inference/whitener.hpp"

namespace ltlpc::runtime {
namespace {

/// Candidates and colours this far below the best in log weight are not pursued.
constexpr double hopeless = 5;

/// The residuals, one for each sample of the noise, with NaN for holes and between segments.
Vector residual_series(const Task& task, const Fit& fit) {
  constexpr double hole = std::numeric_limits<double>::quiet_NaN();
  std::vector<double> series;
  series.reserve(static_cast<std::size_t>(task.data.outputs[task.output].count));
  Regressors regressors(task.data, fit.structure, task.output);
  Vector residuals;
  for (std::size_t s = 0; s < task.data.segments.size(); ++s) {
    const Segment& segment = task.data.segments[s];
    Index previous = segment.first;
    regressors.run({s, segment.first, segment.end}, [&](const Regressors::Block& block) {
      fit.residuals(block, s, residuals);
      for (Index t = 0; t < block.count; ++t) {
        if (std::isnan(residuals[t])) continue;
        const Index rows = block.time + t - std::exchange(previous, block.time + t);
        if (noise_steps(rows, task.data.spacing[task.output]) > 1) series.push_back(hole);
        series.push_back(residuals[t]);
      }
    });
    series.push_back(hole);
  }
  return Vector::Map(series.data(), std::ssize(series));
}

/// Estimates the colour from the best plant's residuals, and the plant under that colour, in turn.
Explorer settle_colour(const Task& task, Explorer explorer) {
  constexpr int most_rounds = 8;
  for (int round = 0; round < most_rounds; ++round) {
    Colour colour = estimate_colour(residual_series(task, explorer.fit()),
                                    explorer.regression(explorer.best())->least_variance());
    if (colour.partial.size() == 0 && explorer.colour().partial.size() == 0) break;
    Explorer next(task, std::move(colour), explorer.best());
    if (next.log_weight() < explorer.log_weight() + 0.5) break;
    next.climb(next.best());
    explorer = std::move(next);
  }
  return explorer;
}

/// The plant and the noise can each explain slow changes, so the search starts once with each.
std::vector<Explorer> from_both_ends(const Task& task) {
  const Colour drift{Vector::Constant(1, 0.99),
                     -std::log(static_cast<double>(task.data.outputs[task.output].count)) / 2};
  std::vector<Explorer> ends;
  for (const Colour& colour : {Colour{}, drift}) {
    Explorer explorer(task, colour, task.space.origin());
    explorer.survey();
    ends.push_back(settle_colour(task, std::move(explorer)));
  }
  if (ends[1].log_weight() > ends[0].log_weight()) std::swap(ends[0], ends[1]);
  const Candidate before = ends[0].best();
  ends[0].survey();
  if (ends[0].best() != before) ends[0] = settle_colour(task, std::move(ends[0]));
  return ends;
}

/// Colours beside the explorer's, with more and less power at low frequencies. Residuals understate
/// that power, since the fit has taken some, and it is what the plant's gain is most sensitive to.
void add_ladder(const Task& task, std::vector<Explorer>& explorers) {
  const auto count = static_cast<double>(task.data.outputs[task.output].count);
  const Colour middle = explorers.front().colour();
  const Candidate best = explorers.front().best();
  const double first = middle.partial.size() > 0 ? middle.partial[0] : 0;
  // 1.5 standard errors on Fisher's scale.
  const double step = std::min(0.6, 1.5 / std::sqrt(count * (1 - first * first)));
  if (step < 0.03) return;
  for (const int direction : {1, -1}) {
    for (int rung = 1; rung <= 4; ++rung) {
      Colour colour = middle;
      if (colour.partial.size() == 0) colour = {Vector::Zero(1), -std::log(count) / 2};
      colour.partial[0] = std::tanh(std::atanh(first) + direction * rung * step);
      // The arcsine law, which gives a drift its share.
      colour.log_prior += std::log((1 - std::pow(colour.partial[0], 2)) / (1 - first * first)) / 2;
      Explorer explorer(task, std::move(colour), best);
      if (explorer.log_weight() < explorers.front().log_weight() - 3) break;
      explorers.push_back(std::move(explorer));
    }
  }
}

}  // namespace

std::vector<Explorer> search(const Task& task, const Explorer* similar) {
  const bool white = task.data.spec->noise.has_value();
  std::vector<Explorer> explorers;
  if (similar != nullptr) {
    Explorer explorer(task, similar->colour(), similar->best());
    explorer.climb(similar->best());
    explorers.push_back(white ? std::move(explorer) : settle_colour(task, std::move(explorer)));
  } else if (white) {
    explorers.emplace_back(task, Colour{}, task.space.origin()).survey();
  } else {
    explorers = from_both_ends(task);
    const bool same =
        explorers[0].colour().partial.size() == explorers[1].colour().partial.size() &&
        (explorers[0].colour().partial - explorers[1].colour().partial).isZero(0.05);
    if (same) explorers.pop_back();
  }
  if (!white) add_ladder(task, explorers);
  const auto sort = [&] {
    std::ranges::stable_sort(explorers, std::greater{}, &Explorer::log_weight);
  };
  sort();
  for (Explorer& explorer : explorers) explorer.flood(explorers.front().log_weight() - hopeless);
  sort();
  return explorers;
}

}  // namespace ltlpc::runtime
