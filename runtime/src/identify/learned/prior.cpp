#include "identify/learned/prior.hpp"

#include <algorithm>
#include <boost/random/uniform_01.hpp>
#include <cmath>
#include <numbers>

namespace ltlpc::runtime::learned {
namespace {

Axis log_uniform(double low, double high, double usual_low, double usual_high) {
  high = std::max(high, 2 * low);
  return {std::log(low), std::log(high), std::log(usual_low),
          std::log(std::clamp(usual_high, 2 * usual_low, high))};
}

Axis log_uniform(double low, double high) { return log_uniform(low, high, low, high); }

Axis lateness(double longest, double fall) { return {.high = std::log1p(longest), .fall = fall}; }

/// The weights of the three parts of an axis.
std::array<double, 3> parts(const Axis& axis) {
  return {prior::unusual * (axis.usual_low - axis.low), axis.usual_high - axis.usual_low,
          prior::unusual * (axis.high - axis.usual_high)};
}

}  // namespace

Hypothesis with(Hypothesis hypothesis, const Effect& effect) {
  hypothesis.insert(std::ranges::upper_bound(hypothesis, effect.kind, {}, &Effect::kind), effect);
  return hypothesis;
}

Hypothesis without(Hypothesis hypothesis, std::size_t place) {
  hypothesis.erase(hypothesis.begin() + static_cast<std::ptrdiff_t>(place));
  return hypothesis;
}

double Axis::log_density(double x) const {
  if (!(low <= x && x <= high)) return -never;
  if (fall > 0) return std::log(-fall / std::expm1(-fall * high)) - fall * x;
  const auto [below, within, above] = parts(*this);
  const double height = usual_low <= x && x <= usual_high ? 1 : prior::unusual;
  return std::log(height / (below + within + above));
}

double Axis::quantile(double probability) const {
  if (fall > 0) return -std::log1p(probability * std::expm1(-fall * high)) / fall;
  const auto [below, within, above] = parts(*this);
  const double x = probability * (below + within + above) - below;
  const double usual = std::clamp(x, 0.0, within);
  return std::clamp(usual_low + usual + (x - usual) / prior::unusual, low, high);
}

Prior::Prior(Setting setting) : setting_(std::move(setting)) {
  const double n = setting_.longest;
  const auto set = [&](Kind kind, std::vector<Axis> axes) {
    axes_[static_cast<std::size_t>(kind)] = std::move(axes);
  };
  const Axis dead_time = lateness(n / 2, prior::dead_time_fall);
  const Axis period =
      log_uniform(prior::shortest_period, 2 * n, prior::shortest_period, prior::longest_period * n);
  const Axis growth = log_uniform(2, n / 2, 2, prior::slowest_growth * n);
  const Axis run_spread = log_uniform(prior::run_spread[0], prior::run_spread[1]);
  // A drift shows once its share of the innovations passes about 1 / n, and white noise beside it
  // once that passes the root of this.
  const Axis whiteness{std::min(-4.0, -std::log(setting_.rows) / 2), 2 + std::log(n)};
  set(Kind::noise, {log_uniform(prior::fastest_lag, 10 * n), whiteness});
  set(Kind::smooth, {log_uniform(1, 10 * n), whiteness});
  set(Kind::partial, {{-4, 4, -2, 2}});
  // An integrator may swing n times further in 2n rows than it does in the record.
  const double least_size = prior::least_size * setting_.swing;
  const double largest_size = least_size * std::max(5000.0, 10 * n);
  set(Kind::size,
      {log_uniform(prior::faintest * least_size, largest_size, least_size, largest_size),
       lateness(1e6, prior::start_fall)});
  set(Kind::lag,
      {log_uniform(prior::fastest_lag, prior::integrator_weight * prior::integrating_lag * n,
                   prior::fastest_lag, prior::slowest_lag * n),
       lateness(prior::integrating_lag * n, prior::second_lag_fall), dead_time});
  set(Kind::resonance, {period,
                        log_uniform(prior::damping[0] / 10, prior::most_damping, prior::damping[0],
                                    prior::damping[1]),
                        lateness(n / 2, prior::late_mode_fall)});
  set(Kind::growth, {growth, {0, 1}, dead_time});
  set(Kind::oscillation,
      {log_uniform(2, prior::tamed_growth * n, 2, prior::slowest_growth * n), period, dead_time});
  set(Kind::tone, {log_uniform(prior::shortest_period, prior::longest_tone * n)});
  set(Kind::load, {log_uniform(prior::fastest_lag, prior::slowest_load * n),
                   lateness(n / 4, prior::second_lag_fall),
                   {0, 1}});
  for (auto k = static_cast<std::size_t>(Kind::lag); is_driven(static_cast<Kind>(k)); ++k) {
    axes_[k].push_back(lateness(1e3, prior::size_fall));
  }
  set(Kind::gains, {run_spread});
  set(Kind::levels, {run_spread});
}

std::span<const Axis> Prior::axes(Kind kind) const { return axes_[static_cast<std::size_t>(kind)]; }

double Prior::rate(const Effect& effect) const {
  const double coloured = setting_.white ? 0 : 1;
  switch (effect.kind) {
    case Kind::lag:
      return prior::lags;
    case Kind::resonance:
      return prior::resonances;
    case Kind::growth:
      return prior::growing_modes;
    case Kind::oscillation:
      return prior::growing_oscillations;
    case Kind::direct:
      return setting_.at_once[effect.input] ? prior::feedthrough : 0;
    case Kind::smooth:
      return coloured * prior::second_drift;
    case Kind::tone:
      return coloured * prior::tones;
    case Kind::trend:
      return coloured * prior::trend;
    case Kind::load:
      return coloured * prior::load_steps;
    case Kind::actuator:
    case Kind::sensor:
      return setting_.linear ? 0 : prior::curve;
    case Kind::gains:
      return setting_.runs > 1 ? prior::runs_differ : prior::gain_drifts;
    case Kind::levels:
      return setting_.runs > 1 ? prior::runs_differ : 0;
    default:
      return 1;
  }
}

bool Prior::is_single(Kind kind) {
  return kind == Kind::smooth || kind == Kind::direct || kind == Kind::trend || is_departure(kind);
}

std::vector<Effect> Prior::families() const {
  std::vector<Effect> result;
  if (!setting_.white) result.push_back({Kind::smooth});
  for (auto k = static_cast<std::size_t>(Kind::lag); k < axes_.size(); ++k) {
    const auto kind = static_cast<Kind>(k);
    const bool each = is_driven(kind) || kind == Kind::actuator;
    for (Index input = 0; input < (each ? std::ssize(setting_.at_once) : 1); ++input) {
      if (rate({kind, input}) > 0) result.push_back({kind, input});
    }
  }
  return result;
}

double Prior::log_density(const Effect& effect) const {
  if (effect.kind == Kind::load) {
    const double row = effect.shape[2] * setting_.rows;
    const double rise = 2 + std::exp(effect.shape[0]) / 2;
    const auto move = std::ranges::lower_bound(setting_.moves,
                                               row - rise - prior::near_a_move * setting_.longest);
    if (move != setting_.moves.end() && *move <= row + rise) return -never;
  }
  double sum = 0;
  std::size_t k = 0;
  for (const Axis& axis : axes(effect.kind)) sum += axis.log_density(effect.shape[k++]);
  return sum;
}

Effect Prior::drawn(Effect family, std::mt19937_64& random) const {
  std::size_t k = 0;
  for (const Axis& axis : axes(family.kind)) {
    family.shape[k++] = axis.quantile(boost::random::uniform_01<>()(random));
  }
  return family;
}

Effect Prior::clamped(Effect effect) const {
  std::size_t k = 0;
  for (const Axis& axis : axes(effect.kind)) {
    effect.shape[k] = std::clamp(effect.shape[k], axis.low, axis.high);
    ++k;
  }
  if (effect.kind == Kind::lag || effect.kind == Kind::load) {
    // Past this the second lag stays equal to the first.
    const double equal = -std::log(-std::expm1(-std::exp(-effect.shape[0])));
    effect.shape[1] = std::min(effect.shape[1], equal);
  }
  return effect;
}

double Prior::resolution(const Effect& effect, std::size_t axis) const {
  if (effect.kind == Kind::tone) return std::exp(effect.shape[0]) / setting_.longest / 3;
  if (axis >= effect.size_axis() || (!is_driven(effect.kind) && effect.kind != Kind::load))
    return 1;
  const Branch path = branch(effect);
  if (axis == 2) {
    const double rise = 1 + std::min({path.time_constant / 3, path.period / 8, setting_.longest});
    return effect.kind == Kind::load ? rise / setting_.rows : std::min(1.0, rise / path.delay);
  }
  const bool tunes = axis == (effect.kind == Kind::resonance ? 0U : 1U) && path.period < never;
  const double rings = std::min(path.time_constant, setting_.longest);
  return tunes ? std::min(1.0, path.period / rings / 3) : 1;
}

Branch Prior::branch(const Effect& effect) const {
  if (effect.kind == Kind::direct) return {Branch::Kind::direct, effect.input};
  const double first = std::exp(effect.shape[0]);
  const double second = std::exp(effect.shape[1]);
  Branch path{Branch::Kind::growth, effect.input, std::exp(effect.shape[2]), first};
  const double span = prior::slowest_lag * setting_.longest;
  const auto within_span = [&] {
    return std::expm1(-1 / path.time_constant) / std::expm1(-span / path.time_constant);
  };
  if (effect.kind == Kind::growth || effect.kind == Kind::oscillation) {
    if (effect.kind == Kind::oscillation) path.period = second;
    path.gain = std::expm1(1 / first);
  } else if (effect.kind == Kind::resonance) {
    path.kind = Branch::Kind::resonance;
    path.time_constant = first / (full_turn * second);
    path.period = first / std::sqrt(1 - second * second);
    // The mean of |sin| is 2 / π, and two weights of deviation 1 give an amplitude of √2.
    path.gain = std::numbers::pi / std::sqrt(8.0) * within_span();
    path.gain *= std::max(1.0, prior::damping[0] / second);
  } else {
    path.kind = Branch::Kind::lag;
    path.second_lag = second > 1 ? std::min(first, -1 / std::log1p(-1 / second)) : 0;
    const bool integrates = first > prior::integrating_lag * setting_.longest;
    if (integrates) path.time_constant = never;
    path.gain = integrates ? 1 / span : within_span();
    path.gain *= std::clamp(first / span, 1.0, prior::integrator_size);
  }
  return path;
}

}  // namespace ltlpc::runtime::learned
