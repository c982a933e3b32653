#include "identify/physical/modes.hpp"

#include <algorithm>
#include <array>
#include <boost/math/special_functions/erf.hpp>
#include <cmath>
#include <numbers>
#include <numeric>

#include "ltlpc/solver/equations.hpp"
#include "ltlpc/solver/sampling.hpp"

namespace ltlpc::runtime::physical {
namespace {

constexpr int full_climb = 60;
constexpr int trial_climb = 10;
/// A mode this far below the best in log mass is kept only as one of the first few.
constexpr double negligible_mode = 12;
constexpr std::size_t modes_always_kept = 3;
constexpr std::size_t most_modes = 16;
/// The nanoseconds that scattered points may take; the climbs take a few times more.
constexpr double search_work = 1e8;

/// The slope over z, with the prior's.
Density::Slope slope_at(const Density& density, const Vector& z, std::span<const Index> free,
                        bool central) {
  Density::Slope slope = density.slope(places_of(z), free, central);
  const Vector own = z(free);
  const Vector stretch = (-own.array().square() / 2).exp() / std::sqrt(2 * std::numbers::pi);
  slope.g.array() *= stretch.array();
  slope.H = stretch.asDiagonal() * slope.H * stretch.asDiagonal();
  // Where the records pull towards an end, Φ's own bend holds the peak.
  slope.H.diagonal().array() +=
      1 + (-slope.g.array() * own.array()).max(0) + 1e-15 * slope.H.diagonal().array();
  slope.g += own;
  return slope;
}

/// The z of a place in a range, which is taken evenly in decades if asked. A range that reaches 0
/// has five of those on either side.
double z_at(const compiler::Parameter& parameter, double place, bool by_decades) {
  const double lower = parameter.lower;
  const double upper = parameter.upper;
  if (by_decades) {
    const double below = lower >= 0 ? 0 : upper <= 0 ? 1 : 0.5;
    const auto [far, near, share] = place < below
                                        ? std::array{lower, upper, place / below}
                                        : std::array{upper, lower, (1 - place) / (1 - below)};
    place = (far * std::pow(near * far > 0 ? near / far : 1e-5, share) - lower) / (upper - lower);
  }
  return -std::numbers::sqrt2 * boost::math::erfc_inv(2 * std::clamp(place, 1e-11, 1 - 1e-11));
}

std::vector<Density::Value> values_of(const Density& density, const Matrix& points,
                                      const solver::Execution& execution) {
  std::vector<Density::Value> values(points.cols());
  execution.for_each(values.size(), [&](std::size_t i) {
    values[i] = density(points.col(static_cast<Index>(i)));
  });
  return values;
}

/// Adds the best of some candidates, by their density and by their shape in turn.
void add_best(const Matrix& points, std::span<const Density::Value> values,
              std::vector<Index> candidates, std::size_t count, std::vector<Vector>& starts) {
  for (std::size_t k = 0; k < count && !candidates.empty(); ++k) {
    const auto best = std::ranges::max_element(candidates, {}, [&](Index i) {
      return k % 2 == 0 ? values[i].log_shape : values[i].log_density;
    });
    starts.emplace_back(points.col(*best));
    candidates.erase(best);
  }
}

void add_scattered(const Density& density, const solver::Execution& execution,
                   std::vector<Vector>& starts) {
  const Index size = density.size();
  const auto count =
      std::clamp<Index>(static_cast<Index>(search_work / density.cost()), 32, 128 * size);
  Matrix points = solver::Sobol(size, execution.seed).uniforms(0, count);
  for (Index k = 0; k < size; ++k) {
    for (double& x : points.row(k))
      x = z_at(density.data->spec->parameters[k], std::fmod(2 * x, 1), x >= 0.5);
  }
  add_best(points, values_of(density, points, execution), all_of(count),
           std::min<Index>(count / 24 + 1, 12), starts);
}

/// By how many samples a parameter can change a dead time.
Index delay_spanned(const compiler::Specification& spec, Vector places, Index k) {
  Index change = 0;
  for (const Index sign : {-1, 1}) {
    places[k] = sign < 0 ? 1e-6 : 1 - 1e-6;
    const Vector linear = Vector::Zero(spec.physical->linear_unknowns());
    for (const auto& part : spec.physical->plant(values_at(spec, places), linear).parts)
      change += sign * part.delay;
  }
  return std::abs(change);
}

/// Adds the highest other peaks on the line through `z` along each parameter. A dead time has one
/// at every sample, and a resonance wherever the input was strong.
void add_along_axes(const Density& density, const Vector& z, const solver::Execution& execution,
                    std::vector<Vector>& starts) {
  const compiler::Specification& spec = *density.data->spec;
  for (Index k = 0; k < z.size(); ++k) {
    const Index delays = delay_spanned(spec, places_of(z), k);
    const auto affordable = static_cast<Index>(search_work / density.cost());
    const Index count = std::clamp<Index>(affordable, 16, std::max<Index>(64, 2 * delays));
    Matrix points = z.replicate(1, count);
    for (Index i = 0; i < count; ++i) {
      points(k, i) =
          z_at(spec.parameters[k], (static_cast<double>(i) + 0.5) / static_cast<double>(count),
               delays == 0 && spec.parameters[k].lower > 0);
    }
    const std::vector<Density::Value> values = values_of(density, points, execution);
    std::vector<Index> peaks;
    for (Index i = 0; i < count; ++i) {
      const Index before = std::max<Index>(i - 1, 0);
      const Index after = std::min(i + 1, count - 1);
      const bool is_own =
          (before == i || points(k, before) <= z[k]) && (after == i || z[k] <= points(k, after));
      if (!is_own &&
          values[i].log_shape >= std::max(values[before].log_shape, values[after].log_shape))
        peaks.push_back(i);
    }
    add_best(points, values, peaks, delays > 0 ? 2 : 1, starts);
  }
}

/// Climbs a little from each start, and to the top from those that promise most.
std::vector<Mode> climb_all(const Density& density, std::vector<Mode> modes,
                            std::span<const Vector> starts, const solver::Execution& execution) {
  const std::vector<Index> all = all_of(density.size());
  std::vector<Mode> trials(starts.size());
  execution.for_each(starts.size(), [&](std::size_t i) {
    trials[i] = climb(density, starts[i], all, trial_climb, true);
  });
  trials = distinct(std::move(trials), all);
  execution.for_each(trials.size(), [&](std::size_t i) {
    trials[i] = climb(density, trials[i].z, all, full_climb);
  });
  modes.append_range(trials);
  return distinct(std::move(modes), all);
}

}  // namespace

std::vector<Index> all_of(Index count) {
  std::vector<Index> all(count);
  std::ranges::iota(all, 0);
  return all;
}

Mode climb(const Density& density, Vector z, std::span<const Index> free, int steps, bool rough) {
  constexpr double longest_step = 1.5;
  constexpr double level_enough = 0.01;
  const Index size = std::ssize(free);
  Mode mode{z, density(z).log_density, Matrix::Identity(size, size)};
  if (size == 0 || std::isinf(mode.log_density)) return mode;
  Density::Slope slope;
  double damping = 1e-3;
  for (double gain = HUGE_VAL; steps-- > 0 && gain > level_enough;) {
    slope = slope_at(density, mode.z, free, false);
    gain = 0;
    if (slope.g.dot(solver::solve_definite(slope.H, slope.g).col(0)) < 2 * level_enough) break;
    for (int attempt = 0; attempt < 8 && gain == 0; ++attempt) {
      Matrix damped = slope.H;
      damped.diagonal() *= 1 + damping;
      const Vector step = -solver::solve_definite(damped, slope.g);
      z = mode.z;
      z(free) += step / std::max(1.0, step.cwiseAbs().maxCoeff() / longest_step);
      const double reached = z.allFinite() ? density(z).log_density : -HUGE_VAL;
      gain = std::max(0.0, reached - mode.log_density);
      damping *= gain > 0 ? 0.1 : 10;
      if (gain > 0) std::tie(mode.z, mode.log_density) = std::pair(z, reached);
    }
  }
  if (!rough) slope = slope_at(density, mode.z, free, true);
  Matrix covariance = solver::solve_definite(slope.H, Matrix::Identity(size, size));
  covariance.diagonal() *= 1 + 1e-14;
  const solver::CholeskyFactor root(covariance);
  if (root.is_whole && covariance.allFinite()) mode.factor = root.L;
  return mode;
}

std::vector<Mode> distinct(std::vector<Mode> modes, std::span<const Index> free) {
  std::ranges::stable_sort(modes, std::greater{}, &Mode::log_density);
  std::vector<Mode> kept;
  for (Mode& mode : modes) {
    const auto holds_it = [&](const Mode& other) {
      const Vector apart = mode.z(free) - other.z(free);
      return solver::solve_lower(other.factor, apart).squaredNorm() < 1;
    };
    const bool counts = kept.size() < modes_always_kept ||
                        std::max(mode.log_mass() - kept[0].log_mass(),
                                 mode.log_density - kept[0].log_density) > -negligible_mode;
    if (counts && kept.size() < most_modes && std::ranges::none_of(kept, holds_it))
      kept.push_back(std::move(mode));
  }
  return kept;
}

std::vector<Mode> find_modes(const Density& density, std::span<const Mode> known, bool anew,
                             const solver::Execution& execution) {
  constexpr int most_rounds = 4;
  if (density.size() == 0) return {climb(density, {}, {}, 0)};
  std::vector<Vector> starts;
  for (const Mode& mode : known) starts.push_back(mode.z);
  if (anew) add_scattered(density, execution, starts);
  std::vector<Mode> modes = climb_all(density, {}, starts, execution);
  for (int round = 0; anew && round < most_rounds; ++round) {
    const double before = modes[0].log_density;
    starts.clear();
    add_along_axes(density, modes[0].z, execution, starts);
    modes = climb_all(density, std::move(modes), starts, execution);
    if (!(modes[0].log_density > before + 1)) break;
  }
  return modes;
}

}  // namespace ltlpc::runtime::physical
