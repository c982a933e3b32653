#include "exact/residue.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace ltlpc::solver::exact {

Residue::Residue(double value) {
  int exponent = 0;
  const double fraction = std::frexp(std::abs(value), &exponent);
  const Residue size =
      from_integer(static_cast<std::uint64_t>(fraction * 0x1p53)) * power_of_two(exponent - 53);
  *this = value < 0 ? -size : size;
}

Residue Residue::power_of_two(long exponent) {
  constexpr long reach = 128;
  static const auto near = [] {
    std::array<Residue, 2 * reach + 1> powers;
    powers[reach] = from_integer(1);
    for (long i = 1; i <= reach; ++i) {
      powers[reach + i] = powers[reach + i - 1] * from_integer(2);
      powers[reach - i] = powers[reach - i + 1] * from_integer(prime / 2 + 1);
    }
    return powers;
  }();
  const Residue small = near[reach + exponent % reach];
  if (std::abs(exponent) < reach) return small;
  return small * (exponent < 0 ? near.front() : near.back()).power(std::abs(exponent / reach));
}

Residue Residue::from_integer(std::uint64_t value) {
  constexpr Product radix = (Product{1} << 64) % prime;
  constexpr Product radix_squared = radix * radix % prime;
  return reduce(value * radix_squared);
}

// The binary Euclidean algorithm, with its halvings put off to the end (Kaliski). Throughout,
// bits·s = ±v·2^k and bits·r = ∓u·2^k modulo the prime, which is u·s + v·r.
Residue Residue::inverse() const {
  if (is_zero()) return {};
  int k = std::countr_zero(bits_);
  std::uint64_t u = prime;
  std::uint64_t v = bits_ >> k;
  std::uint64_t r = 0;
  std::uint64_t s = 1;
  std::uint64_t negative = 0;
  while (u != v) {
    const int halvings = std::countr_zero(u - v);
    // All ones if u and v change places. A branch here would be mispredicted every other time.
    const std::uint64_t swap = 0 - static_cast<std::uint64_t>(u < v);
    const std::uint64_t gap = ((u - v) ^ swap) - swap;
    const std::uint64_t kept = s ^ ((r ^ s) & swap);
    v = std::min(u, v);
    u = gap >> halvings;
    r += s;
    s = kept << halvings;
    k += halvings;
    negative ^= swap;
  }
  // Montgomery's form of the inverse has the radix 2^64 twice more than the inverse of the bits.
  const Residue size = from_bits(s) * power_of_two(128 - k);
  return negative == 0 ? size : -size;
}

Residue Residue::power(std::uint64_t exponent) const {
  Residue result = from_integer(1);
  for (Residue square = *this; exponent > 0; exponent /= 2, square = square * square) {
    if (exponent % 2 == 1) result = result * square;
  }
  return result;
}

}  // namespace ltlpc::solver::exact
