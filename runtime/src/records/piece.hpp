#pragma once

#include "clock.hpp"
#include "layout.hpp"

namespace ltlpc::runtime::reader {

/// The rows that begin in one stretch of a file. Lines count from 0 at its start.
struct Piece {
  /// From this row on, each row takes one line.
  struct Anchor {
    Index row = 0;
    Index line = 0;
  };
  /// From this row on, times are on this date.
  struct Dated {
    Index row = 0;
    Date date{};
  };

  /// Lines that are no samples, before this row.
  struct Pause {
    Index row = 0;
    /// A fault if values follow it, unless the header is repeated there.
    std::optional<Fault> hole;
    bool header = false;
    /// How many of them are rows of values that were cut short.
    int short_rows = 0;
    Segment segment;
  };

  /// From the stretch's start to the end of what has been read of the file.
  std::string_view text;
  /// Where the next stretch begins. The last row may run past it.
  const char* stop = nullptr;

  /// Past the last row that was read.
  const char* end = nullptr;
  Index rows = 0;
  Index lines = 0;
  /// As the layout's columns. NaN where a cell is blank, here and in the times.
  std::array<std::vector<double>, 3> values;
  std::vector<double> times;
  std::vector<std::string_view> names;
  std::vector<Anchor> anchors;
  std::vector<Dated> dates;
  /// The last time that was read on a clock.
  std::optional<ClockTime> clock;
  /// Where a clock with no date starts again.
  double cycle = 0;

  std::vector<Pause> pauses;
  std::optional<Fault> fault;

  /// Reads the rows, up to the first fault. Unless the text is the file's `last`, a row with an
  /// open quote is left for later.
  void read(const Request& request, const Layout& layout, bool last);
};

/// The line of a row.
[[nodiscard]] Index line_of(const std::vector<Piece::Anchor>& anchors, Index row);

}  // namespace ltlpc::runtime::reader
