#include "identify/colour_search.hpp"

#include <cmath>
#include <utility>

#include "identify/whitener.hpp"

namespace ltlpc::runtime {
namespace {

/// The samples of the noise in the longest segment.
Index noise_length(const Dataset& data, Index output) {
  return std::max<Index>(2, data.longest_segment / data.spacing[output]);
}

/// The residuals, one for each sample of the noise, with NaN for holes and between segments.
Vector noise_series(const Account& account) {
  const Dataset& data = *account.data;
  const Index output = account.output;
  std::vector<double> series;
  series.reserve(static_cast<std::size_t>(data.outputs[output].count));
  for (std::size_t s = 0; s < data.segments.size(); ++s) {
    const Vector residuals = account.residuals({s, data.segments[s].first, data.segments[s].end});
    for (Index t = 0, previous = 0; t < residuals.size(); ++t) {
      if (std::isnan(residuals[t])) continue;
      const Index rows = t - std::exchange(previous, t);
      if (noise_steps(rows, data.spacing[output]) > 1) series.push_back(NAN);
      series.push_back(residuals[t]);
    }
    series.push_back(NAN);
  }
  return Vector::Map(series.data(), std::ssize(series));
}

}  // namespace

Colour residual_colour(const Account& account) {
  return estimate_colour(noise_series(account), account.least_variance,
                         noise_length(*account.data, account.output));
}

bool alike(const Colour& a, const Colour& b) {
  return a.wander == b.wander && a.partial.size() == b.partial.size() &&
         ((a.partial - b.partial).array().abs() < 0.05).all();
}

std::vector<std::vector<Colour>> colour_ladders(const Dataset& data, Index output,
                                                const Colour& middle) {
  std::vector<std::vector<Colour>> result(4);
  std::vector<double> drifts = wanders(noise_length(data, output));
  drifts.insert(drifts.begin(), 0);
  for (const double wander : drifts) {
    const Colour colour = with_wander(middle, wander, noise_length(data, output));
    if (wander > middle.wander) result[0].push_back(colour);
    if (wander < middle.wander) result[1].insert(result[1].begin(), colour);
  }
  const auto count = static_cast<double>(data.outputs[output].count);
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

}  // namespace ltlpc::runtime
