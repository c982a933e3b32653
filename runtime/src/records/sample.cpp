#include "sample.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "clock.hpp"
#include "numbers.hpp"

namespace ltlpc::runtime::reader {
namespace {

/// Rows from the start, until `wanted` of them hold a value.
std::vector<Sample::Row> cut(std::string_view text, char separator, std::size_t wanted) {
  constexpr std::size_t most_rows = 10'000;
  constexpr std::size_t most_cells = 200'000;
  std::vector<Sample::Row> rows;
  std::size_t cells = 0;
  for (Index line = 1;
       !text.empty() && wanted > 0 && rows.size() < most_rows && cells < most_cells;) {
    const std::size_t mark = comment_mark(text);
    Sample::Row row{text, line, {}, mark > 0};
    // A title or comment may leave a quote open, so the search for its end is kept short.
    constexpr std::size_t longest_quote = 1000;
    const std::size_t reach = first_line(text).size() + (row.comment ? 0 : longest_quote);
    const RowEnd end = split_row(text.substr(mark, reach - mark), separator, row.cells);
    const int lines = end.next != nullptr ? end.lines : 1;
    for (int i = 0; i < lines; ++i) text = after_line(text);
    line += lines;
    if (trimmed(first_line(row.text)).empty()) continue;
    row.values = row.comment ? 0 : std::ranges::count_if(row.cells, holds_value);
    wanted -= row.values > 0 ? 1 : 0;
    cells += row.cells.size();
    rows.push_back(std::move(row));
  }
  return rows;
}

/// The bytes that read as values, with their separators, in rows that the separator does cut.
std::size_t score(const std::vector<Sample::Row>& rows) {
  std::size_t bytes = 0;
  for (const Sample::Row& row : rows) {
    if (row.values == 0 || row.cells.size() < 2) continue;
    for (const std::string_view cell : row.cells) bytes += holds_value(cell) ? cell.size() + 1 : 0;
  }
  return bytes;
}

/// A word, and not a number with a letter for a digit.
bool is_label(std::string_view cell) {
  return read_number(cell, {'.'}).kind == Number::Kind::text && !read_clock(cell) &&
         cell.find_first_not_of("0123456789+-.,OolI") != cell.npos &&
         cell.find_first_of("0123456789+-.") != 0;
}

}  // namespace

bool holds_value(std::string_view cell) { return looks_numeric(cell) || read_clock(cell); }

Sample::Sample(std::string_view text) {
  constexpr std::size_t rows_for_separator = 200;
  constexpr std::size_t rows_for_columns = 1000;
  std::size_t best = 0;
  for (const char candidate : {'\t', ';', '|', ',', ' '}) {
    constexpr std::size_t searched = 1 << 20;
    if (!text.substr(0, searched).contains(candidate)) continue;
    // Of equals the earlier wins. Blanks also stand within notes and dates, so they must win well.
    const std::size_t found = score(cut(text, candidate, rows_for_separator));
    if (found > (candidate == ' ' ? best + best / 8 : best)) {
      best = found;
      separator = candidate;
    }
  }
  rows = cut(text, separator, rows_for_columns);

  Index lead = 0;
  // A word that begins two rows running names a state, and no setting.
  std::set<std::string_view> states;
  std::string_view last;
  for (const Row& row : rows) {
    if (row.values == 0 || row.cells[0].empty()) continue;
    lead += holds_value(row.cells[0]) ? 1 : -1;
    if (std::exchange(last, row.cells[0]) == row.cells[0]) states.insert(last);
  }
  // LabVIEW's may be left empty.
  first_column_is_values = lead > 0 || text.starts_with("LabVIEW Measurement");
  std::map<std::size_t, std::size_t> widths;
  for (Row& row : rows) {
    row.settings = first_column_is_values && row.values > 0 && is_label(row.cells[0]) &&
                   !states.contains(row.cells[0]);
    if (row.settings) row.values = 0;
    if (row.values > 0) widths[filled_width(row.cells)] += row.values;
  }
  if (widths.empty()) {
    throw rows.empty()
        ? Fault{1, "the file is empty; a record is numbers in columns", {}}
        : fault_at(rows.back().line, rows.back().text, first_line(rows.back().text),
                   "there is no row of numbers; a record is numbers in columns, with "
                   "commas, semicolons, tabs or spaces between them");
  }
  width =
      std::ranges::max_element(widths, {}, [](const auto& entry) { return entry.second; })->first;
}

}  // namespace ltlpc::runtime::reader
