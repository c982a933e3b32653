#include "piece.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <utility>

#include "ltlpc/grammar/spelling.hpp"
#include "sample.hpp"

namespace ltlpc::runtime::reader {
namespace {

using grammar::counted;
using grammar::ticked;
using Kind = Number::Kind;

std::string why_unread(Kind kind, std::string_view cell, std::string_view signal) {
  if (kind == Kind::missing) {
    return fmt::format(
        "{} has no value here; with no time column only an output may be missed, so fill in the "
        "value that it had, or split the record into two files",
        ticked(signal));
  }
  if (kind == Kind::failed) {
    return fmt::format(
        "{} is {} here, and only an output may be missed; write the value that it had, or split "
        "the record into two files",
        ticked(signal), ticked(cell));
  }
  if (kind == Kind::infinite && cell.contains("37")) {
    return fmt::format(
        "{} is {} here, which instruments write for an overload; if the signal did not leave the "
        "instrument's range, correct it, or leave a missed output empty",
        ticked(signal), ticked(cell));
  }
  if (kind == Kind::infinite) {
    return fmt::format("{} is infinite here; correct it, or leave a missed output empty",
                       ticked(signal));
  }
  if (kind == Kind::ambiguous) {
    return fmt::format(
        "{} may have decimals or a thousands separator; save numbers with a decimal "
        "point and no grouping",
        ticked(cell));
  }
  return fmt::format(
      "{} is not a number, in the column of {}; correct it, or leave a missed output empty",
      ticked(cell), ticked(signal));
}

/// Reads the rows of a piece, one at a time.
class RowReader {
 public:
  RowReader(Piece& piece, const Request& request, const Layout& layout)
      : piece_(piece), request_(request), layout_(layout), on_clock_(layout.time_on_clock) {}

  /// Takes the first row of the text. False if its quote is open at the end of the text.
  bool take(std::string_view text) {
    text_ = text;
    RowEnd end;
    if (comment_mark(text) > 0) {
      check_comment();
      end.next = after_line(text).data();
    } else {
      end = split_row(text, layout_.separator, cells_);
      if (end.next == nullptr) return false;
      if (end.lines > 1) check_quotes();
      take_cells(end.next[-1] == '\n' || end.next[-1] == '\r');
    }
    piece_.end = end.next;
    piece_.lines += end.lines;
    return true;
  }

  [[nodiscard]] Fault open_quote() const {
    const std::string_view line = first_line(text_);
    return at(line.substr(std::min(line.rfind('"'), line.size()), 1),
              "this quote is not closed; close or remove it");
  }

 private:
  [[nodiscard]] Fault at(std::string_view part, std::string message) const {
    return fault_at(piece_.lines, text_, part, std::move(message));
  }

  void take_cells(bool ended) {
    const bool numeric =
        !cells_.empty() && !cells_[0].empty() && cells_[0][0] >= '+' && cells_[0][0] <= '9';
    const bool labelled = !numeric && layout_.is_labelled(cells_);
    const bool whole = cells_.size() >= layout_.fewest_cells && (ended || !ends_within_cell());
    if (!labelled && whole && has_no_excess() && take_values()) return;
    // One group's columns may end before another's.
    if (layout_.groups > 1 && !labelled && whole && readings_ == 0 &&
        read_number(cells_[*layout_.time->position], {'.'}).kind == Kind::missing) {
      return;
    }
    const std::string_view line = first_line(text_);
    const bool empty = filled_width(cells_) == 0;
    if (empty && (layout_.time || (cells_.size() <= 1 && trimmed(line).empty()))) return;
    if (piece_.pauses.empty() || piece_.pauses.back().row < piece_.rows)
      piece_.pauses.push_back({piece_.rows});
    Piece::Pause& pause = piece_.pauses.back();
    if (repeats_header()) return void(pause.header = true);
    pause.segment.take(cells_);
    const auto is_value = [](std::string_view cell) {
      return holds_value(cell) || lowered(cell) == "nan";
    };
    // A row may be cut within its first cell, as a date is.
    const bool values = !labelled && (std::ranges::any_of(cells_, is_value) ||
                                      (!whole && line.find_first_of("0123456789") == 0));
    if (values && whole) throw explain();
    pause.short_rows += values ? 1 : 0;
    if (pause.hole) return;
    pause.hole =
        values ? at(line.substr(line.size()),
                    fmt::format("this row has {} for {} columns; complete it, and write NaN for a "
                                "missed output",
                                counted(std::ssize(cells_), "cell"), layout_.most_cells))
        : empty
            ? at(line,
                 "this empty row between values may be a lost sample; if so, split the record into "
                 "two files here, and if not, remove the row")
            : at(line,
                 "this row between values is no sample; if the logging went on through it, put `#` "
                 "before it, and if not, split the record into two files");
  }

  /// Whether the file's last cell lacks some of its characters.
  [[nodiscard]] bool ends_within_cell() const {
    if (!layout_.last_column_is_read || cells_.size() != layout_.most_cells) return false;
    const std::string_view cell = cells_.back();
    // A file of inputs may well be typed, with a last value of 0.
    const bool typed = request_.counts[1] == 0 && !request_.is_survey();
    return (!typed && precision_of(cell) < layout_.last_precision) ||
           (!cell.empty() && !holds_value(cell) && looks_numeric(std::string(cell) + '0'));
  }

  /// Throws if it has the header's names in another order.
  [[nodiscard]] bool repeats_header() const {
    const std::size_t width = filled_width(cells_);
    if (width == 0 || width > layout_.headings.size()) return false;
    std::vector<std::string> names(layout_.headings.size());
    std::vector<std::string> headings;
    std::transform(cells_.begin(), cells_.begin() + static_cast<Index>(width), names.begin(),
                   lowered);
    std::ranges::transform(layout_.headings, std::back_inserter(headings), lowered);
    if (names == headings || !std::ranges::is_permutation(names, headings))
      return names == headings;
    throw at(first_line(text_),
             "this header puts the columns in another order; split the record into two files");
  }

  /// Cells past the last column are harmless if they are empty, or part of a closing note.
  [[nodiscard]] bool has_no_excess() const {
    const std::size_t width = layout_.most_cells;
    if (cells_.size() <= width || filled_width(cells_) <= width) return true;
    const std::string_view note = cells_[layout_.last_column_is_read ? width : width - 1];
    return !note.empty() && !holds_value(note);
  }

  /// Stores the row, unless a cell cannot be read.
  bool take_values() {
    readings_ = 0;
    if (const auto quality = layout_.quality; quality && *quality < cells_.size()) {
      const std::string_view start = cells_[*quality].substr(0, 3);
      if (lowered(start) == "bad") cells_[*layout_.columns[1][0].position] = start;
    }
    if (take_signals() && (!layout_.time || take_time()) &&
        (readings_ > 0 || !request_.is_survey())) {
      if (layout_.names) piece_.names.push_back(cells_[*layout_.names]);
      const auto& anchors = piece_.anchors;
      if (anchors.empty() ||
          anchors.back().line - anchors.back().row != piece_.lines - piece_.rows) {
        piece_.anchors.push_back({piece_.rows, piece_.lines});
      }
      ++piece_.rows;
      return true;
    }
    for (std::size_t kind = 0; kind < layout_.columns.size(); ++kind)
      piece_.values[kind].resize(piece_.rows * layout_.columns[kind].size());
    return false;
  }

  bool take_signals() {
    for (std::size_t kind = 0; kind < layout_.columns.size(); ++kind) {
      for (const Layout::Column& column : layout_.columns[kind]) {
        const std::size_t position = column.position.value_or(cells_.size());
        const Number number =
            position < cells_.size() ? read_number(cells_[position], column.style) : Number{};
        const bool finite = number.kind == Kind::finite;
        if (!finite && position < cells_.size() && !may_lack(column, kind, number.kind))
          return false;
        piece_.values[kind].push_back(finite ? number.value : NAN);
        readings_ += finite ? 1 : 0;
      }
    }
    return true;
  }

  /// Whether a cell that is no number counts as no reading.
  bool may_lack(const Layout::Column& column, std::size_t kind, Kind cell) {
    unread_ = &column;
    if (request_.is_survey()) return cell != Kind::ambiguous;
    signal_ = unread_->signal;
    if (layout_.names) {
      const auto signal = std::ranges::find_if(
          request_.signals, [&](const auto& own) { return is_named(own, cells_[*layout_.names]); });
      if (signal == request_.signals.end()) return true;
      signal_ = signal->name;
      kind = std::cmp_less(signal - request_.signals.begin(), request_.counts[0]) ? 0 : 1;
    }
    if (kind > 0) return cell == Kind::missing || cell == Kind::failed;
    return cell == Kind::missing && layout_.time;
  }

  bool take_time() {
    const std::string_view cell = cells_[*layout_.time->position];
    // Trying the last row's kind first spares a clock time the slow ways to be a number.
    std::optional<ClockTime> clock = on_clock_ ? read_clock(cell, &last_date_) : std::nullopt;
    if (!clock) {
      const Number number = read_number(cell, layout_.time->style);
      if (number.kind == Kind::finite || (number.kind == Kind::missing && readings_ > 0)) {
        piece_.times.push_back(number.kind == Kind::finite ? number.value : NAN);
        readings_ += number.kind == Kind::finite ? 1 : 0;
        return true;
      }
      unread_ = &*layout_.time;
      if (clock = read_clock(cell); !clock) return false;
    }
    on_clock_ = true;
    if (layout_.date && cells_[*layout_.date] != date_cell_) {
      date_cell_ = cells_[*layout_.date];
      date_ = read_clock(date_cell_).value_or(ClockTime{}).date;
    }
    if (date_) clock->date = date_;
    // Bit for bit, since an impossible reading is NaN.
    const auto bits = [](const Date& date) {
      return std::bit_cast<std::array<std::uint64_t, 3>>(date);
    };
    if (clock->date &&
        (piece_.dates.empty() || bits(piece_.dates.back().date) != bits(*clock->date))) {
      piece_.dates.push_back({piece_.rows, *clock->date});
    }
    piece_.times.push_back(clock->seconds);
    piece_.cycle = std::max(piece_.cycle, clock->cycle);
    piece_.clock = clock;
    ++readings_;
    return true;
  }

  /// Why a row with values in it was not stored.
  [[nodiscard]] Fault explain() const {
    const std::string cells = counted(std::ssize(cells_), "cell");
    if (!has_no_excess()) {
      return at(cells_[layout_.most_cells],
                fmt::format(
                    "this row has {} for {} columns; give every column a heading, and put decimal "
                    "commas in quotes or between semicolons",
                    cells, layout_.most_cells));
    }
    const std::string_view cell = cells_[*unread_->position];
    const Kind kind = read_number(cell, unread_->style).kind;
    if (layout_.time && unread_ == &*layout_.time && kind != Kind::ambiguous) {
      return at(cell,
                fmt::format("{} is not a time; write a number, 12:30:05 or 2027-01-02 12:30:05",
                            ticked(cell)));
    }
    return at(cell, why_unread(kind, cell, signal_));
  }

  /// A stray quote in a note would swallow the rows up to the next one.
  void check_quotes() const {
    Cells inner;
    for (const std::string_view cell : cells_) {
      split_row(first_line(after_line(cell)), layout_.separator, inner);
      if (inner.size() >= layout_.fewest_cells && std::ranges::any_of(inner, holds_value))
        throw open_quote();
    }
  }

  void check_comment() {
    split_row(first_line(text_).substr(comment_mark(text_)), layout_.separator, cells_);
    std::ignore = repeats_header();
    if (!layout_.first_column_is_text) return;
    split_row(first_line(text_), layout_.separator, cells_);
    const auto is_number = [&](const Layout::Column& column) {
      return !column.position || looks_numeric(cells_[*column.position]);
    };
    if (cells_.size() == layout_.most_cells && !layout_.columns[0].empty() &&
        std::ranges::all_of(layout_.columns[0], is_number)) {
      throw at(cells_.front(),
               "this may be a comment or a row of values; remove the row, or its first character");
    }
  }

  Piece& piece_;
  const Request& request_;
  const Layout& layout_;
  std::string_view text_;
  Cells cells_;
  /// The values of this row so far, and the last cell that was none.
  int readings_ = 0;
  const Layout::Column* unread_ = nullptr;
  std::string_view signal_;
  bool on_clock_;
  LastDate last_date_;
  /// The last cell in a column of dates alone.
  std::string_view date_cell_;
  std::optional<Date> date_;
};

}  // namespace

void Piece::read(const Request& request, const Layout& layout, bool last) {
  end = text.data();
  rows = lines = 0;
  // The buffers keep their memory from one stretch to the next.
  for (std::vector<double>& numbers : values) numbers.clear();
  times.clear();
  names.clear();
  anchors.clear();
  dates.clear();
  pauses.clear();
  fault.reset();
  RowReader reader(*this, request, layout);
  try {
    while (end < stop && reader.take(text.substr(end - text.data()))) {
    }
    if (end < stop && last) fault = reader.open_quote();
  } catch (Fault& found) {
    fault = std::move(found);
  }
}

Index line_of(const std::vector<Piece::Anchor>& anchors, Index row) {
  const Piece::Anchor& anchor = std::ranges::upper_bound(anchors, row, {}, &Piece::Anchor::row)[-1];
  return anchor.line + row - anchor.row;
}

}  // namespace ltlpc::runtime::reader
