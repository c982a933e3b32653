#include "layout.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "clock.hpp"
#include "header.hpp"
#include "ltlpc/grammar/spelling.hpp"

namespace ltlpc::runtime::reader {
namespace {

using compiler::Signal;
using grammar::counted;
using grammar::ticked;

/// The unit of a heading such as "Time (ms)" or "t_s", which may be empty; nothing for any other.
std::optional<std::string> time_unit_of(std::string_view heading) {
  const std::string name = lowered(heading);
  const std::size_t stem = name.starts_with("time") ? 4 : 1;
  if (!name.starts_with('t')) return std::nullopt;
  if (name.size() == stem) return "";
  const std::size_t first = name.find_first_not_of(" _/.,-([", stem);
  if (first == stem || first == std::string::npos) return std::nullopt;
  std::string unit = name.substr(first, name.find_last_not_of(" _)]") + 1 - first);
  if (unit.starts_with("in ")) unit.erase(0, 3);
  // T (°C) is a temperature, and time_constant is no time.
  const bool bracketed = name.ends_with(')') || name.ends_with(']');
  const bool opens = name.find_first_of("([") < first;
  if (seconds_in(unit) || (stem == 4 && bracketed && opens)) return unit;
  return std::nullopt;
}

bool is_timestamp(std::string_view heading) {
  std::string name = lowered(heading.substr(0, heading.find_first_of("([")));
  std::erase_if(name, [](char byte) { return byte < 'a' || byte > 'z'; });
  return name == "timestamp" || name == "datetime";
}

/// Finds the columns of one file.
class Finder {
 public:
  Finder(const compiler::Specification& spec, Content content, std::string_view text)
      : spec_(spec), text_(text), sample_(text), signals_(spec.inputs.begin(), spec.inputs.end()) {
    if (content == Content::inputs_and_outputs) {
      signals_.insert(signals_.end(), spec.outputs.begin(), spec.outputs.end());
    }
    preamble_ = find_preamble(sample_, signals_);
    // Under a heading of one cell, a comma is a decimal mark.
    if (header() != nullptr && header()->cells.size() == 1 && sample_.separator == ',')
      sample_.separator = ';';
  }

  Layout find() {
    Layout layout{.separator = sample_.separator};
    collect_values();
    layout.most_cells = header() != nullptr ? header()->cells.size() : width_;
    const std::vector<std::size_t> positions = signal_positions();
    const std::optional<std::size_t> time = time_position(positions);
    std::vector<std::size_t> read = positions;
    if (time) read.push_back(*time);
    layout.first_column_is_values = mostly_values(0);
    std::size_t first = skip_units(read, time);
    while (first + 1 < sample_.rows.size() && layout.is_summary(sample_.rows[first].cells)) ++first;
    for (const std::string_view heading : header() != nullptr ? header()->cells : Cells{})
      layout.headings.push_back(lowered(heading));

    const std::vector<NumberStyle> styles =
        number_styles(values_, layout.most_cells, layout.separator);
    for (std::size_t i = 0; i < positions.size(); ++i) {
      (i < spec_.inputs.size() ? layout.inputs : layout.outputs)
          .push_back({positions[i], styles[positions[i]], signals_[i].name});
    }
    if (time) {
      layout.time = {*time, styles[*time], "time"};
      layout.time_unit = time_unit(*time, first);
      layout.time_heading = header() != nullptr ? at_heading(*time, "") : at_top("");
    }
    const std::size_t last_read = std::ranges::max(read);
    layout.fewest_cells = layout.most_cells;
    while (layout.fewest_cells > last_read + 1 && !mostly_values(layout.fewest_cells - 1))
      --layout.fewest_cells;
    layout.last_column_is_read = last_read + 1 == layout.most_cells;
    layout.first_column_is_text = std::ranges::min(read) > 0 && !mostly_values(0);
    layout.offset = sample_.rows[first].text.data() - text_.data();
    layout.line = sample_.rows[first].line;
    return layout;
  }

 private:
  [[nodiscard]] const Header* header() const {
    return preamble_.header ? &*preamble_.header : nullptr;
  }

  [[nodiscard]] Fault at_top(std::string message) const {
    const std::size_t index = header() != nullptr ? header()->row : preamble_.first_values;
    const Sample::Row& row = sample_.rows[std::min(index, sample_.rows.size() - 1)];
    return fault_at(row.line, row.text, first_line(row.text), std::move(message));
  }

  [[nodiscard]] Fault at_heading(std::size_t position, std::string message) const {
    const Sample::Row& row = sample_.rows[header()->row];
    return fault_at(row.line, row.text, header()->cells[position], std::move(message));
  }

  void collect_values() {
    for (std::size_t index = preamble_.first_values; index < sample_.rows.size(); ++index) {
      const Sample::Row& row = sample_.rows[index];
      if (row.values == 0) continue;
      split_row(row.text, sample_.separator, values_.emplace_back());
    }
    if (values_.empty()) throw at_top("there is no row of numbers below this; the record is empty");
    // A last column may be empty in most rows, as a rarely measured output is.
    width_ = sample_.width;
    std::size_t narrowest = values_.front().size();
    std::size_t fullest = 0;
    for (const Cells& row : values_) {
      narrowest = std::min(narrowest, row.size());
      fullest = std::max(fullest, filled_width(row));
    }
    width_ = std::max(width_, std::min(narrowest, fullest));
  }

  [[nodiscard]] bool mostly_values(std::size_t position) const {
    const std::size_t count = std::ranges::count_if(values_, [&](const Cells& row) {
      return position < row.size() && holds_value(row[position]);
    });
    return 2 * count > values_.size();
  }

  [[noreturn]] void not_found(const std::string& wanted, const std::string& advice) const {
    if (header() == nullptr) {
      throw at_top(
          fmt::format("there is no header with a name for each column, so no column {}, among the "
                      "{} here; add a header, or "
                      "give each signal's position, as in `from 1`",
                      ticked(wanted), counted(static_cast<Index>(width_), "column")));
    }
    std::vector<std::string> there(header()->cells.begin(), header()->cells.end());
    std::erase(there, "");
    const std::string hint = grammar::suggest(wanted, there, "");
    throw at_top(fmt::format("there is no column {}; choose {} {}{}{}", ticked(wanted),
                             grammar::alternatives(there), advice, hint.empty() ? "" : "; ", hint));
  }

  [[nodiscard]] std::size_t only(const std::vector<std::size_t>& matches, const std::string& wanted,
                                 const std::string& advice) const {
    if (matches.empty()) not_found(wanted, advice);
    if (matches.size() > 1) {
      throw at_heading(
          matches[1],
          fmt::format("columns {} and {} are both headed {}; rename one, or give a position",
                      matches[0] + 1, matches[1] + 1, ticked(wanted)));
    }
    return matches.front();
  }

  [[nodiscard]] std::size_t given(Index position, const std::string& name) const {
    const std::size_t width = header() != nullptr ? header()->cells.size() : width_;
    if (static_cast<std::size_t>(position) <= width) return position - 1;
    throw at_top(
        fmt::format("{} is to come from column {}, but the file has {}; correct its position",
                    ticked(name), position, counted(static_cast<Index>(width), "column")));
  }

  [[nodiscard]] std::vector<std::size_t> signal_positions() const {
    const auto matches = [&](const Signal& signal) {
      return header() != nullptr ? header()->find(signal) : std::vector<std::size_t>{};
    };
    const bool all_named = std::ranges::all_of(signals_, [&](const Signal& s) {
      return std::holds_alternative<Index>(s.column) ? matches(s).size() == 1 : !matches(s).empty();
    });
    const bool in_order =
        header() == nullptr &&
        std::ranges::all_of(signals_, [](const Signal& s) { return s.column.index() == 0; }) &&
        (width_ == signals_.size() || width_ == spec_.inputs.size() + spec_.outputs.size());
    std::vector<std::size_t> positions;
    for (const Signal& signal : signals_) {
      const auto* position = std::get_if<Index>(&signal.column);
      const auto* from = std::get_if<std::string>(&signal.column);
      if (in_order) {
        positions.push_back(positions.size());
      } else if (position != nullptr && !all_named) {
        positions.push_back(given(*position, signal.name));
      } else {
        // A name stands in for a missing `from` header only if names serve for every signal.
        const bool by_header = from != nullptr && header() != nullptr && !all_named;
        positions.push_back(only(by_header ? header()->find(*from) : matches(signal),
                                 from != nullptr ? *from : signal.name,
                                 fmt::format("for {} with `from \"...\"`", ticked(signal.name))));
      }
      if (std::ranges::count(positions, positions.back()) > 1) {
        throw at_top(fmt::format(
            "column {} would serve both {} and another signal; give each its own with `from`",
            positions.back() + 1, ticked(signal.name)));
      }
    }
    return positions;
  }

  [[nodiscard]] bool mostly_rises(std::size_t position) const {
    std::size_t rises = 0;
    for (std::size_t i = 1; i < values_.size(); ++i) {
      if (position >= std::min(values_[i].size(), values_[i - 1].size())) continue;
      const Number now = read_number(values_[i][position], {'.'});
      rises += now.kind != Number::Kind::finite ||
                       now.value > read_number(values_[i - 1][position], {'.'}).value
                   ? 1
                   : 0;
    }
    return 10 * rises >= 9 * (values_.size() - 1);
  }

  [[nodiscard]] std::optional<std::size_t> time_position(
      const std::vector<std::size_t>& taken) const {
    const compiler::Column& declared = spec_.records.time;
    // The files that ltlpc writes hold the signals and nothing else.
    const std::size_t width = header() != nullptr ? filled_width(header()->cells) : width_;
    const bool optional = signals_.size() == spec_.inputs.size();
    if (width == taken.size()) return std::nullopt;
    if (declared.index() != 0) {
      const auto* name = std::get_if<std::string>(&declared);
      const auto matches = name != nullptr && header() != nullptr ? header()->find(*name)
                                                                  : std::vector<std::size_t>{};
      if (name != nullptr && matches.empty() && optional) return std::nullopt;
      const std::size_t position = name != nullptr
                                       ? only(matches, *name, "in records(time = \"...\")")
                                       : given(std::get<Index>(declared), "time");
      if (std::ranges::count(taken, position) == 0) return position;
      if (optional) return std::nullopt;
      throw at_top(fmt::format(
          "column {} would serve both the time and a signal; correct `records(time = ...)`",
          position + 1));
    }
    std::optional<std::size_t> found;
    for (std::size_t i = 0; header() != nullptr && i < header()->cells.size(); ++i) {
      const std::string_view heading = header()->cells[i];
      if (std::ranges::count(taken, i) > 0) continue;
      const auto is_time = [&](const Cells& row) { return i < row.size() && holds_value(row[i]); };
      if (!found && is_timestamp(heading) && std::ranges::all_of(values_, is_time)) found = i;
      if (!time_unit_of(heading)) continue;
      if (lowered(heading).starts_with("time")) return i;
      // A bare T is as likely a temperature.
      if (!found && (heading != "T" || mostly_rises(i))) found = i;
    }
    return found;
  }

  /// The first row of values, past rows of units.
  [[nodiscard]] std::size_t skip_units(const std::vector<std::size_t>& read,
                                       std::optional<std::size_t> time) const {
    for (std::size_t index = preamble_.first_values; index < sample_.rows.size(); ++index) {
      const Sample::Row& row = sample_.rows[index];
      bool words = false;
      bool values = false;
      bool only_ones = true;
      for (const std::size_t position : read) {
        const std::string_view cell = position < row.cells.size() ? row.cells[position] : "";
        const bool value = holds_value(cell) || lowered(cell) == "nan";
        words = words || (!value && read_number(cell, {'.'}).kind == Number::Kind::text);
        values = values || value;
        only_ones = only_ones && (!value || cell == "1");
      }
      // 1 is the unit of a ratio; only a unit of time beside it tells that from a value.
      const bool timed = time && *time < row.cells.size() && !holds_value(row.cells[*time]);
      const bool units = words && (!values || (only_ones && timed));
      if (!row.comment && !units && (values || row.values > 0)) return index;
    }
    const Sample::Row& row = sample_.rows[preamble_.first_values];
    throw fault_at(
        row.line, row.text, first_line(row.text),
        "the signals' columns hold no numbers; leave units and other text out of their cells");
  }

  /// From the heading or a row of units; seconds if neither tells.
  [[nodiscard]] std::optional<double> time_unit(std::size_t position,
                                                std::size_t first_values) const {
    if (header() == nullptr) return 1;
    const auto in_brackets = [](std::string_view text) {
      const std::size_t first = text.find_last_of("([_/") + 1;
      return text.substr(first, text.find_first_of(")]", first) - first);
    };
    const std::string_view heading = header()->cells[position];
    const std::string unit = time_unit_of(heading).value_or("");
    if (!unit.empty()) return seconds_in(unit);
    if (const auto seconds = seconds_in(in_brackets(heading))) return seconds;
    for (std::size_t index = header()->row + 1; index < first_values; ++index) {
      const Cells& cells = sample_.rows[index].cells;
      if (position >= cells.size()) continue;
      if (const auto seconds = seconds_in(in_brackets(cells[position]))) return seconds;
    }
    // Timestamps count in any unit.
    return is_timestamp(heading) ? std::nullopt : std::optional(1.0);
  }

  const compiler::Specification& spec_;
  std::string_view text_;
  Sample sample_;
  std::vector<Signal> signals_;
  Preamble preamble_;
  /// The sample's rows of values, and their number of columns.
  std::vector<Cells> values_;
  std::size_t width_ = 0;
};

}  // namespace

bool Layout::is_summary(const Cells& cells) const {
  constexpr std::array words{"average", "avg",    "count", "max",     "maximum",
                             "mean",    "median", "min",   "minimum", "sd",
                             "std",     "stdev",  "sum",   "total",   "totals"};
  if (!first_column_is_values || cells.empty() || cells[0].empty() || cells[0][0] < 'A')
    return false;
  return std::ranges::find(words, lowered(cells[0].substr(0, cells[0].find(':')))) != words.end();
}

Layout find_layout(const compiler::Specification& spec, Content content, std::string_view text) {
  return Finder(spec, content, text).find();
}

}  // namespace ltlpc::runtime::reader
