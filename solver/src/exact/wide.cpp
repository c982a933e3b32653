#include "exact/wide.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <stdexcept>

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

[[gnu::always_inline]] inline Wide::Size Wide::Size::operator+(Size other) const {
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

Wide::Wide(const auto& write, long precision, long bits, Size operands, Size error,
           Residue residue) {
  if (residue.is_zero()) return;
  // As mpf_init2 has it. GMP writes at most one limb more than this, and never reallocates.
  const auto limbs = static_cast<int>((precision + 2 * GMP_NUMB_BITS - 1) / GMP_NUMB_BITS);
  if (limbs >= std::ssize(few_)) many_ = std::make_shared_for_overwrite<mp_limb_t[]>(limbs + 1);
  __mpf_struct value{limbs, 0, 0, many_ ? many_.get() : few_.data()};
  write(&value);
  limbs_ = value._mp_size;
  place_ = value._mp_exp;
  bits_ = bits;
  size_.fraction = std::abs(mpf_get_d_2exp(&size_.exponent, &value));
  error_ = error + Size{operands.fraction, operands.exponent + 2 - precision};
  residue_ = residue;
}

// GMP stores only the digits that there are, and those of constants are few.
Wide::Wide(const auto& operation, const Wide& a, const Wide& b, Size operands, Size error,
           Residue residue)
    : Wide([&, x = a.digits(), y = b.digits()](mpf_ptr result) { operation(result, &x, &y); },
           a.bits_ + b.bits_ > 0 ? std::max(a.bits_, b.bits_) : most_bits,
           std::max(a.bits_, b.bits_), operands, error, residue) {}

Wide::Wide(double value, long bits)
    : Wide([&](mpf_ptr result) { mpf_set_d(result, value); }, 64, bits, {}, {}, Residue(value)) {}

__mpf_struct Wide::digits() const {
  return {std::abs(limbs_), limbs_, place_,
          many_ ? many_.get() : const_cast<mp_limb_t*>(few_.data())};
}

Wide Wide::power_of_two(long exponent) {
  const auto write = [&](mpf_ptr result) {
    mpf_set_ui(result, 1);
    (exponent < 0 ? mpf_div_2exp : mpf_mul_2exp)(result, result, std::abs(exponent));
  };
  return {write, 64, 0, {}, {}, Residue::power_of_two(exponent)};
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
  return {looks_negative() ? -size : size, error_.in_units_of(scale) + size * 0x1p-52 + 0x1p-1000};
}

int Wide::sign() const {
  if (is_zero()) return 0;
  if (size_.fraction == 0 || (error_.fraction > 0 && error_.exponent + 2 > size_.exponent)) {
    throw TooFewBits();
  }
  return looks_negative() ? -1 : 1;
}

Wide Wide::inverse() const {
  if (sign() == 0) throw std::logic_error("division by zero");
  // The error is below half the size, so 1/x is off by less than 2·error/size².
  const Size size = Size::of(1 / size_.fraction, -size_.exponent);
  return {mpf_div, Wide(1.0), *this, size, error_ * size * size * Size{0.5, 2}, residue_.inverse()};
}

Ball Wide::ball() const {
  if (is_zero()) return {};
  if (certainty() < 56) throw TooFewBits();
  // size_ is truncated to 53 bits.
  const double size = size_.in_units_of(0);
  return {looks_negative() ? -size : size, size * 0x1.1p-52, residue_};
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
  const __mpf_struct value = digits();
  mpf_class scaled(0, GMP_NUMB_BITS * static_cast<mp_bitcnt_t>(std::abs(limbs_)));
  (unit < 0 ? mpf_mul_2exp : mpf_div_2exp)(scaled.get_mpf_t(), &value, std::abs(unit));
  const mpz_class whole(scaled);
  if (mpz_sizeinbase(whole.get_mpz_t(), 2) > 127) throw std::logic_error("fixed-point overflow");
  std::array<std::uint64_t, 2> words{};
  mpz_export(words.data(), nullptr, -1, sizeof words[0], 0, 0, whole.get_mpz_t());
  return sgn(whole) * ((Int128{words[1]} << 64) + words[0]);
}

Wide operator-(const Wide& a) {
  Wide result = a;
  result.limbs_ = -a.limbs_;
  result.residue_ = -a.residue_;
  return result;
}

Wide operator+(const Wide& a, const Wide& b) {
  if (a.is_zero()) return b;
  if (b.is_zero()) return a;
  return {mpf_add, a, b, a.size_ + b.size_, a.error_ + b.error_, a.residue_ + b.residue_};
}

Wide operator-(const Wide& a, const Wide& b) {
  if (a.is_zero()) return -b;
  if (b.is_zero()) return a;
  return {mpf_sub, a, b, a.size_ + b.size_, a.error_ + b.error_, a.residue_ - b.residue_};
}

Wide operator*(const Wide& a, const Wide& b) {
  if (a.is_zero() || b.is_zero()) return {};
  return {mpf_mul,
          a,
          b,
          a.size_ * b.size_,
          a.size_ * b.error_ + (b.size_ + b.error_) * a.error_,
          a.residue_ * b.residue_};
}

}  // namespace ltlpc::solver::exact
