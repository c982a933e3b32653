#pragma once

#include <array>
#include <cstdint>
#include <numbers>
#include <optional>
#include <random>
#include <span>
#include <vector>

#include "ltlpc/runtime/learned_plant.hpp"

/// What is believed of a plant before its records are read. An output is a sum of effects, of
/// random number and shape, with normal weights. One that the records could not have shown keeps
/// its prior weight, and so widens a bound; one that they rule out costs nothing.
namespace ltlpc::runtime::learned {

inline constexpr double full_turn = 2 * std::numbers::pi;

/// All of the prior's constants. n is the number of rows in the longest record.
namespace prior {

// The expected number of each effect, for an input or for the output.

/// At 0.1 a slow tail under a fast input is at times overlooked; at 1.5 good records stay
/// undecided.
inline constexpr double lags = 0.3;
inline constexpr double resonances = 0.3;
/// These break every bound in the end, so they must be rare enough to enter only on evidence.
inline constexpr double growing_modes = 0.02;
inline constexpr double growing_oscillations = 0.01;
/// A smooth input hides feed-through, but most loggers read the sensor before they set the input.
inline constexpr double feedthrough = 0.05;
/// A disturbance that passes through the plant is smoother than one first-order drift is.
inline constexpr double second_drift = 0.3;
inline constexpr double tones = 0.1;
inline constexpr double trend = 0.1;
inline constexpr double load_steps = 0.3;
/// An input of two levels cannot show a curve, and must not leave every verdict open for that.
inline constexpr double curve = 0.01;
/// Gains and levels differ between runs as often as not, and seldom within one.
inline constexpr double runs_differ = 1;
inline constexpr double gain_drifts = 0.02;

// Shapes. Times are log-uniform, but for a dead time or a second lag, which passes d rows with the
// chance (1 + d) to the minus this power.

inline constexpr double dead_time_fall = 0.7;
/// A late resonance is rare, and would pass for any nonlinearity under a periodic input.
inline constexpr double late_mode_fall = 2;
inline constexpr double second_lag_fall = 0.4;
inline constexpr double fastest_lag = 0.3;
/// Times n. A `G` with no end covers lags up to this, whether or not the records show them.
inline constexpr double slowest_lag = 2;
/// Times n. Any slower lag is an integrator, which weighs as much as this factor in time.
inline constexpr double integrating_lag = 20;
inline constexpr double integrator_weight = 30;
/// An integrator swings this many times further in 2n rows than other branches do. Alone it is no
/// less likely for that, but it seldom hides beside a lag, where it would break every `G`.
inline constexpr double integrator_size = 8;
inline constexpr double shortest_period = 2.05;
/// Times n. A slower tone would only pass for a drift, or for the response to a slow input.
inline constexpr double longest_tone = 1.0 / 3;
inline constexpr double longest_period = 0.25;
/// A mode with less damping swings further for it, or it could hide in any noise.
inline constexpr std::array damping{0.01, 0.7};
/// Past this, two lags are as good.
inline constexpr double most_damping = 0.96;
/// Times n. A loop that tames slower growth has barely had to. Past the second, a mode needs no
/// loop to stay in bounds; one that oscillates would then pass for any resonance that is not
/// linear.
inline constexpr double slowest_growth = 0.05;
inline constexpr double tamed_growth = 1.0 / 6;
/// Times n. A slower load is left to the drift. Nor does one begin this near to one of a few moves
/// of an input, where it would take the part of the plant's own response that is not linear.
inline constexpr double slowest_load = 1.0 / 16;
inline constexpr double near_a_move = 1.0 / 40;
inline constexpr std::size_t few_moves = 20;
/// The density of slower lags and growth, longer periods and lighter damping, as a share of the
/// usual one.
inline constexpr double unusual = 0.15;

// Deviations of the weights.

/// Every branch swings the output by about one size, log-uniform from this many times
/// sd(y) / sd(u). From 8 up, doubt about branches that are not there raises false alarms.
inline constexpr double least_size = 1.5;
/// A branch is more than k times smaller than that size with the chance k to the minus this. With
/// one size for all, a faint path would cost a strong one its place.
inline constexpr double size_fall = 1.5;
/// It is unusual for the output to be mostly noise, with a size down to this share of that.
inline constexpr double faintest = 1e-4;
/// A lag's second weight moves its pole. A hidden lag then fits beside the ones that are seen.
inline constexpr double pole_slack = 0.3;
/// An unknown start, over what the input's unforeseen past would give were it normal. Logs often
/// begin at a switch, so it passes k times that with the chance k to the minus `start_fall`.
inline constexpr double start = 1.5;
inline constexpr double start_fall = 1;
/// The square and the cube of a curve, over the tested range.
inline constexpr std::array bend{0.25, 0.15};
/// Of the gain and, as a share of sd(y), of the level from run to run.
inline constexpr std::array run_spread{0.02, 0.5};

}  // namespace prior

/// With the meaning of each number of an effect's shape.
enum class Kind : std::uint8_t {
  // The noise, which is white plus a first-order drift, through an autoregression.
  noise,    ///< The drift's log time constant, and the logit of the innovations' white share.
  smooth,   ///< The same again, with the first as what drives it.
  partial,  ///< The inverse tanh of the next partial correlation.
  size,     ///< The logarithms of the branches' size, and of the factor on their starts.
  // Branches. After these numbers come log(1 + dead time), and the log of how many times smaller
  // than the common size they are. Feed-through has only that.
  lag,          ///< The log time constant, and log(1 + second lag).
  resonance,    ///< The log period and log damping.
  growth,       ///< The log time constant, and nothing.
  oscillation,  ///< The log time constant of its growth, and the log period.
  direct,
  // Disturbances.
  tone,  ///< The log period.
  trend,
  load,  ///< A step through two lags: as a lag, and then its place among all rows, from 0 to 1.
  // Departures from one linear plant.
  actuator,
  sensor,
  gains,  ///< The log deviation.
  levels  ///< The log deviation.
};

[[nodiscard]] constexpr bool has_weights(Kind kind) { return kind >= Kind::lag; }
[[nodiscard]] constexpr bool is_driven(Kind kind) { return has_weights(kind) && kind < Kind::tone; }
[[nodiscard]] constexpr bool is_departure(Kind kind) { return kind >= Kind::actuator; }

struct Effect {
  Kind kind = Kind::noise;
  /// Its place among the drives.
  Index input = 0;
  std::array<double, 4> shape{};
  /// The posterior deviation of each number given those before it, where the search measured it.
  std::array<double, 4> spread{};
  /// Where its numbers begin in the search's last Hessian; -1 if they are not in it.
  Index place = -1;

  /// The place in its shape of the number that only scales its weights; 4 if there is none.
  [[nodiscard]] std::size_t size_axis() const {
    if (kind == Kind::size || kind == Kind::direct || is_departure(kind)) return 0;
    return is_driven(kind) ? 3 : 4;
  }
  [[nodiscard]] bool is_like(const Effect& other) const {
    return kind == other.kind && input == other.input;
  }
};

/// In order of kind.
using Hypothesis = std::vector<Effect>;

[[nodiscard]] Hypothesis with(Hypothesis hypothesis, const Effect& effect);
[[nodiscard]] Hypothesis without(Hypothesis hypothesis, std::size_t place);

/// The law of one number of a shape.
struct Axis {
  double low = 0;
  double high = 0;
  /// Outside these the density is `prior::unusual` of that within.
  double usual_low = low;
  double usual_high = high;
  /// If positive, the density falls from 0 as e^(-fall·x) instead.
  double fall = 0;

  [[nodiscard]] double log_density(double x) const;
  [[nodiscard]] double quantile(double probability) const;
};

/// What the prior reads of the records and the specification.
struct Setting {
  /// n, and the rows of all records.
  double longest = 0;
  double rows = 0;
  /// sd(y) / sd(u), for the input that moves over the largest part of its range.
  double swing = 0;
  Index runs = 1;
  /// The rows in which an input that seldom moves makes a large move.
  std::vector<double> moves;
  bool white = false;
  bool linear = false;
  /// For each input, whether it may act within its own row.
  std::vector<bool> at_once;
};

class Prior {
 public:
  Prior() = default;
  explicit Prior(Setting setting);

  [[nodiscard]] const Setting& setting() const { return setting_; }
  [[nodiscard]] std::span<const Axis> axes(Kind kind) const;
  /// The expected number of effects like this one, or its odds if it is single; 0 if ruled out.
  [[nodiscard]] double rate(const Effect& effect) const;
  [[nodiscard]] static bool is_single(Kind kind);
  /// One effect, with no shape, for each kind and input that has a rate.
  [[nodiscard]] std::vector<Effect> families() const;

  [[nodiscard]] double log_density(const Effect& effect) const;
  [[nodiscard]] Effect drawn(Effect family, std::mt19937_64& random) const;
  /// With its shape moved inside the bounds.
  [[nodiscard]] Effect clamped(Effect effect) const;
  /// The step in one number that changes an effect's responses by about their own size.
  [[nodiscard]] double resolution(const Effect& effect, std::size_t axis) const;

  /// A driven effect, or the lags of a load, scaled to swing by about 1 within 2n rows.
  [[nodiscard]] Branch branch(const Effect& effect) const;

 private:
  Setting setting_;
  std::array<std::vector<Axis>, static_cast<std::size_t>(Kind::levels) + 1> axes_;
};

}  // namespace ltlpc::runtime::learned
