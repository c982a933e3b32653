#include "clock.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <cctype>
#include <chrono>
#include <cmath>
#include <map>

#include "cells.hpp"

namespace ltlpc::runtime::reader {
namespace {

/// Takes pieces off the front of a text.
struct Scanner {
  std::string_view text;

  bool take(std::string_view any_of) {
    if (text.empty() || !std::ranges::contains(any_of, text.front())) return false;
    text.remove_prefix(1);
    return true;
  }
  bool take_all(std::string_view start) {
    const bool there = text.starts_with(start);
    text.remove_prefix(there ? start.size() : 0);
    return there;
  }
  void skip(std::string_view any_of) {
    while (take(any_of)) {
    }
  }
  [[nodiscard]] std::size_t digits() const {
    return std::ranges::find_if(text, [](char byte) { return byte < '0' || byte > '9'; }) -
           text.begin();
  }
  /// A number of at most this many digits; -1 if there is none.
  int whole(std::size_t most = 6) {
    int value = -1;
    for (; most > 0 && !text.empty() && text[0] >= '0' && text[0] <= '9'; --most) {
      value = 10 * std::max(value, 0) + (text[0] - '0');
      text.remove_prefix(1);
    }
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
    for (double scale = 0.1; !text.empty() && text[0] >= '0' && text[0] <= '9'; scale /= 10)
      value += scale * whole(1);
    return value;
  }
};

double day_number(int year, int month, int day_of_month) {
  using namespace std::chrono;
  if (year < 0 || year > 9999 || month > 12 || day_of_month > 31) return NAN;
  const year_month_day date =
      std::chrono::year(year < 100 ? 2000 + year : year) / month / day_of_month;
  return date.ok() ? sys_days(date).time_since_epoch().count() : NAN;
}

/// ISO 8601's 20270102, 2027-002 and 2027-W01-6, the last two also without hyphens.
double take_iso_day(Scanner& scanner) {
  const std::size_t run = scanner.digits();
  const int year = scanner.whole(4);
  if (year < 1970 || year > 2200) return NAN;
  if (run == 8 || run == 12 || run == 14) {
    const int month = scanner.whole(2);
    return day_number(year, month, scanner.whole(2));
  }
  scanner.take("-");
  if (scanner.take("W")) {
    const int week = scanner.whole(2);
    scanner.take("-");
    // The 4th of January lies in week 1, and day 0 was a Thursday.
    const double fourth = day_number(year, 1, 4);
    return fourth - std::fmod(fourth + 3, 7) + 7 * (week - 1) + scanner.whole(1) - 1;
  }
  const bool ordinal = scanner.digits() == 3 && scanner.text.substr(3).starts_with('T');
  return ordinal ? day_number(year, 1, 1) + scanner.whole() - 1 : NAN;
}

/// Those, or 2027-01-02, 02.01.2027, 1/2/27, 02-Jan-2027, Sat, Jan 2, 2027; or "3 days".
std::optional<Date> take_date(Scanner& scanner) {
  constexpr std::array months{"jan", "feb", "mar", "apr", "may", "jun",
                              "jul", "aug", "sep", "oct", "nov", "dec"};
  constexpr std::array weekdays{"mon", "tue", "wed", "thu", "fri", "sat", "sun"};
  Scanner ahead = scanner;
  const auto found = [&](const Date& date) -> std::optional<Date> {
    if (std::ranges::all_of(date, [](double days) { return std::isnan(days); })) return {};
    scanner = ahead;
    return date;
  };
  if (const double days = take_iso_day(ahead); !std::isnan(days)) return found({days, days, days});
  ahead = scanner;
  if (ahead.digits() == 0) {
    const std::string name = ahead.word().substr(0, 3);
    ahead.skip(", ");
    if (!std::ranges::contains(weekdays, name)) ahead = scanner;
  }
  std::array<int, 3> field{};
  int named = -1;
  for (int i = 0; i < 3; ++i) {
    if (i > 0 && !ahead.take(field[0] > 1969 ? "-/., _:" : "-/., _")) return std::nullopt;
    ahead.skip(" ");
    const Scanner before = ahead;
    field[i] = ahead.whole();
    // Jan 2 08:00:00 2027 has its year last, or none.
    if (i == 2 && named == 0 && ahead.text.starts_with(':')) {
      ahead = before;
      Scanner tail{ahead.text.substr(ahead.text.rfind(' ') + 1)};
      const bool has_year = tail.text.size() == 4 && tail.digits() == 4;
      field[i] = has_year ? tail.whole() : 2001;
      ahead.text.remove_suffix(has_year ? 4 : 0);
    }
    if (field[i] >= 0) continue;
    const std::string name = ahead.word().substr(0, 3);
    if (i == 1 && name == "day") return found({static_cast<double>(field[0]), NAN, NAN});
    field[i] = static_cast<int>(std::ranges::find(months, name) - months.begin()) + 1;
    if (field[i] > 12) return std::nullopt;
    named = i;
  }
  const auto [a, b, c] = field;
  if (a > 31) return found(Date{NAN, NAN, day_number(a, b, c)});
  return found({named == 0 ? NAN : day_number(c, b, a), named == 1 ? NAN : day_number(c, a, b),
                named == 0 ? NAN : day_number(a, b, c)});
}

/// Hours east of Greenwich. Of a zone that is not listed, only summer time's hour counts.
double hours_east(const std::string& zone) {
  static const std::map<std::string, double> zones{
      {"bst", 1},  {"west", 1}, {"cet", 1},  {"mez", 1},  {"cest", 2}, {"mesz", 2},
      {"eet", 2},  {"eest", 3}, {"ist", 1},  {"est", -5}, {"edt", -4}, {"cst", -6},
      {"cdt", -5}, {"mst", -7}, {"mdt", -6}, {"pst", -8}, {"pdt", -7}, {"idt", 2}};
  const auto entry = zones.find(zone);
  return entry != zones.end() ? entry->second : (zone.ends_with("dt") ? 1 : 0);
}

/// Z, +01:00, -0500, CEST, GMT+1, or an offset with a name such as [Europe/Paris] after it.
bool take_zone(Scanner& scanner, ClockTime& time) {
  if (scanner.text == "Z") return time.zoned = true;
  scanner.skip(" (");
  const std::string name = scanner.word();
  time.zoned = !name.empty() && !scanner.text.starts_with('/');
  double hours = time.zoned && name != "z" ? hours_east(name) : 0;
  // After a bare time of day, a word could be a note.
  if (!time.date && time.zoned && hours == 0 && name != "z" && name != "utc" && name != "gmt")
    return false;
  const bool west = scanner.take("-") || scanner.take_all("\u2212");
  if (west || scanner.take("+")) {
    const int whole = scanner.whole(scanner.digits() == 3 ? 1 : 2);
    scanner.take(":");
    if (whole < 0 || whole > 14) return false;
    hours = (west ? -1 : 1) * (whole + std::max(scanner.whole(2), 0) / 60.0);
    time.zoned = true;
  }
  time.seconds -= 3600 * hours;
  while (time.date && (scanner.take(" /_()[]") || !scanner.word().empty())) {
  }
  return scanner.text.empty();
}

/// The hours that AM or PM adds.
std::optional<int> take_half_day(Scanner& scanner) {
  Scanner ahead = scanner;
  ahead.skip(" ");
  ahead.take_all("\u202F");
  const bool late = ahead.take("pP");
  if (!(late || ahead.take("aA")) || !(ahead.take("mM") || ahead.take_all(".m.")))
    return std::nullopt;
  if (!Scanner(ahead).word().empty()) return std::nullopt;
  scanner = ahead;
  return late ? 12 : 0;
}

/// H:M:S or H:M, or M:S when there is a fraction and no date. After a date, any mark or none may
/// stand between them.
bool take_time_of_day(Scanner& scanner, ClockTime& time) {
  const bool compact = time.date && (scanner.digits() == 4 || scanner.digits() == 6);
  const int first = scanner.whole(compact ? 2 : 6);
  const std::string_view mark = scanner.text.substr(0, 1);
  const bool hour_alone = time.date && !compact && (mark.empty() || mark == "Z" || mark == "+");
  const auto next = [&] {
    if (compact) return scanner.whole(2);
    const bool allowed = mark == ":" || (time.date && (mark == "-" || mark == "." || mark == "_"));
    return allowed && scanner.take(mark) ? scanner.whole() : -1;
  };
  const int second = hour_alone ? 0 : next();
  const int third = next();
  if (first < 0 || second < 0 || second > 59 || third > 60) return false;
  const bool has_fraction = scanner.take(".,:");
  const double fraction = scanner.fraction();
  const std::optional<int> half = scanner.text.size() > 1 ? take_half_day(scanner) : std::nullopt;
  if (third >= 0 || time.date || half) {
    const double hour = half ? first % 12 + *half : first;
    time.seconds = (hour * 60 + second) * 60 + (third >= 0 ? third + fraction : 60 * fraction);
    time.cycle = time.date ? 0 : day;
  } else {
    time.seconds = first * 60.0 + second + fraction;
    time.unit_known = has_fraction;
    time.cycle = has_fraction || first >= 24 ? 60 * 60 : 24 * 60;
  }
  return scanner.text.empty() || take_zone(scanner, time);
}

/// 0.5 sec, or ISO 8601's P1DT2H3M4.5S.
std::optional<ClockTime> read_duration(Scanner scanner) {
  const bool iso = scanner.take("P");
  double seconds = 0;
  bool past_days = false;
  do {
    past_days = (iso && scanner.take("T")) || past_days;
    double count = 0;
    const std::string_view text = scanner.text;
    const auto [end, fault] = fast_float::from_chars(text.data(), text.data() + text.size(), count);
    if (fault != std::errc{}) return std::nullopt;
    scanner.text.remove_prefix(end - text.data());
    const std::string_view name = scanner.text.substr(0, iso ? 1 : std::string_view::npos);
    const std::optional<double> unit = past_days && name == "M" ? 60 : seconds_in(trimmed(name));
    if (!unit) return std::nullopt;
    seconds += count * *unit;
    scanner.text.remove_prefix(name.size());
  } while (!scanner.text.empty());
  return std::isfinite(seconds) ? std::optional(ClockTime{seconds}) : std::nullopt;
}

}  // namespace

std::optional<ClockTime> read_clock(std::string_view cell, LastDate* last) {
  if (cell.starts_with('[') && cell.ends_with(']')) cell = cell.substr(1, cell.size() - 2);
  Scanner scanner{cell};
  const bool known = last != nullptr && !last->text.empty() && scanner.take_all(last->text);
  ClockTime time{.date = known ? last->date : take_date(scanner)};
  const bool marked = scanner.text.starts_with('T') || scanner.text.starts_with(' ');
  if (last != nullptr && !known && time.date && marked && scanner.text.end() == cell.end())
    *last = {cell.substr(0, cell.size() - scanner.text.size() + 1), *time.date};
  if (time.date) scanner.skip("Tt_,@:- ");
  if (time.date && scanner.text.empty()) return time;
  return take_time_of_day(scanner, time) ? time : read_duration({cell});
}

std::optional<double> seconds_in(std::string_view unit) {
  static const std::map<std::string, double> units{{"ns", 1e-9},
                                                   {"nsec", 1e-9},
                                                   {"nano", 1e-9},
                                                   {"nanosecond", 1e-9},
                                                   {"us", 1e-6},
                                                   {"\u00B5s", 1e-6},
                                                   {"\u03BCs", 1e-6},
                                                   {"\xB5s", 1e-6},
                                                   {"usec", 1e-6},
                                                   {"micro", 1e-6},
                                                   {"ms", 1e-3},
                                                   {"microsecond", 1e-6},
                                                   {"millisecond", 1e-3},
                                                   {"msec", 1e-3},
                                                   {"milli", 1e-3},
                                                   {"s", 1},
                                                   {"sec", 1},
                                                   {"second", 1},
                                                   {"min", 60},
                                                   {"minute", 60},
                                                   {"h", 3600},
                                                   {"hr", 3600},
                                                   {"hour", 3600},
                                                   {"d", day},
                                                   {"day", day}};
  std::string name = lowered(unit);
  if (name.size() > 2 && name.ends_with('s') && !units.contains(name)) name.pop_back();
  const auto entry = units.find(name);
  return entry != units.end() ? std::optional(entry->second) : std::nullopt;
}

}  // namespace ltlpc::runtime::reader
