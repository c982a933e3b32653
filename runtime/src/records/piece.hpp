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

  /// From the stretch's start to the end of what has been read of the file.
  std::string_view text;
  /// Where the next stretch begins. The last row may run past it.
  const char* stop = nullptr;

  /// Past the last row that was read.
  const char* end = nullptr;
  Index rows = 0;
  Index lines = 0;
  std::vector<double> inputs;
  std::vector<double> outputs;
  std::vector<double> times;
  std::vector<Anchor> anchors;
  std::vector<Dated> dates;
  /// Where a clock with no date starts again, and whether times are in seconds.
  double cycle = 0;
  bool unit_known = true;

  /// A row with no value after the last with one: a fault if values follow it in a later piece.
  std::optional<Fault> hole;
  std::optional<Fault> fault;

  /// Reads the rows, up to the first fault. Unless the text is the file's `last`, a row with an
  /// open quote is left for later.
  void read(const Layout& layout, bool last);
};

/// The line of a row.
[[nodiscard]] Index line_of(const std::vector<Piece::Anchor>& anchors, Index row);

}  // namespace ltlpc::runtime::reader
