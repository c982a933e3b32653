#include "timeline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

namespace ltlpc::runtime::reader {
namespace {

/// The median of at most a few thousand values, spread over all.
double median(std::span<const float> values) {
  std::vector<float> some;
  const std::size_t stride = (values.size() / 4096) | 1;
  for (std::size_t i = 0; i < values.size(); i += stride) some.push_back(values[i]);
  const auto middle = some.begin() + std::ssize(some) / 2 - (some.size() % 2 == 0 ? 1 : 0);
  std::ranges::nth_element(some, middle);
  return *middle;
}

/// The mean of the steps that are near the usual one, and the error that jitter leaves in it.
struct Pace {
  double mean = 0;
  double error = 0;
};

Pace pace_of(std::span<const float> steps, double usual) {
  double count = 0;
  double sum = 0;
  double changes = 0;
  double last = 0;
  for (const double step : steps) {
    if (step < 0.25 * usual || step > 1.75 * usual) continue;
    changes += count > 0 ? (step - last) * (step - last) : 0;
    count += 1;
    sum += step;
    last = step;
  }
  return count > 0 ? Pace{sum / count, std::sqrt(changes / 2) / count} : Pace{usual, 0};
}

Fault in_piece(const Piece& piece, Index first_line, Index row, std::string message) {
  const Index line = line_of(piece.anchors, row);
  std::string_view text = piece.text;
  for (Index i = 0; i < line; ++i) text = after_line(text);
  return fault_at(first_line + line, text, reader::first_line(text), std::move(message));
}

}  // namespace

void Timeline::append(const Piece& piece, Index line) {
  for (const Piece::Anchor& anchor : piece.anchors)
    anchors_.push_back({rows_ + anchor.row, line + anchor.line});
  cycle_ = std::max(cycle_, piece.cycle);
  if (piece.rows > 0) unit_known_ = piece.unit_known;
  auto dated = piece.dates.begin();
  for (Index row = 0; row < piece.rows; ++row, ++rows_) {
    double step = piece.times[row] - last_time_;
    if (dated != piece.dates.end() && dated->row == row) {
      step += 86400 * (last_date_ ? days_between(*last_date_, dated->date).value_or(-2) : 0);
      last_date_ = dated++->date;
    }
    // A clock with no date passes midnight.
    if (step < -cycle_ / 2 && last_time_ < cycle_ + 1) step += cycle_;
    last_time_ = piece.times[row];
    if (rows_ == 0) continue;
    if (step < 0) {
      throw in_piece(piece, line, row,
                     "time runs backwards here; sort the rows by time, or put each experiment in "
                     "its own file");
    }
    steps_.push_back(static_cast<float>(std::min(step, 1e30)));
  }
}

Fault Timeline::at_row(Index row, const Layout& layout, std::string message) const {
  return {line_of(anchors_, row), std::move(message), layout.time_heading.picture};
}

/// A clock that ticks more slowly than the rows come gives each tick the same number of them.
std::optional<double> Timeline::read_coarse_clock(Record& record, const Layout& layout) const {
  std::vector<Index> starts;
  std::vector<float> ticks;
  std::vector<float> counts;
  for (Index row = 1; row < rows_; ++row) {
    if (steps_[row - 1] == 0) continue;
    if (!starts.empty()) counts.push_back(static_cast<float>(row - starts.back()));
    starts.push_back(row);
    ticks.push_back(steps_[row - 1]);
  }
  if (counts.empty()) return std::nullopt;
  const double tick = median(ticks);
  const double usual = median(counts);
  const auto is_gap = [&](std::size_t i) { return ticks[i] > 1.5 * tick; };
  for (std::size_t i = 0; i < starts.size(); ++i) {
    if (is_gap(i)) {
      record.breaks.push_back(starts[i]);
    } else if (i < counts.size() && !is_gap(i + 1) && std::abs(counts[i] - usual) > 1) {
      throw at_row(
          starts[i], layout,
          fmt::format("{} rows share this time, where {} is usual, so their spacing is not "
                      "known; log time with more digits",
                      counts[i], usual));
    }
  }
  return tick / pace_of(counts, usual).mean;
}

double Timeline::read_fine_clock(Record& record, const Layout& layout, double usual) const {
  const double period = pace_of(steps_, usual).mean;
  const auto uneven = [&](Index step, double spacing) {
    return at_row(
        step + 1, layout,
        fmt::format("time steps by {:.4g} here, but by {:.4g} elsewhere; {}", spacing, period,
                    spacing == 0 ? "remove the repeated row"
                                 : "resample the record evenly, or split it into two files"));
  };
  // A row that comes late or early makes one step long and the next short, or the other way round.
  const Index count = std::ssize(steps_);
  const auto made_up_by = [&](Index step, Index other) {
    return other >= 0 && other < count && steps_[step] > 0 && steps_[step] < 1.95 * period &&
           std::abs(steps_[step] + steps_[other] - 2 * period) < 0.55 * period;
  };
  Index gaps_in_a_row = 0;
  for (Index step = 0; step < count; ++step) {
    const bool even = std::abs(steps_[step] - period) <= 0.5 * period ||
                      made_up_by(step, step - 1) || made_up_by(step, step + 1);
    gaps_in_a_row = even ? 0 : gaps_in_a_row + 1;
    if (even) continue;
    constexpr Index most_in_a_row = 12;
    if (steps_[step] < period) throw uneven(step, steps_[step]);
    if (gaps_in_a_row > most_in_a_row) throw uneven(step - most_in_a_row, steps_[step]);
    record.breaks.push_back(step + 1);
  }
  constexpr Index window = 32;
  for (Index first = 0; first + window <= count; first += window) {
    const Pace local = pace_of(std::span(steps_).subspan(first, window), period);
    if (std::abs(local.mean - period) > 0.08 * period + 6 * local.error)
      throw uneven(first, local.mean);
  }
  return period;
}

void Timeline::finish(Record& record, const Layout& layout,
                      std::optional<double> declared_period) const {
  if (steps_.empty()) return;
  const double usual = median(steps_);
  const std::optional<double> period =
      usual > 0 ? read_fine_clock(record, layout, usual) : read_coarse_clock(record, layout);
  if (!period || !unit_known_) return;
  // Times near 46000 and minutes apart or less may be the days of a spreadsheet's dates.
  const bool may_be_days = layout.time_unit == 1 && cycle_ == 0 && !last_date_ && *period < 0.01 &&
                           last_time_ > 30'000 && last_time_ < 70'000 &&
                           *period * static_cast<double>(rows_) < 1000;
  if (may_be_days && (!declared_period || same_period(86400 * *period, *declared_period))) return;
  record.period = period;
  if (declared_period && !same_period(*period, *declared_period)) {
    Fault fault = layout.time_heading;
    fault.message = fmt::format(
        "the rows are {:.4g} s apart, but the specification has period = {:.4g}; correct "
        "that, or name this column's unit, as in \"time (ms)\"",
        *period, *declared_period);
    throw Fault(fault);
  }
}

}  // namespace ltlpc::runtime::reader
