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
  if (unit != 1) {
    std::vector<Tick> scaled = Axis{name, lower * unit, upper * unit}.ticks(most);
    for (Tick& tick : scaled) tick.value /= unit;
    return scaled;
  }
  const double least = std::max((upper - lower) / most, whole ? 1.0 : 0.0);
  const double decade = std::floor(std::log10(least));
  double step = std::pow(10, decade);
  const double ratio = least / step;
  step *= ratio <= 1 ? 1 : (ratio <= 2 ? 2 : (ratio <= 5 ? 5 : 10));
  std::vector<Tick> found;
  if (!has_ticks || !std::isnormal(step)) return found;

  const double magnitude = std::floor(std::log10(std::max(std::abs(lower), std::abs(upper))));
  const int digits = static_cast<int>(std::clamp(magnitude - decade + 2, 7.0, 16.0));
  const double first = std::ceil(lower / step - 1e-9);
  for (int i = 0; i <= most + 1 && (first + i) * step <= upper + 1e-9 * step; ++i) {
    const double value = (first + i) * step + 0.0;
    found.push_back({value, fmt::format("{:.{}g}", value, digits)});
  }
  return found;
}

}  // namespace ltlpc::cli
