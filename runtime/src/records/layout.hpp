#pragma once

#include <array>
#include <cmath>
#include <optional>

#include "fault.hpp"
#include "ltlpc/runtime/record_io.hpp"
#include "time_column.hpp"

namespace ltlpc::runtime::reader {

/// The first line of a file that was written with no time, on the grid of `resample`.
[[nodiscard]] std::string grid_remark(double period);

/// What is wanted of a file.
struct Request {
  /// Every column, as an output in which text is a missed reading.
  Request() = default;
  Request(const compiler::Specification& spec, Content content);

  compiler::RecordSettings settings;
  /// Inputs, outputs and setpoints, and how many there are of each.
  std::vector<compiler::Signal> signals;
  std::array<std::size_t, 3> counts{};
  /// The inputs at rest.
  Vector rests;
  /// The columns of a whole record, even if only its inputs are wanted.
  std::size_t record_width = 0;
  /// For one of several files side by side, the columns of those before it.
  std::optional<std::size_t> columns_before;
  /// Where signals have time columns of their own, the one to read, with the signals that follow
  /// it.
  std::size_t group = 0;

  [[nodiscard]] bool is_survey() const { return signals.empty() && record_width == 0; }
  /// Those that a record has to have.
  [[nodiscard]] std::span<const compiler::Signal> needed() const {
    return std::span(signals).first(counts[0] + counts[1]);
  }
};

/// Whether a name in a file with one reading a row is this signal's.
[[nodiscard]] bool is_named(const compiler::Signal& signal, std::string_view name);

/// What LabVIEW's header of a segment says of its times. NaN where it says nothing.
struct Segment {
  /// `Date` and `Time`, in seconds.
  double date = NAN;
  double clock = NAN;
  /// `X0` and `Delta_X`.
  double start = NAN;
  double step = NAN;

  /// From a row of settings, or from the later rows of the same header.
  void take(const Cells& cells);
  void take(const Segment& later);
  /// Whether the next one begins where this one ends.
  [[nodiscard]] bool runs_into(const Segment& next, Index rows) const;
};

/// How the rows of one file are to be read.
struct Layout {
  struct Column {
    /// Absent if this file does not have the signal.
    std::optional<std::size_t> position;
    NumberStyle style;
    std::string signal;
  };

  char separator = ',';
  /// Inputs, outputs and setpoints. With `names`, the values alone, as an output.
  std::array<std::vector<Column>, 3> columns;
  std::optional<std::size_t> names;
  /// With `names`, the column that may call a reading bad.
  std::optional<std::size_t> quality;
  /// The number of time columns that signals have of their own.
  std::size_t groups = 1;
  /// Its `signal` is its heading, for messages.
  std::optional<Column> time;
  bool time_on_clock = false;
  TimeUnit time_unit;
  /// The column of dates, if the time's has none.
  std::optional<std::size_t> date;
  /// Points at the time column's heading or the top, for faults of the file as a whole.
  Fault heading;
  /// The file was written on the grid of `resample`.
  bool on_grid = false;

  /// A row with fewer or more cells may have its columns shifted.
  std::size_t fewest_cells = 0;
  std::size_t most_cells = 0;
  bool last_column_is_read = false;
  /// The length from its decimal mark on, if every cell of the last column has the same.
  std::size_t last_precision = 0;
  /// The first column holds text, which could begin with a comment mark.
  bool first_column_is_text = false;

  std::vector<std::string> headings;
  /// First cells that mark a row as no sample, in lower case: those above the values, and a
  /// spreadsheet's total, mean and the like.
  std::vector<std::string> labels;
  Index settings_rows = 0;
  Segment first_segment;

  [[nodiscard]] bool is_labelled(const Cells& cells) const;

  /// Where the values begin.
  std::size_t offset = 0;
  Index line = 1;
};

/// The length of a cell from its decimal mark on, or all of a date's.
[[nodiscard]] std::size_t precision_of(std::string_view cell);

/// The layout of a file that begins with these whole lines. Throws Fault.
[[nodiscard]] Layout find_layout(const Request& request, std::string_view text);

}  // namespace ltlpc::runtime::reader
