#include "wording/figures.hpp"

#include <fmt/ranges.h>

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

std::string time_of(double samples, std::optional<double> period) {
  if (!period) return rounded(samples, 1e300) + " samples";
  const double seconds = samples * *period;
  if (seconds >= 7200) return rounded(seconds / 3600, 1e300) + " h";
  if (seconds >= 0.1 || seconds == 0) return rounded(seconds, 1e300) + " s";
  if (seconds >= 1e-4) return rounded(seconds * 1e3, 1e300) + " ms";
  return rounded(seconds * 1e6, 1e300) + " us";
}

std::string duration(Index samples, std::optional<double> period) {
  const std::string count = grammar::counted(samples, "sample");
  if (!period || samples == 0) return count;
  return fmt::format("{} ({})", count, time_of(static_cast<double>(samples), period));
}

std::string percent(double probability, double complement) {
  if (complement == 0) return "100%";
  if (probability == 0) return "0%";
  if (complement < 1e-4) return "above 99.99%";
  if (probability < 1e-4) return "below 0.01%";
  return fmt::format("{:.2f}%", 100 * probability);
}

std::string rows_of_one(const runtime::Identified& plant, std::span<const runtime::RowSpan> spans) {
  const runtime::Record& record = plant.records->at(spans.front().record);
  std::vector<std::string> numbers;
  bool several = spans.size() > 1;
  for (const runtime::RowSpan& span : spans) {
    const auto [first, last] =
        std::minmax({record.file_row(span.first) + 1, record.file_row(span.last) + 1});
    numbers.push_back(first == last ? std::to_string(first) : fmt::format("{} to {}", first, last));
    several = several || first < last;
  }
  return fmt::format("data row{} {} of {}", several ? "s" : "", fmt::join(numbers, ", "),
                     grammar::printable(record.name));
}

std::string rows(const runtime::Identified& plant, const runtime::RowSpan& span) {
  return rows_of_one(plant, {&span, 1});
}

}  // namespace ltlpc::wording
