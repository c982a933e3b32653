#pragma once

#include <functional>
#include <random>
#include <string>
#include <vector>

#include "ltlpc/solver/linear.hpp"

/// A PID loop, worked out sample by sample from the language's own formulas.
namespace ltlpc::testing {

struct PlainLoop {
  static constexpr double period = 0.5;
  static constexpr double level = 20;
  static constexpr double input_rest = 40;

  /// y(t) - level = a1·(y(t-1) - level) + a2·(...) + b1·v(t - 1 - delay) + b2·v(t - 2 - delay).
  double a1 = 0.9;
  double a2 = 0;
  double b1 = 0.05;
  double b2 = 0;
  Index delay = 2;
  /// A time of 0 drops its part.
  double kp = 3;
  double ti = 5;
  double td = 0;
  double lower = -1e6;
  double upper = 1e6;
  double setpoint_rest = level;

  /// Lags, resonances, integrators and unstable poles, under gains of which some are too high.
  [[nodiscard]] static PlainLoop random(std::mt19937_64& random);

  [[nodiscard]] Vector theta() const { return Vector{{b1, b2}}; }
  /// All but the model and the properties: r in [18, 22], and a load in [-1, 1] at u.
  [[nodiscard]] std::string signals() const;
  [[nodiscard]] std::string specification() const;

  /// By Schur and Cohn's test of the characteristic polynomial, with the gain times `factor`.
  [[nodiscard]] bool is_stable(double factor = 1) const;

  using Signal = std::function<double(Index)>;
  struct Run {
    Vector y;
    Vector u;
  };
  /// It first runs at rest for `settling` samples. `noise` adds to what the sensor reads, which is
  /// y.
  [[nodiscard]] Run run(Index rows, const Signal& r, const Signal& load = {},
                        const Signal& noise = {}, Index settling = 0) const;
};

}  // namespace ltlpc::testing
