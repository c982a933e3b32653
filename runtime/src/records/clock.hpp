#pragma once

#include <array>
#include <optional>
#include <string_view>

namespace ltlpc::runtime::reader {

/// A date in days, read day first and month first. NaN where a reading is impossible.
using Date = std::array<double, 2>;

/// A time as a clock, a calendar or a stopwatch writes it.
struct ClockTime {
  /// Into the day.
  double seconds = 0;
  std::optional<Date> date;
  /// False for 12:30, which counts minutes or seconds.
  bool unit_known = true;
  /// Where a clock with no date starts again; 0 if it never does.
  double cycle = 0;
};

[[nodiscard]] std::optional<ClockTime> read_clock(std::string_view cell);

/// Days from one date to a later one, by the reading that makes them fewest.
[[nodiscard]] std::optional<double> days_between(const Date& earlier, const Date& later);

/// The seconds in a unit such as "ms".
[[nodiscard]] std::optional<double> seconds_in(std::string_view unit);

}  // namespace ltlpc::runtime::reader
