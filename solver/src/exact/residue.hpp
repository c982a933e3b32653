#pragma once

#include <compare>
#include <cstdint>
#include <span>

namespace ltlpc::solver::exact {

/// The image of a rational number modulo a 61-bit prime, in Montgomery's form.
///
/// Doubles are rationals, and taking residues respects + - × /, so a formula that is exactly zero
/// has residue zero, however long its exact digits would be. Any other formula has residue zero
/// with a chance of 1 in 2·10^18.
class Residue {
 public:
  Residue() = default;
  explicit Residue(double value);

  [[nodiscard]] static Residue power_of_two(long exponent);

  [[nodiscard]] bool is_zero() const { return bits_ == 0; }
  [[nodiscard]] std::uint64_t bits() const { return bits_; }
  [[nodiscard]] Residue residue() const { return *this; }
  [[nodiscard]] Residue inverse() const;

  friend Residue operator+(Residue a, Residue b) { return from_bits(a.bits_ + b.bits_); }
  friend Residue operator-(Residue a, Residue b) { return from_bits(a.bits_ + prime - b.bits_); }
  friend Residue operator-(Residue a) { return from_bits(prime - a.bits_); }
  friend Residue operator*(Residue a, Residue b) { return reduce(Product{a.bits_} * b.bits_); }
  friend auto operator<=>(Residue, Residue) = default;

  /// Σ a[i]·b[i] over the numbers' residues, reduced once in every seven terms.
  template <class T>
  [[nodiscard]] static Residue dot(std::span<const T> a, std::span<const T> b) {
    Residue total;
    for (std::size_t first = 0; first < a.size(); first += 7) {
      Product sum = 0;
      for (std::size_t i = first; i < a.size() && i < first + 7; ++i) {
        sum += Product{a[i].residue().bits_} * b[i].residue().bits_;
      }
      total = total + reduce(sum);
    }
    return total;
  }

 private:
  __extension__ using Product = unsigned __int128;

  /// Drawn at random, so that it has nothing in common with the numbers that people write.
  static constexpr std::uint64_t prime = 0x1e13815e3d760f2b;
  /// -1/prime modulo 2^64, by Newton's iteration.
  static constexpr std::uint64_t reducer = [] {
    std::uint64_t inverse = prime;
    for (int i = 0; i < 5; ++i) inverse *= 2 - prime * inverse;
    return 0 - inverse;
  }();

  static Residue from_bits(std::uint64_t below_twice_prime) {
    Residue result;
    result.bits_ = below_twice_prime >= prime ? below_twice_prime - prime : below_twice_prime;
    return result;
  }
  static Residue reduce(Product value) {
    const std::uint64_t multiple = static_cast<std::uint64_t>(value) * reducer;
    return from_bits(static_cast<std::uint64_t>((value + Product{multiple} * prime) >> 64));
  }
  static Residue from_integer(std::uint64_t value);
  [[nodiscard]] Residue power(std::uint64_t exponent) const;

  std::uint64_t bits_ = 0;
};

/// 2^64 over the golden ratio, which is the step of SplitMix64.
inline constexpr std::uint64_t golden = 0x9e3779b97f4a7c15;

/// A bijection that leaves no pattern of its argument (the finaliser of SplitMix64).
[[nodiscard]] constexpr std::uint64_t scramble(std::uint64_t x) {
  x += golden;
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

/// The `index`th of a fixed sequence of numbers in [1, 2) that are in general position.
[[nodiscard]] constexpr double generic(std::uint64_t index) {
  return 1 + static_cast<double>(scramble(index) >> 12) * 0x1p-52;
}

}  // namespace ltlpc::solver::exact
