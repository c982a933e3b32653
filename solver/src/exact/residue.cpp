#include "exact/residue.hpp"

#include <array>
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

Residue Residue::power(std::uint64_t exponent) const {
  Residue result = from_integer(1);
  for (Residue square = *this; exponent > 0; exponent /= 2, square = square * square) {
    if (exponent % 2 == 1) result = result * square;
  }
  return result;
}

}  // namespace ltlpc::solver::exact
