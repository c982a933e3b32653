#include "identify/dead_time.hpp"

#include <algorithm>
#include <cmath>

namespace ltlpc::runtime {
namespace {

/// The changes of a signal over `span` rows; 0 where a measurement is missed.
Vector changes(const Rows& values, Index column, const Segment& segment, Index span) {
  const Index count = std::max<Index>(0, segment.end - segment.begin - span);
  const auto signal = values.col(column);
  const Vector difference =
      signal.segment(segment.end - count, count) - signal.segment(segment.begin, count);
  return difference.array().isNaN().select(0, difference);
}

/// The correlation at each lag, in units of its standard error if the two were unrelated.
Vector scores(const Dataset& data, Index input, Index output, Index longest) {
  // A whole number of the output's sampling intervals, and enough rows to rise above the noise.
  const Index span = data.spacing[output] * (data.spacing[output] < 3 ? 3 : 1);
  Vector sums = Vector::Zero(longest + 1);
  double input_power = 0;
  double output_power = 0;
  for (const Segment& segment : data.segments) {
    const Vector u = changes(segment.record->inputs, input, segment, span);
    const Vector y = changes(segment.record->outputs, output, segment, span);
    input_power += u.squaredNorm();
    output_power += y.squaredNorm();
    // In pieces that stay in the cache.
    for (Index t = 0; t < u.size(); t += 2048) {
      for (Index lag = 0; lag <= longest && t + lag < u.size(); ++lag) {
        const Index count = std::min<Index>(2048, u.size() - t - lag);
        sums[lag] += u.segment(t, count).dot(y.segment(t + lag, count));
      }
    }
  }
  const double variance =
      input_power * output_power / static_cast<double>(data.inputs[input].count);
  return variance > 0 ? Vector(sums.cwiseAbs() / std::sqrt(variance)) : sums;
}

}  // namespace

std::vector<Index> correlated_lags(const Dataset& data, Index longest) {
  std::vector<Index> lags;
  for (Index o = 0; o < std::ssize(data.outputs); ++o) {
    for (Index i = 0; i < std::ssize(data.inputs); ++i) {
      const Vector score = scores(data, i, o, longest);
      // Overlapping changes make chance correlations about 1.5 times as large.
      const double needed = std::max(6.0, 0.7 * score.maxCoeff());
      const auto found = std::ranges::find_if(score, [&](double s) { return s >= needed; });
      if (found != score.end()) lags.push_back(found - score.begin());
    }
  }
  return lags;
}

double switching_rate(const Dataset& data) {
  double rate = 0;
  for (Index i = 0; i < std::ssize(data.inputs); ++i) {
    const SignalStatistics& input = data.inputs[i];
    const double range = std::min(input.highest - input.lowest, 4 * input.deviation);
    double moves = 0;
    for (const Segment& segment : data.segments) {
      moves += changes(segment.record->inputs, i, segment, 1).squaredNorm();
    }
    if (range > 0)
      rate = std::max(rate, moves / (range * range * static_cast<double>(input.count)));
  }
  return rate;
}

}  // namespace ltlpc::runtime
