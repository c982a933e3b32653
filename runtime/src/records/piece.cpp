#include "piece.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>

#include "ltlpc/grammar/spelling.hpp"
#include "sample.hpp"

namespace ltlpc::runtime::reader {
namespace {

using grammar::counted;
using grammar::ticked;
using Kind = Number::Kind;

std::string why_unread(Kind kind, std::string_view cell, const std::string& signal) {
  if (kind == Kind::missing) {
    return fmt::format(
        "{} has no value here; only an output may be missed, so fill it in or "
        "split the record into two files",
        ticked(signal));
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
  RowReader(Piece& piece, const Layout& layout) : piece_(piece), layout_(layout) {}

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
      take_cells();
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

  void take_cells() {
    const bool summary = layout_.is_summary(cells_);
    if (!summary && cells_.size() >= layout_.fewest_cells && has_no_excess() && take_values())
      return;
    const std::string_view line = first_line(text_);
    const auto is_value = [](std::string_view cell) {
      return holds_value(cell) || lowered(cell) == "nan";
    };
    if (!summary && std::ranges::any_of(cells_, is_value)) throw explain();
    const bool blank = cells_.size() <= 1 && trimmed(line).empty();
    const bool empty = filled_width(cells_) == 0;
    if (blank || (empty && layout_.time) || piece_.hole) return;
    piece_.hole =
        at(line, empty ? "this empty row between values may be a lost sample; remove it, or "
                         "split the record into two files"
                       : "this row between values is no sample; put `#` before it, or split "
                         "the record into two files");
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
    const std::size_t inputs = piece_.inputs.size();
    const std::size_t outputs = piece_.outputs.size();
    if (take_signals(layout_.inputs, false, piece_.inputs) &&
        take_signals(layout_.outputs, true, piece_.outputs) && (!layout_.time || take_time())) {
      if (piece_.hole) throw Fault(*piece_.hole);
      const auto& anchors = piece_.anchors;
      if (anchors.empty() ||
          anchors.back().line - anchors.back().row != piece_.lines - piece_.rows) {
        piece_.anchors.push_back({piece_.rows, piece_.lines});
      }
      ++piece_.rows;
      return true;
    }
    piece_.inputs.resize(inputs);
    piece_.outputs.resize(outputs);
    return false;
  }

  bool take_signals(const std::vector<Layout::Column>& columns, bool may_miss,
                    std::vector<double>& values) {
    for (const Layout::Column& column : columns) {
      const Number number = read_number(cells_[column.position], column.style);
      if (number.kind != Kind::finite && !(may_miss && number.kind == Kind::missing)) {
        unread_ = &column;
        return false;
      }
      values.push_back(number.kind == Kind::finite ? number.value
                                                   : std::numeric_limits<double>::quiet_NaN());
    }
    return true;
  }

  bool take_time() {
    unread_ = &*layout_.time;
    const std::string_view cell = cells_[unread_->position];
    // Trying the last row's kind first spares a clock time the slow ways to be a number.
    std::optional<ClockTime> clock = on_clock_ ? read_clock(cell) : std::nullopt;
    if (!clock) {
      const Number number = read_number(cell, unread_->style);
      if (number.kind == Kind::finite) {
        piece_.times.push_back(number.value * layout_.time_unit.value_or(1));
        piece_.unit_known = layout_.time_unit.has_value();
        return true;
      }
      if (clock = read_clock(cell); !clock) return false;
    }
    on_clock_ = true;
    // Bit for bit, since an impossible reading is NaN.
    const auto bits = [](const Date& date) {
      return std::bit_cast<std::array<std::uint64_t, 2>>(date);
    };
    if (clock->date &&
        (piece_.dates.empty() || bits(piece_.dates.back().date) != bits(*clock->date))) {
      piece_.dates.push_back({piece_.rows, *clock->date});
    }
    piece_.times.push_back(clock->seconds);
    piece_.cycle = std::max(piece_.cycle, clock->cycle);
    piece_.unit_known = clock->unit_known;
    return true;
  }

  /// Why a row with values in it was not stored.
  [[nodiscard]] Fault explain() const {
    const std::string_view line = first_line(text_);
    const std::string cells = counted(std::ssize(cells_), "cell");
    if (cells_.size() < layout_.fewest_cells) {
      return at(
          line.substr(line.size()),
          fmt::format("this row has {} for {} columns; complete or remove it, and write NaN for a "
                      "missed output",
                      cells, layout_.most_cells));
    }
    if (!has_no_excess()) {
      return at(cells_[layout_.most_cells],
                fmt::format(
                    "this row has {} for {} columns; give every column a heading, and put decimal "
                    "commas in quotes or between semicolons",
                    cells, layout_.most_cells));
    }
    const std::string_view cell = cells_[unread_->position];
    const Kind kind = read_number(cell, unread_->style).kind;
    if (layout_.time && unread_ == &*layout_.time && kind != Kind::ambiguous) {
      return at(cell,
                fmt::format("{} is not a time; write a number, 12:30:05 or 2027-01-02 12:30:05",
                            ticked(cell)));
    }
    return at(cell, why_unread(kind, cell, unread_->signal));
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
    std::vector<std::string> names;
    if (cells_.size() == layout_.headings.size())
      std::ranges::transform(cells_, std::back_inserter(names), lowered);
    if (names != layout_.headings && std::ranges::is_permutation(names, layout_.headings)) {
      throw at(first_line(text_),
               "this header puts the columns in another order; split the record into two files");
    }
    if (!layout_.first_column_is_text) return;
    split_row(first_line(text_), layout_.separator, cells_);
    const auto is_number = [&](const Layout::Column& column) {
      return looks_numeric(cells_[column.position]);
    };
    if (cells_.size() == layout_.most_cells && std::ranges::all_of(layout_.inputs, is_number)) {
      throw at(cells_.front(),
               "this may be a comment or a row of values; remove the row, or its first character");
    }
  }

  Piece& piece_;
  const Layout& layout_;
  std::string_view text_;
  Cells cells_;
  const Layout::Column* unread_ = nullptr;
  bool on_clock_ = false;
};

}  // namespace

void Piece::read(const Layout& layout, bool last) {
  end = text.data();
  rows = lines = 0;
  // The buffers keep their memory from one stretch to the next.
  inputs.clear();
  outputs.clear();
  times.clear();
  anchors.clear();
  dates.clear();
  hole = fault = std::nullopt;
  RowReader reader(*this, layout);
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
