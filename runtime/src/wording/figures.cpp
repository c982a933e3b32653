#include "wording/figures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "ltlpc/grammar/spelling.hpp"
#include "ltlpc/runtime/wording.hpp"

namespace ltlpc::wording {

std::string rounded(double value, double uncertainty, Round direction) {
  if (value == 0) return "0";
  if (std::isinf(value)) return value < 0 ? "minus infinity" : "infinity";
  const double magnitude = std::floor(std::log10(std::abs(value)));
  const double wanted = uncertainty > 0 ? magnitude - std::floor(std::log10(uncertainty)) + 2 : 6;
  const double digits = std::clamp(wanted, 3.0, 12.0);
  const double unit = std::pow(10, magnitude + 1 - digits);
  const double units = value / unit;
  const double whole = direction == Round::nearest ? std::round(units)
                       : direction == Round::up    ? std::ceil(units - 1e-14 * std::abs(units))
                                                   : std::floor(units + 1e-14 * std::abs(units));
  return fmt::format("{:.{}g}", unit > 0 ? whole * unit : value,
                     static_cast<int>(std::max(digits, 6.0)));
}

std::string with_interval(const std::array<double, 3>& quantiles) {
  const double spread = quantiles[2] - quantiles[0];
  return fmt::format("{} (90% interval {} to {})", rounded(quantiles[1], spread),
                     rounded(quantiles[0], spread, Round::down),
                     rounded(quantiles[2], spread, Round::up));
}

std::string duration(Index samples, std::optional<double> period) {
  const std::string count = grammar::counted(samples, "sample");
  if (!period || samples == 0) return count;
  return fmt::format("{} ({} s)", count, rounded(static_cast<double>(samples) * *period, 1e300));
}

std::string percent(double probability, double complement) {
  if (complement == 0) return "100%";
  if (probability == 0) return "0%";
  if (complement < 1e-4) return "above 99.99%";
  if (probability < 1e-4) return "below 0.01%";
  return fmt::format("{:.2f}%", 100 * probability);
}

std::string rows(const runtime::Identified& plant, const runtime::RowSpan& span) {
  const runtime::Record& record = plant.records->at(span.record);
  const std::string file = grammar::printable(record.name);
  const auto [first, last] = std::minmax({record.file_row(span.first), record.file_row(span.last)});
  if (first == last) return fmt::format("data row {} of {}", first + 1, file);
  return fmt::format("data rows {} to {} of {}", first + 1, last + 1, file);
}

}  // namespace ltlpc::wording
