#include "decide/excursion.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

namespace ltlpc::runtime {
namespace {

/// A long record's noise is judged from this many evenly spread runs of rows.
constexpr Index noise_runs = 16;
constexpr Index noise_run_rows = 2048;
constexpr std::size_t fewest_differences = 10;
/// A sensor is taken to repeat one reading, and its error, for at most this many rows.
constexpr double longest_hold = 16;

/// Page's test for a shift of one deviation: white noise takes Σ (score - 1/2) past h with a chance
/// below rows·exp(-h). Clipping keeps that bound, and lets no wild reading count for much.
constexpr double false_alarm = 1e-6;
constexpr double clip = 3;
/// Peaks too brief for that count when they recur: this many more far rows that follow a far one
/// than a faulty sensor's share.
constexpr double far_rows_needed = 12;
constexpr double faulty_share = 0.03;

/// The stretch over which the increments add up to most, if that passes the threshold.
std::optional<compiler::Interval> cusum(const Vector& scores, double threshold, auto increment) {
  std::optional<compiler::Interval> best;
  double sum = 0;
  Index first = 0;
  for (Index t = 0; t < scores.size(); ++t) {
    if (std::isnan(scores[t])) continue;
    if (sum == 0) first = t;
    sum = std::max(0.0, sum + increment(scores[t]));
    if (sum <= threshold) continue;
    threshold = sum;
    best = {first, t};
  }
  return best;
}

}  // namespace

double white_level(const Record& record, Index output) {
  const Index stride = std::max(noise_run_rows, record.rows() / noise_runs);
  std::vector<double> bends;
  double resolution = std::numeric_limits<double>::infinity();
  double readings = 0;
  for (Index first = 0; first < record.rows(); first += stride) {
    double last = std::nan("");
    double step = last;
    for (Index t = first; t < std::min(first + noise_run_rows, record.rows()); ++t) {
      const double value = record.outputs(t, output);
      readings += std::isnan(value) ? 0 : 1;
      // A reading that is rounded or held shows its noise only when it changes.
      if (std::isnan(value) || value == last) continue;
      const double before = std::exchange(step, value - std::exchange(last, value));
      resolution = std::fmin(resolution, std::abs(step));
      if (!std::isnan(before)) bends.push_back(std::abs(step - before));
    }
  }
  if (bends.size() < fewest_differences) return std::numeric_limits<double>::infinity();
  const auto middle = bends.begin() + std::ssize(bends) / 2;
  std::ranges::nth_element(bends, middle);
  // A second difference has variance 6σ², and half of a normal law lies within 0.6745 deviations.
  // Their median errs by about 1.6/√count.
  const auto count = static_cast<double>(bends.size());
  const double deviation = *middle / (0.6745 * std::sqrt(6.0)) * (1 + 4 / std::sqrt(count));
  return std::max(deviation, resolution) * std::sqrt(std::min(readings / count, longest_hold));
}

std::optional<compiler::Interval> excursion(const Vector& scores, Index smear, Index rows) {
  const auto times = static_cast<double>(smear);
  const double highest = scores.maxCoeff<Eigen::PropagateNumbers>();
  if (!(highest > 0)) return std::nullopt;
  const auto shift = cusum(scores, times * std::log(static_cast<double>(rows) / false_alarm),
                           [](double score) { return std::clamp(score, -clip, clip) - 0.5; });
  if (shift || highest <= far_score) return shift;
  return cusum(scores, times * far_rows_needed, [was_far = false](double score) mutable {
    const bool far = score > far_score;
    return std::exchange(was_far, far) && far ? 1 : -faulty_share;
  });
}

}  // namespace ltlpc::runtime
