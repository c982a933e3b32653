#include "timeline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numeric>

#include "ltlpc/grammar/syntax_tree.hpp"

namespace ltlpc::runtime::reader {
namespace {

using Done = Treatment::Kind;

/// Of the ways to read the dates, the one by which they move least.
void add_dates(Sheet& sheet) {
  const std::vector<Piece::Dated>& dates = sheet.dates;
  Eigen::Array3d moved = 0 * Eigen::Array3d(dates[0].date.data());
  for (std::size_t i = 1; i < dates.size(); ++i) {
    moved +=
        (Eigen::Array3d(dates[i].date.data()) - Eigen::Array3d(dates[i - 1].date.data())).abs();
    if (moved.isNaN().all())
      sheet.fail(dates[i].row, "this date is written in another order than those above it");
  }
  Index way = 0;
  moved.isNaN().select(HUGE_VAL, moved).minCoeff(&way);
  for (std::size_t i = 0; i < dates.size(); ++i) {
    const Index begin = i > 0 ? dates[i].row : 0;
    const Index end = i + 1 < dates.size() ? dates[i + 1].row : sheet.table.rows();
    sheet.table.times.segment(begin, end - begin).array() += day * dates[i].date[way];
  }
}

/// A clock with no date starts again, as at midnight.
void add_cycles(Vector& times, double cycle) {
  double passed = 0;
  double last = 0;
  for (double& time : times) {
    if (std::isnan(time)) continue;
    if (time - last < -cycle / 2 && last < cycle + 1) passed += cycle;
    last = time;
    time += passed;
  }
}

/// A counter of 16 or 32 bits, signed or not, runs over and keeps its pace. One that is reset does
/// not.
void add_overflows(Vector& times) {
  const double longest = 3 * quantile(some_steps(span_of(times)), 0.5);
  double passed = 0;
  double last = NAN;
  for (double& time : times) {
    if (std::isnan(time)) continue;
    for (const double cycle : {0x1p16, 0x1p32}) {
      const double step = time + cycle - last;
      if (step > 0 && step < std::min(longest, cycle / 16) && last < cycle) passed += cycle;
    }
    last = time;
    time += passed;
  }
}

/// Reads plain numbers such as 080059 and 080100 as a clock's, if all are times of a day and that
/// evens out their steps. Up to 2359 they may count minutes as well as seconds.
std::optional<ClockTime> unpack_clock(Vector& times) {
  const auto seconds = [](double time) {
    return time - 40 * std::floor(time / 100) - 2400 * std::floor(time / 10'000);
  };
  const auto impossible = [](double time) {
    return time < 0 || time >= 240'000 || std::fmod(time, 100) >= 60 ||
           std::fmod(time, 10'000) >= 6000;
  };
  if (times.size() < 20 || std::ranges::any_of(times, impossible)) return std::nullopt;
  const double least = quantile(some_steps(span_of(times)), 0.05);
  const Vector unpacked = times.unaryExpr(seconds);
  const double usual = quantile(some_steps(span_of(unpacked)), 0.5);
  Index mended = 0;
  Index left = 0;
  double largest = 0;
  for (Index row = 1; row < times.size(); ++row) {
    const double step = unpacked[row] - unpacked[row - 1];
    const double written = times[row] - times[row - 1];
    largest = std::max(largest, times[row]);
    if (!(written > step + 1)) continue;
    const bool even = step > 0.45 * usual && step < 1.7 * usual;
    mended += even && written > 1.3 * least ? 1 : 0;
    left += even ? 0 : 1;
  }
  // One jump from 59 to 100 may be a pause.
  if (mended <= left || (mended == 1 && largest < 800)) return std::nullopt;
  times = unpacked;
  return ClockTime{.unit_known = largest >= 2400, .cycle = largest >= 2400 ? day : 24 * 60};
}

/// Whether plain numbers step by a part of a day that a logger would choose, as spreadsheets write
/// times. The longest are also video's and drives' rates in seconds, so they need an hour of day.
bool counts_days(const Vector& times) {
  const Index last = times.size() - 1;
  const bool in_a_day = times[0] > 0.1 && times[0] < 1;
  for (const double step : {quantile(some_steps(span_of(times)), 0.5),
                            (times[last] - times[0]) / static_cast<double>(last)}) {
    for (const double period : {0.1, 0.2, 0.25, 0.5, 1.,   2.,   3.,   4.,   5.,    6.,   10.,
                                15., 20., 30.,  60., 120., 300., 600., 900., 1800., 3600.}) {
      if (std::abs(step * day - period) < 1e-3 * period)
        return in_a_day || (period <= 600 && times[0] < 1e6);
    }
  }
  return false;
}

/// A blank time follows from its neighbours if the rows between them keep the usual pace.
void fill_blanks(Sheet& sheet) {
  Table& table = sheet.table;
  std::vector<Index> timed;
  std::vector<double> paces;
  for (Index row = 0; row < table.rows(); ++row) {
    if (std::isnan(table.times[row])) continue;
    if (!timed.empty())
      paces.push_back((table.times[row] - table.times[timed.back()]) /
                      static_cast<double>(row - timed.back()));
    timed.push_back(row);
  }
  if (timed.empty()) sheet.fail("this column holds no time");
  const double usual = quantile(paces, 0.5);
  std::vector<Index> kept{timed.front()};
  for (std::size_t i = 0; i < paces.size(); ++i) {
    const Index count = timed[i + 1] - timed[i];
    const bool even = std::abs(paces[i] - usual) * static_cast<double>(count) <=
                      std::abs(usual) * std::max(0.5, 0.05 * static_cast<double>(count));
    for (Index row = timed[i] + 1; even && !sheet.layout.names && row < timed[i + 1]; ++row) {
      table.times[row] = table.times[row - 1] + paces[i];
      kept.push_back(row);
    }
    kept.push_back(timed[i + 1]);
  }
  table.note(Done::times_filled, std::ssize(kept) - std::ssize(timed));
  table.note(Done::times_lacking, table.rows() - std::ssize(kept));
  for (std::vector<Index>& rows : sheet.rows_named)
    std::erase_if(rows, [&](Index row) { return std::isnan(table.times[row]); });
  if (sheet.layout.names) return;
  table.late_start = kept.front() > 0;
  table.keep(kept);
}

/// Seconds for 1 in a column of plain numbers, unless seconds are hardly believable and nothing
/// tells better.
std::optional<double> unit_of(Sheet& sheet, const compiler::RecordSettings& settings) {
  const TimeUnit& written = sheet.layout.time_unit;
  if (settings.unit && written.seconds && !sheet.clock && *settings.unit != *written.seconds)
    sheet.fail("this column has another unit than `records(unit = ...)`; correct one of them");
  if (settings.unit) return settings.unit;
  const Vector& times = sheet.table.times;
  const double size = *std::ranges::find_if(times, [](double time) { return !std::isnan(time); });
  const double step = quantile(some_steps(span_of(times)), 0.5);
  if (written.seconds && !sheet.clock) return written.seconds;
  // A count since 1970, in the years from 1998 to 2099.
  const auto is_epoch = [&](double unit) { return size * unit > 0.9e9 && size * unit < 4.1e9; };
  for (const grammar::TimeUnit& unit : std::span(grammar::time_units).first(3)) {
    if (!is_epoch(unit.in_seconds(1))) continue;
    sheet.table.note(Done::unit_inferred, 1, std::string(unit.name));
    return unit.in_seconds(1);
  }
  const double minutes = std::round(step / 60);
  const bool of_a_clock = minutes > 0 && std::abs(step - 60 * minutes) < 0.002 * step + 0.5 &&
                          std::fmod(std::max(1440.0, minutes), std::min(1440.0, minutes)) == 0;
  const bool stamps = lowered(sheet.layout.time->signal).contains("stamp");
  const bool counter = stamps && step >= 5 && step == std::floor(step) && !is_epoch(1);
  // Spreadsheets and MATLAB count days.
  const bool dates = ((size > 3e4 && size < 7e4) || (size > 7.2e5 && size < 7.7e5)) &&
                     step < 0.05 && step * static_cast<double>(times.size()) < 1000;
  const bool days = !sheet.clock && (dates || counts_days(times));
  if (days && !settings.period) sheet.table.note(Done::unit_unknown, 1, "days");
  const bool unnamed = sheet.clock || counter || days || (written.foreign && !is_epoch(1));
  if (!unnamed && size < 4.1e9 && (step < 1000 || of_a_clock)) return 1;
  if (counter && of_a_clock) return 1;
  if (!settings.period || step == 0) return std::nullopt;
  // The declared period settles the unit of such columns, and is checked against others.
  if (!unnamed) return 1;
  for (const double unit : {1e-9, 1e-6, 1e-3, 1.0, 60.0, 3600.0, day}) {
    if (same_period(unit * step, *settings.period)) return unit;
  }
  return written.foreign ? *settings.period / step : 1;
}

/// Clocks are put on or back by an hour early on a Sunday, in spring and in autumn.
void undo_summer_time(Table& table) {
  constexpr double hour = 3600;
  const double usual = quantile(some_steps(span_of(table.times)), 0.5);
  for (Index row = 1; row < table.rows() && usual <= hour; ++row) {
    const double step = table.times[row] - table.times[row - 1];
    const bool back = step >= -hour && (step < 0 || (step == 0 && usual == hour));
    if (!back && std::abs(step - hour - usual) > usual / 2) continue;
    const double days = std::floor(table.times[row] / day);
    if (std::abs(days) > 1e6) return;
    const std::chrono::sys_days date{std::chrono::days(static_cast<int>(days))};
    const auto month = static_cast<unsigned>(std::chrono::year_month_day(date).month());
    if (std::chrono::weekday(date) != std::chrono::Sunday ||
        table.times[row] - day * days > 4.1 * hour ||
        !(month == 3 || month == 4 || (month >= 9 && month <= 11)) ||
        (back && step + hour > 10 * usual)) {
      continue;
    }
    // Later rows keep their dates, for the next change.
    table.times.head(row).array() += back ? -hour : hour;
    table.note(Done::clock_changes);
  }
}

/// Whether most rows that share a time differ as other rows do, and are not one sample twice.
bool share_ticks(const Table& table, double least_share) {
  std::array<double, 2> pairs{};
  std::array<double, 2> changes{};
  const auto both = [](const Rows& values, Index row) {
    return !(values.row(row) - values.row(row - 1)).array().isNaN().all();
  };
  for (Index row = 1; row < table.rows(); ++row) {
    const bool shared = table.times[row] == table.times[row - 1];
    if (shared && !both(table.outputs, row) && !both(table.inputs, row)) continue;
    ++pairs[shared];
    changes[shared] +=
        ((table.outputs.row(row) - table.outputs.row(row - 1)).array().abs() > 0).any();
  }
  return pairs[1] >= least_share * static_cast<double>(table.rows() - 1) &&
         4 * changes[1] * pairs[0] >= changes[0] * pairs[1];
}

/// Whether the times are those of an even period near the clock's tick, such as 0.7 or 1.2 in whole
/// seconds: steps of no tick or of two come regularly, as lost and repeated rows do not.
bool beats_with_clock(const Table& table, std::optional<double> declared_period) {
  const double step = quantile(some_steps(span_of(table.times)), 0.05);
  const double tick = std::abs(step - 60) < 1 ? 60 : std::pow(10, std::round(std::log10(step)));
  if (std::abs(step - tick) > 0.01 * tick || declared_period == tick) return false;
  const auto ticks = table.steps() / tick;
  const auto count = [&](double size) { return ((ticks - size).abs() < 0.01).count(); };
  const double other = count(0) > count(2) ? 0 : 2;
  const double rarer = count(other) < count(1) ? other : 1;
  if (count(rarer) < 4 || 20 * (count(other) + count(1)) < 19 * ticks.size()) return false;
  std::vector<double> spacings;
  for (Index i = 0, last = -1; i < ticks.size(); ++i) {
    if (std::abs(ticks[i] - rarer) >= 0.01) continue;
    if (last >= 0) spacings.push_back(static_cast<double>(i - last));
    last = i;
  }
  const double usual = quantile(spacings, 0.5);
  return quantile(spacings, 0.95) - quantile(spacings, 0.05) <= std::max(1.0, 0.1 * usual) &&
         usual * static_cast<double>(count(rarer)) > 0.6 * static_cast<double>(ticks.size()) &&
         (other == 2 || share_ticks(table, 0)) && !table.has_true_times(2.5 * tick);
}

/// Lays rows on straight lines through the last row of each tick, which is the one that its time
/// tells best, whether a clock rounds or a computer stamps rows as they arrive in bursts.
class Spreader {
 public:
  Spreader(Vector& times, bool bursts) : times_(times) {
    for (Index row = 0; row < times.size(); ++row) {
      if (row + 1 < times.size() && times[row + 1] == times[row]) continue;
      ends_.push_back(row);
      stamps_.push_back(times[row]);
    }
    const std::vector<double> ticks = some_steps(stamps_);
    longest_tick_ = 2.5 * quantile(ticks, 0.5);
    double rows = 0;
    for (std::size_t i = 1; i < ends_.size(); ++i) {
      if (!is_within_run(i) || (!is_within_run(i + 1) && ends_.size() > 2)) continue;
      period_ += stamps_[i] - stamps_[i - 1];
      rows += static_cast<double>(ends_[i] - ends_[i - 1]);
    }
    period_ = rows > 0 ? period_ / rows : quantile(ticks, 0.5);
    tolerance_ =
        1.05 * period_ +
        (bursts ? std::min(quantile(ticks, 0.9), longest_tick_) - quantile(ticks, 0.1) : 0);
  }

  /// The first and the last tick of a run may have only a part of their rows.
  void spread() {
    for (std::size_t first = 0, last = 0; first < ends_.size(); first = ++last) {
      while (is_within_run(last + 1)) ++last;
      lay_back(first);
      if (last == first) continue;
      lay(first, last - 1);
      for (Index row = ends_[last - 1] + 1; row <= ends_[last]; ++row)
        times_[row] = times_[row - 1] + period_;
    }
    for (Index row = 1; row < times_.size(); ++row)
      times_[row] = std::max(times_[row], times_[row - 1]);
  }

 private:
  /// A late burst brings the rows of its delay with it.
  [[nodiscard]] bool is_within_run(std::size_t tick) const {
    if (tick >= ends_.size()) return false;
    const double brought =
        tolerance_ > 0 ? period_ * static_cast<double>(ends_[tick] - ends_[tick - 1]) : 0;
    return stamps_[tick] - stamps_[tick - 1] <= std::max(longest_tick_, brought + tolerance_);
  }

  void lay_back(std::size_t tick) {
    for (Index row = ends_[tick] - 1; row >= 0 && (tick == 0 || row > ends_[tick - 1]); --row)
      times_[row] = times_[row + 1] - period_;
  }

  /// Where one line does not fit, a row was lost or the pace changed.
  void lay(std::size_t first, std::size_t last) {
    if (first == last) return;
    const auto rows_to = [&](Index row) { return static_cast<double>(row - ends_[first]); };
    const double span = stamps_[last] - stamps_[first];
    const auto line = [&](Index row) {
      return stamps_[first] + span * rows_to(row) / rows_to(ends_[last]);
    };
    if (last == first + 1 && span > period_ * rows_to(ends_[last]) + tolerance_)
      return lay_back(last);
    for (std::size_t tick = first + 1; tick < last; ++tick) {
      if (std::abs(stamps_[tick] - line(ends_[tick])) <= tolerance_) continue;
      lay(first, std::midpoint(first, last));
      return lay(std::midpoint(first, last), last);
    }
    for (Index row = ends_[first] + 1; row < ends_[last]; ++row) times_[row] = line(row);
  }

  Vector& times_;
  /// The last row of each tick, and its time.
  std::vector<Index> ends_;
  std::vector<double> stamps_;
  double longest_tick_ = 0;
  double period_ = 0;
  double tolerance_ = 0;
};

}  // namespace

void resolve_times(Sheet& sheet, const compiler::RecordSettings& settings) {
  Table& table = sheet.table;
  if (!sheet.clock && table.is_timed() && !settings.unit && !sheet.layout.time_unit.seconds) {
    sheet.clock = unpack_clock(table.times);
    if (sheet.clock) table.note(Done::unit_inferred);
  }
  if (!sheet.dates.empty()) {
    add_dates(sheet);
  } else if (sheet.clock && sheet.clock->cycle > 0) {
    add_cycles(table.times, sheet.clock->cycle);
  } else if (!sheet.clock && table.is_timed() && !(table.steps() >= 0).all()) {
    const bool in_one_day = (table.times.array() < 1).all() && table.times.maxCoeff() > 0.95 &&
                            counts_days(table.times);
    in_one_day ? add_cycles(table.times, 1) : add_overflows(table.times);
  }
  if (has_nan(table.times)) fill_blanks(sheet);
  const auto moves = [&](double time) { return time != table.times[0]; };
  if (!sheet.layout.names && std::ranges::none_of(table.times, moves)) table.times.resize(0);
  if (!table.is_timed()) return;
  table.note(Done::timed, 1, sheet.layout.time->signal);
  const std::optional<double> unit =
      sheet.clock && sheet.clock->unit_known ? 1 : unit_of(sheet, settings);
  table.in_seconds = unit.has_value();
  if (unit.value_or(1) != 1) table.times *= *unit;
}

void put_in_order(Table& table, const Sheet& sheet, bool alone) {
  if (!table.is_timed() || table.rows() < 2) return;
  if (!sheet.dates.empty() && (table.steps() < 0).count() > (table.steps() > 0).count()) {
    std::vector<Index> rows(table.rows());
    std::iota(rows.rbegin(), rows.rend(), 0);
    table.keep(rows);
    table.note(Done::newest_first);
  }
  if (alone && !sheet.dates.empty() && !sheet.clock->zoned) undo_summer_time(table);
  // Where time starts again under a repeated header, nothing tells how long the pause was.
  const double pause = 10 * quantile(some_steps(span_of(table.times)), 0.5);
  double shift = 0;
  table.breaks.push_back(table.rows());
  for (std::size_t i = 0; alone && i + 1 < table.breaks.size(); ++i) {
    const Index row = table.breaks[i];
    if (const double before = table.times[row - 1]; table.times[row] + shift < before) {
      shift = before + pause - table.times[row];
      table.cuts.emplace_back(before, before + pause);
    }
    table.times.segment(row, table.breaks[i + 1] - row).array() += shift;
  }
  table.breaks.clear();
  const Index row = std::ranges::is_sorted_until(table.times) - table.times.begin();
  if (row == table.rows() && !(table.times[row - 1] - table.times[0] < 1e30))
    sheet.fail("these numbers are too large for times");
  if (row == table.rows()) return;
  sheet.fail(table.file_row(row),
             fmt::format(
                 "time runs backwards here; if a clock was put back, export the times in UTC "
                 "or with their offsets; if another experiment begins, give it a file of its own{}",
                 alone ? fmt::format(", or choose one with --to {} or --from {}",
                                     table.file_row(row), table.file_row(row) + 1)
                       : ""));
}

void unround_times(Table& table, std::optional<double> declared_period) {
  constexpr Index fewest_rows = 8;
  if (!table.is_timed() || table.rows() < fewest_rows || !table.cuts.empty()) return;
  const double shortest = table.steps().minCoeff();
  const double span = table.times[table.rows() - 1] - table.times[0];
  if (span == 0 || 1.02 * shortest > span / static_cast<double>(table.rows() - 1)) return;
  const bool bursts = shortest == 0 && share_ticks(table, 1.0 / 3);
  if (!bursts && !beats_with_clock(table, declared_period)) return;
  Spreader(table.times, bursts).spread();
  table.note(Done::times_rounded);
}

}  // namespace ltlpc::runtime::reader
