#include "pictures/axis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace ltlpc::cli {

Axis Axis::around(std::string name, double lower, double upper) {
  if (!std::isfinite(upper - lower)) return {std::move(name)};
  const double size = std::max(std::abs(lower), std::abs(upper));
  const double margin =
      upper - lower > 1e-12 * size ? 0.07 * (upper - lower) : (size > 0 ? size / 10 : 1);
  return {std::move(name), lower - margin, upper + margin};
}

std::vector<Axis::Tick> Axis::ticks(double most) const {
  if (logarithmic) {
    std::vector<Tick> decades = Axis{name, lower, upper, true}.ticks(most);
    for (Tick& tick : decades) tick.label = fmt::format("{:g}", std::pow(10, tick.value));
    return decades;
  }
  if (unit != 1 || origin != 0) {
    std::vector<Tick> scaled =
        Axis{name, origin + lower * unit, origin + upper * unit, whole && unit == 1}.ticks(most);
    for (Tick& tick : scaled) tick.value = (tick.value - origin) / unit;
    return scaled;
  }
  const double least = std::max((upper - lower) / most, whole ? 1.0 : 0.0);
  const double decade = std::floor(std::log10(least));
  const double ratio = least / std::pow(10, decade);
  const double apart =
      step > 0 ? step * std::exp2(std::ceil(std::log2(least / step)))
               : std::pow(10, decade) * (ratio <= 1 ? 1 : (ratio <= 2 ? 2 : (ratio <= 5 ? 5 : 10)));
  std::vector<Tick> found;
  if (!has_ticks || !std::isnormal(apart)) return found;

  const double magnitude = std::floor(std::log10(std::max(std::abs(lower), std::abs(upper))));
  const int digits = static_cast<int>(std::clamp(magnitude - decade + 2, 7.0, 16.0));
  const double first = std::ceil(lower / apart - 1e-9);
  for (int i = 0; i <= most + 1 && (first + i) * apart <= upper + 1e-9 * apart; ++i) {
    const double value = (first + i) * apart + 0.0;
    found.push_back({value, fmt::format("{:.{}g}", value, digits)});
  }
  return found;
}

}  // namespace ltlpc::cli
