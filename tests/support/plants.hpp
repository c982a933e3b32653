#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "ltlpc/runtime/record.hpp"

/// Simulated logs of random plants that no basis of the model space holds exactly.
namespace ltlpc::test {

enum class Scenario { white, ar, arma, transient, drift, dead_time, resonance, two_inputs, brief };

inline constexpr std::array<std::string_view, 9> scenario_names{
    "white noise", "AR noise",   "ARMA noise", "offset and transient", "drift", "dead time",
    "resonance",   "two inputs", "100 rows"};

struct SimulatedLog {
  /// The last time that the property looks at.
  static constexpr Index horizon = 150;

  /// The plant's impulse response, one column an input. It acts by plain convolution.
  Matrix impulse;
  runtime::Record record;
  /// The noise-free output.
  Vector clean;

  /// The largest swing of the output up to the horizon, for inputs within ±1 of rest.
  [[nodiscard]] double worst_case() const;
  /// Signals and one property, whose margin is `limit` less that swing.
  [[nodiscard]] std::string specification(double limit) const;
};

/// The noise has 20% of the output's deviation. The log starts in mid-run, on an unknown level.
[[nodiscard]] SimulatedLog simulate_log(Scenario scenario, std::uint64_t seed, Index rows = 500);

/// The response of a plant that was at rest before the first row.
[[nodiscard]] Vector convolve(const Matrix& impulse, const Rows& inputs);

}  // namespace ltlpc::test
