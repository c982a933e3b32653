#pragma once

#include <optional>

#include "fault.hpp"
#include "ltlpc/runtime/record_io.hpp"
#include "numbers.hpp"

namespace ltlpc::runtime::reader {

/// How the rows of one file are to be read.
struct Layout {
  struct Column {
    std::size_t position = 0;
    NumberStyle style;
    std::string signal;
  };

  char separator = ',';
  std::vector<Column> inputs;
  std::vector<Column> outputs;
  std::optional<Column> time;
  /// Seconds for 1 in the time column, where it holds plain numbers.
  std::optional<double> time_unit;
  /// Points at the time column's heading, for faults of the column as a whole.
  Fault time_heading;

  /// A row with fewer or more cells may have its columns shifted.
  std::size_t fewest_cells = 0;
  std::size_t most_cells = 0;
  bool last_column_is_read = false;
  /// The first column holds text, which could begin with a comment mark.
  bool first_column_is_text = false;

  /// The first column holds numbers or times, so a word there marks a row of another kind.
  bool first_column_is_values = false;
  /// The header, in lower case.
  std::vector<std::string> headings;

  /// Whether a row is a spreadsheet's total, mean or the like.
  [[nodiscard]] bool is_summary(const Cells& cells) const;

  /// Where the values begin.
  std::size_t offset = 0;
  Index line = 1;
};

/// The layout of a file that begins with these whole lines. Throws Fault.
[[nodiscard]] Layout find_layout(const compiler::Specification& spec, Content content,
                                 std::string_view text);

}  // namespace ltlpc::runtime::reader
