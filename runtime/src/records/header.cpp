#include "header.hpp"

#include <algorithm>

#include "clock.hpp"
#include "numbers.hpp"

namespace ltlpc::runtime::reader {
namespace {

using Signals = std::span<const compiler::Signal>;

/// A header as it is compared: doubled quotes single, and blanks of every kind one space.
std::string canonical(std::string_view cell) {
  std::string source = grammar::as_utf8(cell);
  for (std::size_t at = 0; (at = source.find("\u00A0", at)) != std::string::npos;)
    source.replace(at, 2, 1, ' ');
  std::string text;
  for (const char byte : source) {
    const char plain = byte == '\t' || byte == '\r' || byte == '\n' ? ' ' : byte;
    if ((plain != ' ' && plain != '"') || !text.ends_with(plain)) text += plain;
  }
  const std::string_view name = trimmed(text);
  const bool in_apostrophes = name.size() > 2 && name.starts_with('\'') && name.ends_with('\'');
  return std::string(in_apostrophes ? name.substr(1, name.size() - 2) : name);
}

/// Joins words that blanks have cut apart: a unit in brackets, or with `aligned` any word that only
/// one space sets off.
Cells rejoined(const Cells& words, bool aligned) {
  Cells cells;
  for (const std::string_view word : words) {
    const bool unit = word.starts_with('(') || word.starts_with('[');
    const char* const last = cells.empty() ? nullptr : cells.back().data() + cells.back().size();
    if (last != nullptr && (unit || (aligned && last + 1 == word.data() && *last == ' '))) {
      cells.back() = {cells.back().data(), word.data() + word.size()};
    } else {
      cells.push_back(word);
    }
  }
  return cells;
}

/// Whether the last rows start with their number, or with a date. R and pandas give such a column
/// no heading.
bool has_row_labels(const Sample& sample) {
  constexpr std::size_t tried = 3;
  if (sample.rows.size() <= tried) return false;
  for (std::size_t i = sample.rows.size() - tried; i < sample.rows.size(); ++i) {
    if (sample.rows[i].cells.empty() || sample.rows[i - 1].cells.empty()) return false;
    const std::string_view cell = sample.rows[i].cells.front();
    const Number label = read_number(cell, {'.'});
    const bool counts =
        label.kind == Number::Kind::finite && !cell.contains('.') &&
        label.value == read_number(sample.rows[i - 1].cells.front(), {'.'}).value + 1;
    if (!counts && !read_clock(cell).value_or(ClockTime{}).date) return false;
  }
  return true;
}

/// The ways to cut a row into one name a column. NumPy writes a header as it is given, so its
/// separator may differ from that of the values.
std::vector<Cells> readings(const Sample& sample, const Sample::Row& row) {
  std::vector<Cells> found;
  const bool delimited =
      sample.separator != ' ' && (!row.comment || row.cells.size() >= sample.width);
  if (delimited || filled_width(row.cells) == sample.width) found.push_back(row.cells);
  if (sample.separator == ' ' && !row.comment && !row.cells.empty() &&
      row.cells.size() + 1 == sample.width && has_row_labels(sample)) {
    Cells& labelled = found.emplace_back(row.cells);
    labelled.insert(labelled.begin(), row.text.substr(0, 0));
  }
  const std::string_view line = first_line(row.text).substr(comment_mark(row.text));
  Cells cells;
  for (const char separator : {'\t', ';', ',', ' '}) {
    if (split_row(line, separator, cells).next == nullptr) continue;
    for (const Cells& reading : {cells, rejoined(cells, false), rejoined(cells, true)}) {
      if (filled_width(reading) == sample.width) found.push_back(reading);
      if (separator != ' ') break;
    }
  }
  return found;
}

std::size_t named(const Header& header, Signals signals) {
  return std::ranges::count_if(signals,
                               [&](const auto& signal) { return !header.find(signal).empty(); });
}

/// pandas heads unnamed columns 0, 1, 2, ... Above rows that all have fractions, that is no data.
bool is_numbering(const Sample& sample, std::size_t index) {
  const Cells& cells = sample.rows[index].cells;
  const std::size_t first = cells.front().empty() ? 1 : 0;
  for (std::size_t i = first; i < cells.size(); ++i) {
    if (cells[i] != std::to_string(i - first)) return false;
    for (std::size_t below = index + 1; below < sample.rows.size(); ++below) {
      const Cells& other = sample.rows[below].cells;
      if (i < other.size() && !other[i].empty() &&
          other[i].find_first_of(".,e") == std::string_view::npos) {
        return false;
      }
    }
  }
  return cells.size() > first + 1 && index + 1 < sample.rows.size();
}

/// A row that names no signal, if it is a header all the same and not a title or a remark. Taking a
/// header for a remark could swap the columns, so a remark has to read like one.
std::optional<Cells> foreign_header(const Sample& sample, const Sample::Row& row, Signals signals) {
  if (row.values > 0) return std::nullopt;
  const auto starts_with_signal = [&](std::string_view cell) {
    const std::string word = lowered(cell.substr(0, cell.find_first_of(" ([_/")));
    return std::ranges::any_of(signals,
                               [&](const auto& signal) { return lowered(signal.name) == word; });
  };
  const auto has_unit = [](std::string_view cell) {
    return cell.ends_with(')') || cell.ends_with(']');
  };
  for (const Cells& cells : readings(sample, row)) {
    if (filled_width(cells) != sample.width) continue;
    if (std::ranges::any_of(cells, starts_with_signal) ||
        std::ranges::count_if(cells, has_unit) > 1)
      return cells;
  }
  const auto is_phrase = [&](std::string_view cell) {
    return !has_unit(cell) && cell.contains(' ');
  };
  const bool names =
      sample.separator != ' ' && sample.width > 1 && std::ranges::none_of(row.cells, is_phrase);
  // A last column of notes may be empty.
  const std::size_t width = filled_width(row.cells);
  if (row.comment ? names && width == sample.width
                  : width == sample.width || (names && width == sample.width + 1))
    return row.cells;
  return std::nullopt;
}

}  // namespace

std::vector<std::size_t> Header::find(std::string_view name) const {
  const std::string wanted = canonical(name);
  std::vector<std::size_t> exact;
  std::vector<std::size_t> alike;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const std::string cell = canonical(cells[i]);
    if (cell == wanted) exact.push_back(i);
    if (lowered(cell) == lowered(wanted)) alike.push_back(i);
  }
  return exact.empty() ? alike : exact;
}

std::vector<std::size_t> Header::find(const compiler::Signal& signal) const {
  const auto* from = std::get_if<std::string>(&signal.column);
  const std::vector<std::size_t> columns =
      from != nullptr ? find(*from) : std::vector<std::size_t>{};
  return columns.empty() ? find(signal.name) : columns;
}

Preamble find_preamble(const Sample& sample, Signals signals) {
  // The header that names the most signals; of equals, a plain row before a comment, then the last
  // before any values. Rows of values may stand above it, as a logger's settings do.
  Preamble preamble;
  std::pair<std::size_t, bool> best{0, false};
  bool values_since = false;
  for (std::size_t index = 0; index < sample.rows.size(); ++index) {
    const Sample::Row& row = sample.rows[index];
    const bool only_values = row.values > 0 && row.values >= filled_width(row.cells);
    const bool settled = values_since && best.first == signals.size();
    // Two rows of nothing but values, or a screen of any, are the data themselves.
    constexpr std::size_t longest_settings = 100;
    if (settled ||
        (only_values && index > 0 && sample.rows[index - 1].values == row.values &&
         row.values >= sample.width) ||
        (row.values > 0 && index > longest_settings &&
         sample.rows[index - longest_settings].values > 0)) {
      break;
    }
    values_since = values_since || row.values > 0;
    if (only_values) continue;
    for (Cells& cells : readings(sample, row)) {
      Header header{index, std::move(cells)};
      const std::pair rank(named(header, signals), !row.comment);
      // A title or a note may well hold one signal's name.
      const bool partial = rank.first < signals.size();
      if (rank.first == 0 || (partial && (row.values > 0 || row.settings ||
                                          filled_width(header.cells) < sample.width)))
        continue;
      if (rank > best || (rank == best && !values_since && index != preamble.header->row)) {
        best = rank;
        values_since = false;
        preamble = {std::move(header), index + 1};
      }
    }
  }
  if (preamble.header) return preamble;

  const auto starts_values = [&](const Sample::Row& row) {
    const std::size_t width = filled_width(row.cells);
    return row.values > 0 &&
           (row.values == width ||
            (width >= sample.width && (sample.separator != ' ' || width == sample.width)));
  };
  std::size_t first = std::ranges::find_if(sample.rows, starts_values) - sample.rows.begin();
  if (first < sample.rows.size() && is_numbering(sample, first)) return {std::nullopt, first + 1};
  // Names stand above units, so the first of the run counts.
  for (std::size_t above = first; above > 0; --above) {
    const Sample::Row& row = sample.rows[above - 1];
    if (row.settings && !preamble.header) continue;
    std::optional<Cells> cells = foreign_header(sample, row, signals);
    // A board's greeting may stand between its labels and the values.
    if (!cells && row.comment && !preamble.header && signals.empty()) continue;
    if (!cells || row.settings) break;
    preamble.header = Header{above - 1, std::move(*cells)};
  }
  preamble.first_values = preamble.header ? preamble.header->row + 1 : first;
  return preamble;
}

}  // namespace ltlpc::runtime::reader
