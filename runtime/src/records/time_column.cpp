#include "time_column.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "clock.hpp"
#include "table.hpp"

namespace ltlpc::runtime::reader {
namespace {

/// Whether a heading with these words is the time's: 4 or 3 whatever the column holds, 2 if it
/// rises, and 1 if it rises evenly, since a T is as likely a temperature.
int rank_of(std::string_view heading) {
  const std::vector<std::string> words = words_of(heading.substr(0, heading.find_first_of("([")));
  std::string stem;
  for (const std::string& word : words) stem += seconds_in(word) || word == "in" ? "" : word;
  const bool plain = !unit_in(heading).foreign;
  if (stem == "time") return 4;
  if (stem == "timestamp" || stem == "datetime" || heading == "t") return 3;
  for (const char* word : {"time", "elapsed", "stamp", "epoch", "zeit", "tiempo", "xvalue"}) {
    if (stem.contains(word)) return 2;
  }
  if (plain && stem == "t" && heading.starts_with('t')) return 2;
  if (words == std::vector<std::string>{"millis"} || words == std::vector<std::string>{"micros"})
    return 2;
  const bool unit_alone = stem.empty() && words.size() == 1 && words[0].size() > 1;
  // An oscilloscope's, and a field of a MATLAB structure.
  if (heading == "x-axis" || heading.ends_with(".t")) return 1;
  return plain && (stem == "t" || stem == "ts" || stem == "tout" || unit_alone) ? 1 : 0;
}

}  // namespace

TimeUnit unit_in(std::string_view heading) {
  const std::vector<std::string> words = words_of(heading);
  for (std::size_t i = words.size(); i-- > 0;) {
    if (!seconds_in(words[i]) || (i > 0 && words[i - 1] == "of")) continue;
    // Such as (0.1 s).
    if (i > 0 && looks_numeric(words[i - 1])) return {.foreign = true};
    return {seconds_in(words[i])};
  }
  // Such as TIMEMS.
  for (const std::string_view stem : {"timestamp", "time", "elapsed"}) {
    if (words.empty() || !words.back().starts_with(stem)) continue;
    const std::string unit = words.back().substr(stem.size());
    if (unit.size() > 1 && seconds_in(unit)) return {seconds_in(unit)};
  }
  constexpr std::array counts{"tick", "ticks", "count", "counts", "cycles", "samples"};
  return {.foreign = heading.find_first_of("([") != heading.npos ||
                     std::ranges::find_first_of(words, counts) != words.end()};
}

TimeCandidate::TimeCandidate(std::string_view heading, const std::vector<Cells>& rows,
                             std::size_t position, NumberStyle style,
                             std::optional<std::size_t> names) {
  std::size_t filled = 0;
  std::size_t clocks = 0;
  std::size_t numbers = 0;
  std::size_t falls = 0;
  bool within_days = false;
  std::vector<double> steps;
  std::map<std::string_view, double> last;
  for (const Cells& row : rows) {
    if (std::max(position, names.value_or(0)) >= row.size()) continue;
    const Number number = read_number(row[position], style);
    if (number.kind == Number::Kind::missing) continue;
    ++filled;
    const bool is_number = looks_numeric(row[position]);
    const std::optional<ClockTime> clock = read_clock(row[position]);
    if (!clock && !is_number) continue;
    numbers += is_number ? 1 : 0;
    clocks += clock ? 1 : 0;
    dated = dated || (clock && clock->date);
    within_days = within_days || (clock && clock->seconds != 0);
    double time = is_number ? number.value : clock->seconds;
    if (!is_number && clock->date)
      time += day * *std::ranges::find_if(*clock->date, [](double x) { return !std::isnan(x); });
    const auto [entry, first] = last.try_emplace(names ? row[*names] : "", time);
    if (!first) steps.push_back(time - std::exchange(entry->second, time));
    rises += !first && steps.back() > 0 ? 1 : 0;
    falls += !first && steps.back() < 0 ? 1 : 0;
  }
  // 20270102080000 is a date if every number in its column is one.
  on_clock = 2 * clocks > filled && (numbers == 0 || (clocks == filled && filled > 2));
  dated = dated && on_clock;
  days_alone = dated && !within_days;
  if (!on_clock && (numbers == 0 || 2 * numbers < filled)) return;
  // Dates may stand newest first.
  if (dated && falls > rises) std::swap(rises, falls);
  rising = rises > 10 * falls && (on_clock || 20 * rises >= steps.size());
  rank = rank_of(heading);
  if (on_clock && numbers == 0) rank = std::max(rank, 2);
  if (rank == 1 && rising) {
    const double usual = quantile(steps, 0.5);
    const auto even = [&](double step) { return std::abs(step - usual) < 0.25 * usual; };
    if (falls > 0 || 3 * std::ranges::count_if(steps, even) < 2 * std::ssize(steps)) rank = 0;
  }
  if (rank <= 2 && !rising) rank = 0;
}

}  // namespace ltlpc::runtime::reader
