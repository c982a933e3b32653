#include "logic/plant_units.hpp"

#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace ltlpc::compiler::logic {

double rounded(double value, double size, int digits) {
  if (value == 0 || !std::isnormal(size)) return value;
  const double places =
      std::floor(std::log10(std::abs(value))) - std::floor(std::log10(size)) + digits;
  if (places < 0) return 0;
  const std::string text = fmt::format("{:.{}e}", value, static_cast<int>(std::min(places, 17.0)));
  fast_float::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

double input_value(const Input& input, double swing) {
  if (swing == 0) return input.rest;
  if (swing <= input.lower - input.rest) return input.lower;
  if (swing >= input.upper - input.rest) return input.upper;
  const double sum = std::clamp(input.rest + swing, input.lower, input.upper);
  if (input.rest == 0) return sum;
  // Adding rest to a rounded difference can be a few units in the last place of rest off.
  const double size = std::max(std::abs(input.rest), std::abs(sum));
  for (const double value : {rounded(sum, size, 13), sum, std::nextafter(sum, input.lower),
                             std::nextafter(sum, input.upper)}) {
    if (value - input.rest == swing) return std::clamp(value, input.lower, input.upper);
  }
  return sum;
}

std::string comparison_text(const Specification& spec, const Node& node) {
  const std::string text = spec.source.excerpt(node.span);
  return node.negated ? fmt::format("not ({})", text) : text;
}

}  // namespace ltlpc::compiler::logic
