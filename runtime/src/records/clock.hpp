#pragma once

#include <array>
#include <optional>
#include <string_view>

namespace ltlpc::runtime::reader {

inline constexpr double day = 86400;

/// Days since 1970, read day first, month first and year first. NaN where a reading is impossible.
using Date = std::array<double, 3>;

/// A time as a clock, a calendar or a stopwatch writes it.
struct ClockTime {
  /// Into the day, less the zone's offset.
  double seconds = 0;
  std::optional<Date> date;
  /// False for 12:30, which counts minutes or seconds.
  bool unit_known = true;
  /// Where a clock with no date starts again; 0 if it never does.
  double cycle = 0;
  bool zoned = false;
};

/// The last date that was read, with the mark after it. Most rows share it with the one before.
struct LastDate {
  std::string_view text;
  Date date{};
};

[[nodiscard]] std::optional<ClockTime> read_clock(std::string_view cell, LastDate* last = nullptr);

/// The seconds in a unit such as "ms".
[[nodiscard]] std::optional<double> seconds_in(std::string_view unit);

}  // namespace ltlpc::runtime::reader
