#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <stdexcept>

#include "ltlpc/solver/mass.hpp"
#include "ltlpc/solver/sampling.hpp"
#include "mass/scale_search.hpp"
#include "mass/slack_sample.hpp"

namespace ltlpc::solver {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
/// Standard errors to reach: of the quantiles, as a share of the distance from the first to the
/// last, which is 3.3 deviations of a Gaussian; and of the scale, as a share of itself.
constexpr double quantile_error = 0.0014;
constexpr double scale_error = 0.0009;
/// A level nearer than this to 0 or 1 is beyond a plain sample.
constexpr double sampled_tail = 2e-3;
constexpr Index first_points = 1 << 13;
constexpr Index most_points = 1 << 21;
constexpr double most_work = 1e11;

/// Doubles in their order, so that halving an interval ends within 64 steps, on an exact value.
std::int64_t rank_of(double x) {
  const auto size = std::bit_cast<std::int64_t>(std::abs(x));
  return x < 0 ? -size : size;
}
double value_of(std::int64_t rank) {
  return std::copysign(std::bit_cast<double>(std::abs(rank)), static_cast<double>(rank));
}

/// The law of the least of one quantity over independent parts.
struct Least {
  const std::vector<SlackSample>& parts;
  Quantity quantity;

  /// The chance that it is at least x.
  [[nodiscard]] double reaches(double x) const {
    double all = 1;
    for (const SlackSample& part : parts) all *= part.reaches(quantity, x);
    return all;
  }

  [[nodiscard]] double error(double x) const {
    double all = 1;
    double result = 0;
    for (const SlackSample& part : parts) {
      const double one = part.reaches(quantity, x);
      result = std::hypot(result * one, part.error(quantity, x) * all);
      all *= one;
    }
    return result;
  }

  /// The largest value that it reaches with this chance.
  [[nodiscard]] double reached_with(double chance) const {
    double above = reaches(infinity);
    if (above >= chance) return infinity;
    double below = 1;
    std::int64_t low = rank_of(-infinity);
    std::int64_t high = rank_of(infinity);
    while (low + 1 < high && below - above > 2e-3 * std::min(chance, 1 - chance)) {
      const std::int64_t middle = std::midpoint(low, high);
      const double found = reaches(value_of(middle));
      (found >= chance ? low : high) = middle;
      (found >= chance ? below : above) = found;
    }
    const double from = value_of(low);
    const double to = value_of(high);
    if (low + 1 >= high || !std::isfinite(to - from)) return from;
    return from + (to - from) * (below - chance) / (below - above);
  }

  /// Whether a change of the chance by its standard error moves x by less than the tolerance.
  [[nodiscard]] bool settled(double x, double chance, double tolerance) const {
    if (!(tolerance > 0 && std::isfinite(tolerance))) return true;
    // The density comes from a wider interval, which holds enough points.
    constexpr double wider = 8;
    const double left = reaches(x - wider * tolerance) - chance;
    const double right = chance - reaches(x + wider * tolerance);
    const double needed = wider * (error(x - tolerance) + error(x + tolerance)) / 2;
    // Where the density is far from even, the thinner side decides.
    return std::min((left + right) / 2, 1.5 * std::min(left, right)) >= needed;
  }
};

/// Sets the quantiles, and says whether they are accurate.
bool find_quantiles(const Least& slack, std::array<double, 3>& quantiles) {
  constexpr std::array chances{0.95, 0.5, 0.05};
  for (std::size_t i = 0; i < 3; ++i) quantiles[i] = slack.reached_with(chances[i]);
  const double tolerance = quantile_error * (quantiles[2] - quantiles[0]);
  for (std::size_t i = 0; i < 3; ++i) {
    if (!slack.settled(quantiles[i], chances[i], tolerance)) return false;
  }
  return true;
}

/// Samples the parts at ever more points, until `enough` accepts them or the work runs out.
void sample(const SupportSet& set, const Distribution& distribution, const Execution& execution,
            const std::function<bool(const std::vector<SlackSample>&, Index points)>& enough) {
  const std::vector<Part> parts = independent_parts(set, distribution);
  std::vector<SlackSample> samples;
  for (const Part& part : parts) {
    samples.emplace_back(part, subseed(~execution.seed, samples.size()));
  }
  for (Index points = first_points; points <= most_points; points *= 2) {
    execution.report("margin", static_cast<double>(points) / most_points);
    double work = 0;
    for (SlackSample& sample : samples) work += sample.grow(points, execution);
    if (enough(samples, points) || work > most_work) break;
  }
}

}  // namespace

std::array<double, 3> slack_quantiles(const SupportSet& set, const Distribution& distribution,
                                      const Execution& execution) {
  std::array<double, 3> quantiles{};
  sample(set, distribution, execution, [&](const std::vector<SlackSample>& samples, Index) {
    return find_quantiles({samples, Quantity::slack}, quantiles);
  });
  return quantiles;
}

Slack slack(const SupportSet& set, const Distribution& distribution, double level,
            const Execution& execution) {
  if (!(level > 0 && level < 1)) throw std::invalid_argument("the level must be between 0 and 1");
  const double sampled_level = std::clamp(level, sampled_tail, 1 - sampled_tail);
  Slack result;
  double scale = 0;
  bool scale_known = false;
  bool quantiles_known = false;
  sample(set, distribution, execution, [&](const std::vector<SlackSample>& samples, Index points) {
    quantiles_known =
        quantiles_known || find_quantiles({samples, Quantity::slack}, result.quantiles);
    const Least scales{samples, Quantity::scale};
    scale = std::max(scales.reached_with(sampled_level), 0.0);
    scale_known = level == sampled_level && scales.settled(scale, level, scale_error * scale);
    return quantiles_known && (scale_known || level != sampled_level || points >= most_points / 4);
  });
  if (!scale_known) scale = search_scale(set, distribution, level, scale, execution);
  if (std::isfinite(scale)) result.scale = scale;
  return result;
}

}  // namespace ltlpc::solver
