#include "exact/wide.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <stdexcept>
#include <type_traits>

namespace ltlpc::solver::exact {
namespace {

/// 2^-times, with no call and no branch.
double halved(long times) { return std::bit_cast<double>((1023 - times) << 52); }

}  // namespace

void throw_false_zero() {
  throw std::runtime_error(
      "two numbers that differ have the same residue, which happens once in 10^18 comparisons; "
      "change the last digit of any number in the specification");
}

Wide::Size Wide::Size::of(double value, long exponent) {
  int shift = 0;
  const double fraction = std::frexp(std::abs(value), &shift);
  return {fraction, exponent + shift};
}

Wide::Size Wide::Size::operator+(Size other) const {
  if (fraction == 0) return other;
  if (other.fraction == 0) return *this;
  const long larger = std::max(exponent, other.exponent);
  const double sum = fraction * halved(std::min(larger - exponent, 60L)) +
                     other.fraction * halved(std::min(larger - other.exponent, 60L));
  const long carry = static_cast<long>(sum);
  return {sum * halved(carry), larger + carry};
}

Wide::Size Wide::Size::operator*(Size other) const {
  const double product = fraction * other.fraction;
  const long sum = exponent + other.exponent;
  return product < 0.5 ? Size{2 * product, sum - 1} : Size{product, sum};
}

double Wide::Size::in_units_of(long unit) const { return std::scalbln(fraction, exponent - unit); }

template <class Expression>
Wide::Wide(const Expression& value, long bits, Size operands, Size error, Residue residue) {
  if (residue.is_zero()) return;
  // GMP stores only the digits that there are, and those of constants are few.
  const long precision = bits > 0 ? bits : std::is_same_v<Expression, double> ? 64 : most_bits;
  value_ = std::make_shared<const mpf_class>(value, precision);
  bits_ = bits;
  size_.fraction = std::abs(mpf_get_d_2exp(&size_.exponent, value_->get_mpf_t()));
  error_ = error + Size{operands.fraction, operands.exponent + 2 - precision};
  residue_ = residue;
}

Wide::Wide(double value, long bits) : Wide(value, bits, {}, {}, Residue(value)) {}

Wide Wide::power_of_two(long exponent) {
  const mpf_class one = 1;
  const mpf_class power = exponent < 0 ? mpf_class(one >> -exponent) : mpf_class(one << exponent);
  return {power, 0, {}, {}, Residue::power_of_two(exponent)};
}

double Wide::certainty() const {
  if (size_.fraction == 0) return 0;
  if (error_.fraction == 0) return HUGE_VAL;
  // A logarithm, since the ratio itself overflows.
  return static_cast<double>(size_.exponent - error_.exponent) +
         std::log2(size_.fraction / error_.fraction);
}

Rough Wide::rough(long scale) const {
  if (is_zero()) return {};
  const double size = size_.in_units_of(scale);
  return {sgn(*value_) * size, error_.in_units_of(scale) + size * 0x1p-52 + 0x1p-1000};
}

int Wide::sign() const {
  if (is_zero()) return 0;
  if (size_.fraction == 0 || (error_.fraction > 0 && error_.exponent + 2 > size_.exponent)) {
    throw TooFewBits();
  }
  return sgn(*value_);
}

Wide Wide::inverse() const {
  if (sign() == 0) throw std::logic_error("division by zero");
  // The error is below half the size, so 1/x is off by less than 2·error/size².
  const Size size = Size::of(1 / size_.fraction, -size_.exponent);
  return {1 / *value_, bits_, size, error_ * size * size * Size{0.5, 2}, residue_.inverse()};
}

Ball Wide::ball() const {
  if (is_zero()) return {};
  if (certainty() < 56) throw TooFewBits();
  // size_ is truncated to 53 bits.
  const double size = size_.in_units_of(0);
  return {sgn(*value_) * size, size * 0x1.1p-52, residue_};
}

double Wide::nearest(long shift) const {
  if (is_zero()) return 0;
  if (certainty() < 110) throw TooFewBits();
  // Rounding to 100 bits first makes a tie a tie, by whichever formula it was reached.
  const Int128 digits = (fixed_point(size_.exponent - 108) + 128) >> 8;
  return std::scalbln(static_cast<double>(digits), size_.exponent - 100 + shift);
}

Int128 Wide::fixed_point(long unit) const {
  if (is_zero()) return 0;
  if (error_.in_units_of(unit) > 1) throw TooFewBits();
  mpf_class scaled(0, value_->get_prec());
  if (unit < 0) {
    scaled = *value_ << -unit;
  } else {
    scaled = *value_ >> unit;
  }
  const mpz_class whole(scaled);
  if (mpz_sizeinbase(whole.get_mpz_t(), 2) > 127) throw std::logic_error("fixed-point overflow");
  std::array<std::uint64_t, 2> words{};
  mpz_export(words.data(), nullptr, -1, sizeof words[0], 0, 0, whole.get_mpz_t());
  return sgn(whole) * ((Int128{words[1]} << 64) + words[0]);
}

Wide operator-(const Wide& a) {
  if (a.is_zero()) return {};
  return {-*a.value_, a.bits_, {}, a.error_, -a.residue_};
}

Wide operator+(const Wide& a, const Wide& b) {
  if (a.is_zero()) return b;
  if (b.is_zero()) return a;
  return {*a.value_ + *b.value_, std::max(a.bits_, b.bits_), a.size_ + b.size_, a.error_ + b.error_,
          a.residue_ + b.residue_};
}

Wide operator-(const Wide& a, const Wide& b) {
  if (a.is_zero()) return -b;
  if (b.is_zero()) return a;
  return {*a.value_ - *b.value_, std::max(a.bits_, b.bits_), a.size_ + b.size_, a.error_ + b.error_,
          a.residue_ - b.residue_};
}

Wide operator*(const Wide& a, const Wide& b) {
  if (a.is_zero() || b.is_zero()) return {};
  return {*a.value_ * *b.value_, std::max(a.bits_, b.bits_), a.size_ * b.size_,
          a.size_ * b.error_ + (b.size_ + b.error_) * a.error_, a.residue_ * b.residue_};
}

}  // namespace ltlpc::solver::exact
