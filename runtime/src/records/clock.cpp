#include "clock.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <chrono>
#include <cmath>
#include <limits>
#include <map>

#include "cells.hpp"

namespace ltlpc::runtime::reader {
namespace {

constexpr double day = 86400;
constexpr double impossible = std::numeric_limits<double>::quiet_NaN();

/// Takes pieces off the front of a text.
struct Scanner {
  std::string_view text;

  bool take(std::string_view any_of) {
    if (text.empty() || any_of.find(text.front()) == std::string_view::npos) return false;
    text.remove_prefix(1);
    return true;
  }
  void skip(std::string_view any_of) {
    while (take(any_of)) {
    }
  }
  /// -1 if there is none.
  int whole() {
    int value = -1;
    if (text.starts_with('-')) return value;
    text.remove_prefix(std::from_chars(text.data(), text.data() + text.size(), value).ptr -
                       text.data());
    return value;
  }
  std::string word() {
    std::size_t length = 0;
    while (length < text.size() && std::isalpha(static_cast<unsigned char>(text[length])) != 0)
      ++length;
    const std::string_view letters = text.substr(0, length);
    text.remove_prefix(length);
    return lowered(letters);
  }
  double fraction() {
    double value = 0;
    double scale = 1;
    for (; !text.empty() && text.front() >= '0' && text.front() <= '9'; text.remove_prefix(1)) {
      scale /= 10;
      value += scale * (text.front() - '0');
    }
    return value;
  }
};

double day_number(int year, int month, int day_of_month) {
  using namespace std::chrono;
  if (year > 9999 || month > 12 || day_of_month > 31) return impossible;
  const year_month_day date =
      std::chrono::year(year < 100 ? 2000 + year : year) / month / day_of_month;
  return date.ok() ? sys_days(date).time_since_epoch().count() : impossible;
}

/// 2027-01-02, 02.01.2027, 1/2/27, 02-Jan-2027, Jan 2, 2027; or a stopwatch's "3 days".
std::optional<Date> take_date(Scanner& scanner) {
  constexpr std::array months{"jan", "feb", "mar", "apr", "may", "jun",
                              "jul", "aug", "sep", "oct", "nov", "dec"};
  Scanner ahead = scanner;
  std::array<int, 3> field{};
  int named = -1;
  for (int i = 0; i < 3; ++i) {
    if (i > 0 && !ahead.take("-/., ")) return std::nullopt;
    ahead.skip(" ");
    field[i] = ahead.whole();
    if (field[i] >= 0) continue;
    const std::string name = ahead.word().substr(0, 3);
    if (i == 1 && name == "day") {
      scanner = ahead;
      return Date{static_cast<double>(field[0]), impossible};
    }
    field[i] = static_cast<int>(std::ranges::find(months, name) - months.begin()) + 1;
    if (field[i] > 12) return std::nullopt;
    named = i;
  }
  Date date{named == 0 ? impossible : day_number(field[2], field[1], field[0]),
            named == 1 ? impossible : day_number(field[2], field[0], field[1])};
  if (field[0] > 31) date = {day_number(field[0], field[1], field[2]), impossible};
  if (std::isnan(date[0]) && std::isnan(date[1])) return std::nullopt;
  scanner = ahead;
  return date;
}

/// H:M:S or H:M, or M:S when there is a fraction and no date.
bool take_time_of_day(Scanner& scanner, ClockTime& time) {
  const int first = scanner.whole();
  const int second = scanner.take(":") ? scanner.whole() : -1;
  const bool three = scanner.take(":");
  const int third = three ? scanner.whole() : 0;
  if (first < 0 || second < 0 || second > 59 || third < 0 || third > 60) return false;
  const bool has_fraction = scanner.take(".,:");
  const double fraction = scanner.fraction();
  scanner.skip(" ");
  const std::string word = scanner.word();
  const bool twelve_hour = word == "am" || word == "pm";
  if (!twelve_hour && !word.empty() && word != "z" && word != "utc" && word != "gmt") return false;
  if (three || time.date || twelve_hour) {
    const double hour = twelve_hour ? first % 12 + (word == "pm" ? 12 : 0) : first;
    time.seconds = (hour * 60 + second) * 60 + third + fraction;
    time.cycle = time.date ? 0 : day;
  } else {
    time.seconds = first * 60.0 + second + fraction;
    time.unit_known = has_fraction;
    time.cycle = has_fraction || first >= 24 ? 60 * 60 : 24 * 60;
  }
  const double east = scanner.text.starts_with('-') ? -1 : 1;
  if (scanner.take("+-")) {
    const int zone = scanner.whole();
    const int minutes = scanner.take(":") ? scanner.whole() : (zone >= 100 ? zone % 100 : 0);
    const int hours = zone >= 100 ? zone / 100 : zone;
    time.seconds -= east * (hours * 60.0 + minutes) * 60;
  }
  return true;
}

}  // namespace

std::optional<ClockTime> read_clock(std::string_view cell) {
  Scanner scanner{cell};
  ClockTime time{.date = take_date(scanner)};
  if (time.date) scanner.skip("T_, ");
  if (time.date && scanner.text.empty()) return time;
  if (take_time_of_day(scanner, time) && scanner.text.empty()) return time;

  // A duration, such as "0.5 sec".
  double count = 0;
  const auto [end, fault] = std::from_chars(cell.data(), cell.data() + cell.size(), count);
  const std::optional<double> unit = seconds_in(trimmed(cell.substr(end - cell.data())));
  if (fault != std::errc{} || !unit || !std::isfinite(count * *unit)) return std::nullopt;
  return ClockTime{count * *unit};
}

std::optional<double> days_between(const Date& earlier, const Date& later) {
  std::optional<double> fewest;
  for (const double days : {later[0] - earlier[0], later[1] - earlier[1]}) {
    if (days >= 0 && (!fewest || days < *fewest)) fewest = days;
  }
  return fewest;
}

std::optional<double> seconds_in(std::string_view unit) {
  static const std::map<std::string, double> units{
      {"ns", 1e-9},    {"us", 1e-6},          {"\u00B5s", 1e-6}, {"\u03BCs", 1e-6},
      {"usec", 1e-6},  {"microsecond", 1e-6}, {"ms", 1e-3},      {"msec", 1e-3},
      {"milli", 1e-3}, {"millisecond", 1e-3}, {"s", 1},          {"sec", 1},
      {"second", 1},   {"min", 60},           {"minute", 60},    {"h", 3600},
      {"hr", 3600},    {"hour", 3600},        {"d", day},        {"day", day}};
  std::string name = lowered(unit);
  if (name.size() > 2 && name.ends_with('s') && !units.contains(name)) name.pop_back();
  const auto entry = units.find(name);
  return entry != units.end() ? std::optional(entry->second) : std::nullopt;
}

}  // namespace ltlpc::runtime::reader
