#pragma once

#include <gmpxx.h>

#include <array>
#include <memory>

#include "exact/ball.hpp"

namespace ltlpc::solver::exact {

__extension__ using Int128 = __int128;

/// Like Ball, with any number of bits and any exponent. A result has the bits of its wider operand.
class Wide {
 public:
  static constexpr int cost = 50;
  static constexpr double sharp = 64;
  static constexpr long most_bits = 49152;

  Wide() = default;
  /// With 0 bits the number is a constant, which sets no limit on the precision of any formula.
  explicit Wide(double value, long bits = 0);

  [[nodiscard]] static Wide power_of_two(long exponent);

  [[nodiscard]] bool is_zero() const { return residue_.is_zero(); }
  [[nodiscard]] Residue residue() const { return residue_; }
  [[nodiscard]] double certainty() const;
  [[nodiscard]] bool looks_negative() const { return limbs_ < 0; }
  [[nodiscard]] long exponent() const { return size_.exponent; }
  [[nodiscard]] Rough rough(long scale) const;
  [[nodiscard]] int sign() const;
  [[nodiscard]] Wide inverse() const;

  /// Throws TooFewBits if the result would be much less accurate than a double.
  [[nodiscard]] Ball ball() const;
  /// The double nearest to the number times 2^shift. Throws TooFewBits if digits are missing.
  [[nodiscard]] double nearest(long shift = 0) const;
  /// The number in units of 2^unit, to within two. Throws TooFewBits if digits are missing.
  [[nodiscard]] Int128 fixed_point(long unit) const;

  friend Wide operator-(const Wide& a);
  friend Wide operator+(const Wide& a, const Wide& b);
  friend Wide operator-(const Wide& a, const Wide& b);
  friend Wide operator*(const Wide& a, const Wide& b);

 private:
  /// fraction·2^exponent, with the fraction 0 or in [0.5, 1).
  struct Size {
    double fraction = 0;
    long exponent = 0;

    [[nodiscard]] static Size of(double value, long exponent);
    [[nodiscard]] Size operator+(Size other) const;
    [[nodiscard]] Size operator*(Size other) const;
    [[nodiscard]] double in_units_of(long unit) const;
  };

  /// `write(mpf_ptr)` works the value out to so many bits. `operands` is the size to which its
  /// rounding error is relative.
  Wide(const auto& write, long precision, long bits, Size operands, Size error, Residue residue);
  /// For one of GMP's operations on two numbers.
  Wide(const auto& operation, const Wide& a, const Wide& b, Size operands, Size error,
       Residue residue);

  /// A view for GMP to read.
  [[nodiscard]] __mpf_struct digits() const;

  /// GMP's limbs, their signed count, and its exponent. Those of up to 192 bits are kept in place,
  /// since allocating them takes as long as the arithmetic.
  std::array<mp_limb_t, 5> few_{};
  std::shared_ptr<mp_limb_t[]> many_;
  int limbs_ = 0;
  mp_exp_t place_ = 0;
  long bits_ = 0;
  Size size_;
  Size error_;
  Residue residue_;
};

}  // namespace ltlpc::solver::exact
