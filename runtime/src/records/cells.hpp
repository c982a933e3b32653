#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ltlpc::runtime::reader {

/// Views into the text, without their outer spaces and quotes.
using Cells = std::vector<std::string_view>;

/// How a row ends.
struct RowEnd {
  /// Past the line end; null if a quote is not closed, as it should be, within the text.
  const char* next = nullptr;
  /// More than one if a quoted cell holds line ends.
  int lines = 1;
};

/// Cuts the first row of `text` into cells. A space as separator stands for any run of blanks.
RowEnd split_row(std::string_view text, char separator, Cells& cells);

/// The first line, without its end.
[[nodiscard]] std::string_view first_line(std::string_view text);
/// What follows the first line. A line ends at LF, CR, CR LF or CR CR LF.
[[nodiscard]] std::string_view after_line(std::string_view text);
/// Up to the last line end that is surely whole: a final CR may be half of one.
[[nodiscard]] std::string_view whole_lines(std::string_view text);

[[nodiscard]] std::string_view trimmed(std::string_view text);
[[nodiscard]] std::string lowered(std::string_view text);
/// The words and numbers of a heading, in lower case: three in "elapsedTime (ms)".
[[nodiscard]] std::vector<std::string> words_of(std::string_view heading);
/// The number of cells, up to the last that is not empty.
[[nodiscard]] std::size_t filled_width(const Cells& cells);

/// The number of bytes that a comment mark at the start takes, blanks included; 0 if there is none.
[[nodiscard]] std::size_t comment_mark(std::string_view text);

}  // namespace ltlpc::runtime::reader
