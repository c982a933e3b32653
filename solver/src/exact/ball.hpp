#pragma once

#include <bit>
#include <cmath>
#include <exception>
#include <limits>
#include <span>

#include "exact/residue.hpp"
#include "exact/rough.hpp"

/// Numbers whose signs are exact. Each carries an approximation, a bound on its error, and a
/// residue that tells whether it is zero. Code written on them needs no tolerance: when a sign is
/// out of reach it throws TooFewBits, and is run again on wider numbers (see adaptive_table.hpp).
namespace ltlpc::solver::exact {

/// The precision in use cannot settle a sign.
struct TooFewBits : std::exception {};

/// Reports a number that has residue zero and yet is provably not zero.
[[noreturn]] void throw_false_zero();

/// A real number at the precision of a double.
class Ball {
 public:
  /// The cost of an operation, in the units of Budget.
  static constexpr int cost = 1;
  /// A certainty() that leaves room for a good deal more work.
  static constexpr double sharp = 1e5;

  Ball() = default;
  explicit Ball(double value) : value_(value), residue_(value) {}
  /// The number within `error` of `rounded`, before that was rounded, that has this residue.
  [[gnu::always_inline]] Ball(double rounded, double error, Residue residue) {
    if (!residue.is_zero()) {
      value_ = rounded;
      error_ = error + std::abs(rounded) * roundoff + underflow;
      residue_ = residue;
    } else if (std::abs(rounded) > 2 * (error + underflow)) {
      throw_false_zero();
    }
  }

  [[nodiscard]] static Ball power_of_two(long exponent) {
    return {std::scalbln(1.0, exponent), 0, Residue::power_of_two(exponent)};
  }

  [[nodiscard]] bool is_zero() const { return residue_.is_zero(); }
  [[nodiscard]] Residue residue() const { return residue_; }
  /// Grows with the number of correct digits. Above 1, the sign is known.
  [[nodiscard]] double certainty() const { return is_zero() ? 0 : std::abs(value_) / (2 * error_); }
  /// The sign of the approximation, for choices that affect only the speed.
  [[nodiscard]] bool looks_negative() const { return value_ < 0; }
  /// About log2 of the size, for a number that is not zero.
  [[nodiscard]] long exponent() const {
    return static_cast<long>(std::bit_cast<std::uint64_t>(value_) >> 52 & 0x7ff) - 1023;
  }

  [[nodiscard]] double estimate() const { return value_; }
  /// The number times a positive factor that depends only on `scale`, and is near 2^-scale.
  [[nodiscard]] Rough rough(long scale) const {
    if (std::abs(scale) < 50) return {value_, error_};
    if (is_zero()) return {};
    return {std::scalbln(value_, -scale), std::scalbln(error_, -scale) + underflow};
  }

  [[nodiscard, gnu::always_inline]] int sign() const {
    if (std::abs(value_) > 2 * error_) return value_ > 0 ? 1 : -1;
    if (is_zero()) return 0;
    throw TooFewBits();
  }
  [[nodiscard]] Ball inverse() const {
    const double size = sign() * value_;
    return {1 / value_, error_ / size / (size - error_), residue_.inverse()};
  }

  friend Ball operator-(Ball a) {
    a.value_ = -a.value_;
    a.residue_ = -a.residue_;
    return a;
  }
  [[gnu::always_inline]] friend Ball operator+(const Ball& a, const Ball& b) {
    return {a.value_ + b.value_, a.error_ + b.error_, a.residue_ + b.residue_};
  }
  [[gnu::always_inline]] friend Ball operator-(const Ball& a, const Ball& b) {
    return {a.value_ - b.value_, a.error_ + b.error_, a.residue_ - b.residue_};
  }
  [[gnu::always_inline]] friend Ball operator*(const Ball& a, const Ball& b) {
    return {a.value_ * b.value_, product_error(a, b), a.residue_ * b.residue_};
  }
  friend Ball dot(std::span<const Ball> a, std::span<const Ball> b) {
    double sum = 0;
    double error = 0;
    double rounded = 0;
    for (std::size_t i = 0; i < a.size(); ++i) {
      const double term = a[i].value_ * b[i].value_;
      sum += term;
      error += product_error(a[i], b[i]);
      rounded += std::abs(term) + std::abs(sum);
    }
    return {sum, error + rounded * roundoff, Residue::dot(a, b)};
  }

 private:
  // The bounds are themselves rounded; the factor 2 wherever they are used covers that.
  static constexpr double roundoff = std::numeric_limits<double>::epsilon() / 2;
  static constexpr double underflow = 0x1p-500 * 0x1p-500;

  static double product_error(const Ball& a, const Ball& b) {
    return std::abs(a.value_) * b.error_ + (std::abs(b.value_) + b.error_) * a.error_;
  }

  double value_ = 0;
  double error_ = 0;
  Residue residue_;
};

}  // namespace ltlpc::solver::exact
