#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "identify/explorer.hpp"
#include "identify/whitener.hpp"

namespace ltlpc::runtime {
namespace {

/// Candidates and colours this far below the best in log weight are not pursued.
constexpr double hopeless = 5;
constexpr double unlikely = 3;

/// The samples of the noise in the longest segment.
Index noise_length(const Task& task) {
  return std::max<Index>(2, task.data.longest_segment / task.data.spacing[task.output]);
}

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

double least_variance(const Explorer& explorer) {
  return explorer.regression(explorer.best())->least_variance();
}

/// Surveys the model space. A sharp resonance can slip through that net, but it then rings in the
/// residuals, where coloured noise would hide it; so their peaks are tried as poles first.
void explore(const Task& task, Explorer& explorer) {
  explorer.survey();
  for (int round = 0; round < 3 && task.space.ways() > 0; ++round) {
    const double before = explorer.log_weight();
    for (const double angle :
         spectral_peaks(residual_series(task, explorer.fit()), least_variance(explorer))) {
      explorer.try_resonance(angle / static_cast<double>(task.data.spacing[task.output]));
    }
    if (explorer.log_weight() == before) break;
  }
}

/// Estimates the colour from the best plant's residuals, and the plant under that colour, in turn.
Explorer settle_colour(const Task& task, Explorer explorer) {
  constexpr int most_rounds = 8;
  for (int round = 0; round < most_rounds; ++round) {
    Colour colour = estimate_colour(residual_series(task, explorer.fit()), least_variance(explorer),
                                    noise_length(task));
    if (colour.is_white() && explorer.colour().is_white()) break;
    Explorer next(task, std::move(colour), explorer.best());
    if (next.log_weight() < explorer.log_weight() + 0.5) break;
    next.climb();
    explorer = std::move(next);
  }
  return explorer;
}

bool alike(const Colour& a, const Colour& b) {
  return a.wander == b.wander && a.partial.size() == b.partial.size() &&
         ((a.partial - b.partial).array().abs() < 0.05).all();
}

/// The plant and the noise can each explain slow changes, so the search starts once with each.
std::vector<Explorer> from_both_ends(const Task& task) {
  const Colour slow{.partial = Vector::Constant(1, 0.99),
                    .log_prior = -std::log(task.data.outputs[task.output].count) / 2};
  std::vector<Explorer> ends;
  for (const Colour& colour : {Colour{}, slow}) {
    Explorer explorer(task, colour, task.space.origin());
    explore(task, explorer);
    ends.push_back(settle_colour(task, std::move(explorer)));
  }
  if (ends[1].log_weight() > ends[0].log_weight()) std::swap(ends[0], ends[1]);
  const Candidate before = ends[0].best();
  ends[0].weigh({ends[1].best()});
  ends[0].survey();
  if (ends[0].best() != before) ends[0] = settle_colour(task, std::move(ends[0]));
  if (alike(ends[0].colour(), ends[1].colour())) ends.pop_back();
  return ends;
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

void add_ladders(const Task& task, std::vector<Explorer>& explorers) {
  const Candidate best = explorers.front().best();
  const double threshold = explorers.front().log_weight() - unlikely;
  for (const std::vector<Colour>& ladder : ladders(task, explorers.front().colour())) {
    for (const Colour& colour : ladder) {
      Explorer explorer(task, colour, best);
      if (explorer.log_weight() < threshold) break;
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
    explorer.climb();
    explorers.push_back(white ? std::move(explorer) : settle_colour(task, std::move(explorer)));
  } else if (white) {
    explore(task, explorers.emplace_back(task, Colour{}, task.space.origin()));
  } else {
    explorers = from_both_ends(task);
  }
  if (!white) add_ladders(task, explorers);
  const auto sort = [&] {
    std::ranges::stable_sort(explorers, std::greater{}, &Explorer::log_weight);
  };
  sort();
  // Parts of the records are only compared, which needs less detail.
  const double effort = similar != nullptr ? 30 : 160;
  const double peak = explorers.front().log_weight();
  for (Explorer& explorer : explorers) {
    const double share = std::exp((explorer.log_weight() - peak) / 2);
    explorer.flood(peak - hopeless, static_cast<std::size_t>(std::ceil(effort * share)));
  }
  sort();
  return explorers;
}

}  // namespace ltlpc::runtime
