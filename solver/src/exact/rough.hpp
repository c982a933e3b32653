#pragma once

#include <cmath>

namespace ltlpc::solver::exact {

/// A number that is within `error` of `value`. With no residue it is quick, but never known to be
/// zero. Its users allow in advance for their own rounding.
struct Rough {
  double value = 0;
  double error = 0;

  /// 0 when the sign is not known, as after an overflow.
  [[nodiscard]] int known_sign() const {
    return static_cast<int>(value > 2 * error) - static_cast<int>(value < -2 * error);
  }

  friend Rough operator+(Rough a, Rough b) { return {a.value + b.value, a.error + b.error}; }
  friend Rough operator*(double a, Rough b) { return {a * b.value, std::abs(a) * b.error}; }
};

}  // namespace ltlpc::solver::exact
