#include "layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "clock.hpp"
#include "header.hpp"
#include "ltlpc/grammar/spelling.hpp"

namespace ltlpc::runtime::reader {
namespace {

using compiler::Signal;
using grammar::counted;
using grammar::ticked;

using Position = std::optional<std::size_t>;

/// Finds the columns of one file.
class Finder {
 public:
  Finder(const Request& request, std::string_view text)
      : request_(request), text_(text), sample_(text), signals_(request.needed()) {
    preamble_ = find_preamble(sample_, signals_);
    // The files that ltlpc writes have a column for each signal, whatever the records have.
    if (request.settings.names.index() != 0 && !all_named()) {
      signals_ = long_form_;
      preamble_ = find_preamble(sample_, signals_);
    }
    // Under a heading of one cell, a comma is a decimal mark.
    if (header() != nullptr && header()->cells.size() == 1 && sample_.separator == ',')
      sample_.separator = ';';
  }

  Layout find() && {
    layout_.separator = sample_.separator;
    collect_values();
    layout_.most_cells = header() != nullptr ? header()->cells.size() : width_;
    if (header() != nullptr)
      layout_.headings.assign(header()->cells.begin(), header()->cells.end());
    styles_ = number_styles(values_, layout_.most_cells, layout_.separator);
    request_.is_survey() ? take_all() : take_signals();
    Position time = take_group();
    if (!time) time = time_position();
    if (time) take_time(*time);
    if (!layout_.time) layout_.heading = at_top("");
    if (layout_.names && !layout_.time) {
      throw at_top(
          "with one reading a row, the file needs a time column; name it with `records(time = "
          "...)`");
    }
    for (std::size_t i = 0; request_.is_survey() && i < layout_.most_cells; ++i) {
      if (mostly_values(i) || (read_.empty() && i + 1 == layout_.most_cells)) read_.push_back(i);
    }
    const std::size_t first = first_sample();
    describe_rows(first);
    layout_.offset = sample_.rows[first].text.data() - text_.data();
    layout_.line = sample_.rows[first].line;
    return std::move(layout_);
  }

 private:
  [[nodiscard]] const Header* header() const {
    return preamble_.header ? &*preamble_.header : nullptr;
  }

  [[nodiscard]] bool is_long() const { return signals_.data() == long_form_.data(); }

  [[nodiscard]] std::string_view heading(std::size_t position) const {
    return header() != nullptr ? header()->cells[position] : std::string_view();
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
    if (const auto found = long_form(); found && !is_long()) {
      const auto spelt = [&](std::size_t position) {
        return heading(position).empty() ? std::to_string(position + 1)
                                         : '"' + grammar::printable(heading(position)) + '"';
      };
      throw at_top(fmt::format(
          "there is no column {}; if the file has one reading a row, declare `records(names = {}, "
          "values = {})`",
          ticked(wanted), spelt(found->first), spelt(found->second)));
    }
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

  [[nodiscard]] std::vector<std::size_t> matches(const Signal& signal) const {
    return header() != nullptr ? header()->find(signal) : std::vector<std::size_t>{};
  }

  [[nodiscard]] bool all_named() const {
    return std::ranges::all_of(signals_, [&](const Signal& s) {
      return std::holds_alternative<Index>(s.column) ? matches(s).size() == 1 : !matches(s).empty();
    });
  }

  [[nodiscard]] TimeCandidate candidate(std::size_t position) const {
    return {heading(position), values_, position, styles_[position], layout_.names};
  }

  [[nodiscard]] bool is_read(std::size_t position) const {
    return std::ranges::contains(read_, position);
  }

  /// The columns of names and of values, if the file looks like one with a reading a row: there is
  /// no other column of numbers but times and counts, or their headings say so.
  [[nodiscard]] std::optional<std::pair<std::size_t, std::size_t>> long_form() const {
    const auto headed = [&](std::size_t position, std::initializer_list<const char*> wanted) {
      const std::vector<std::string> words = words_of(heading(position));
      return std::ranges::find_first_of(words, wanted) != words.end();
    };
    std::vector<std::size_t> numbers;
    std::vector<std::pair<std::pair<std::size_t, bool>, std::size_t>> texts;
    Position values;
    for (std::size_t i = 0; i < layout_.most_cells; ++i) {
      const TimeCandidate time = candidate(i);
      if (time.on_clock || time.rank > 0) continue;
      if (!values && headed(i, {"value", "state", "reading", "val"})) values = i;
      std::set<std::string_view> names;
      for (const Cells& row : values_) names.insert(i < row.size() ? row[i] : "");
      const bool named = headed(i, {"name", "tag", "entity", "field", "signal", "topic", "sensor",
                                    "tagname", "channel", "variable"});
      if (mostly_values(i)) {
        if (time.rises + 1 < values_.size()) numbers.push_back(i);
      } else if (!names.contains("") && 2 * names.size() <= values_.size() &&
                 (named || names.size() > 1)) {
        texts.push_back({{named ? 2 : 0, names.size() > 1}, i});
      }
    }
    if (!values && numbers.size() == 1) values = numbers.front();
    std::erase_if(texts, [&](const auto& text) { return text.second == values; });
    if (!values || texts.empty()) return std::nullopt;
    const auto& [merit, names] =
        *std::ranges::max_element(texts, {}, [](auto& text) { return text.first; });
    if (numbers.size() > 1 && merit.first == 0) return std::nullopt;
    return std::pair(names, *values);
  }

  void take_long_form(std::size_t names, std::size_t values) {
    layout_.names = names;
    layout_.columns[1] = {{values, styles_[values], std::string(heading(values))}};
    read_ = {values, names};
    for (std::size_t i = 0; i < layout_.most_cells; ++i) {
      const std::string word = lowered(heading(i));
      if (!is_read(i) && (word == "quality" || word == "status")) layout_.quality = i;
    }
  }

  void take_all() {
    if (const auto found = long_form()) return take_long_form(found->first, found->second);
    for (std::size_t i = 0; i < layout_.most_cells; ++i)
      layout_.columns[1].push_back({i, styles_[i], std::string(heading(i))});
  }

  /// With no header and no `from`, the signals stand in order, after the dates if there are any.
  [[nodiscard]] Position first_in_order() const {
    const auto placed = [](const Signal& signal) { return signal.column.index() != 0; };
    if (header() != nullptr || std::ranges::any_of(signals_, placed)) return std::nullopt;
    const auto is_time = [&](std::size_t place) {
      return request_.settings.time == compiler::Column(static_cast<Index>(place));
    };
    const std::size_t first =
        width_ > signals_.size() && (is_time(1) || candidate(0).on_clock) ? 1 : 0;
    const std::size_t count = width_ - (first == 1 || is_time(width_) ? 1 : 0);
    const bool fits = count == signals_.size() || count == request_.record_width;
    return fits || (request_.columns_before && width_ == 1) ? Position(first) : std::nullopt;
  }

  /// A setpoint need not be there, nor need any signal in one of several files.
  [[nodiscard]] Position position_of(std::size_t number, const Signal& signal) const {
    const bool needed = number < signals_.size();
    const bool optional = !needed || (request_.columns_before && !is_long());
    const auto* position = std::get_if<Index>(&signal.column);
    const auto* from = std::get_if<std::string>(&signal.column);
    const bool by_names = all_named();
    const Position first = needed ? first_in_order() : std::nullopt;
    if (first || (position != nullptr && !by_names)) {
      const auto place = first ? static_cast<Index>(*first + number + 1) : *position;
      if (!optional) return given(place, signal.name);
      const std::size_t own = place - 1 - request_.columns_before.value_or(0);
      return own < layout_.most_cells ? Position(own) : std::nullopt;
    }
    // A name stands in for a missing `from` header only if names serve for every signal.
    const bool by_header = from != nullptr && header() != nullptr && !by_names;
    const std::vector<std::size_t> found = by_header ? header()->find(*from) : matches(signal);
    if (optional && found.empty()) return std::nullopt;
    return only(found, from != nullptr ? *from : signal.name,
                is_long() ? fmt::format("in records({} = \"...\")", signal.name)
                          : fmt::format("for {} with `from \"...\"`", ticked(signal.name)));
  }

  void take_signals() {
    if (is_long())
      return take_long_form(*position_of(0, long_form_[0]), *position_of(1, long_form_[1]));
    for (std::size_t kind = 0, number = 0; kind < request_.counts.size(); ++kind) {
      for (std::size_t i = 0; i < request_.counts[kind]; ++i, ++number) {
        const Signal& signal = request_.signals[number];
        const Position position = position_of(number, signal);
        layout_.columns[kind].push_back(
            {position, position ? styles_[*position] : NumberStyle{}, signal.name});
        if (position && is_read(*position)) {
          throw at_top(fmt::format(
              "column {} would serve both {} and another signal; give each its own with `from`",
              *position + 1, ticked(signal.name)));
        }
        if (position) read_.push_back(*position);
      }
    }
    if (read_.empty()) throw at_top("no signal comes from this file; choose one with `from`");
  }

  /// The nearest time column before a signal's, and the words of its heading that are neither
  /// numbers nor the signal's.
  [[nodiscard]] std::pair<Position, std::vector<std::string>> time_before(
      std::size_t signal) const {
    for (std::size_t i = signal; i-- > 0;) {
      if (is_read(i) || candidate(i).rank == 0) continue;
      const std::vector<std::string> own = words_of(heading(signal));
      std::vector<std::string> words = words_of(heading(i));
      std::erase_if(words, [&](const std::string& word) {
        return looks_numeric(word) || std::ranges::contains(own, word);
      });
      return {i, words};
    }
    return {};
  }

  /// In `time,u,time,y` or `u Time,u,y Time,y`, keeps the signals of the request's group alone, and
  /// returns their time.
  Position take_group() {
    if (request_.is_survey() || layout_.names || header() == nullptr ||
        request_.settings.time.index() != 0)
      return std::nullopt;
    std::map<std::size_t, std::size_t> times;
    std::set<std::size_t> groups;
    std::set<std::vector<std::string>> headings;
    for (const std::size_t position : read_) {
      auto [time, words] = time_before(position);
      if (!time) return std::nullopt;
      groups.insert(times[position] = *time);
      headings.insert(std::move(words));
    }
    if (groups.size() < 2 || headings.size() > 1) return std::nullopt;
    layout_.groups = groups.size();
    const std::size_t time =
        *std::next(groups.begin(), static_cast<Index>(request_.group % groups.size()));
    for (auto& columns : layout_.columns) {
      for (Layout::Column& column : columns) {
        if (column.position && times[*column.position] != time) column.position.reset();
      }
    }
    return time;
  }

  [[nodiscard]] Position time_position() const {
    const compiler::Column& declared = request_.settings.time;
    // The files that ltlpc writes hold the signals and nothing else.
    const std::size_t width = header() != nullptr ? filled_width(header()->cells) : width_;
    if (width == read_.size()) return std::nullopt;
    const bool optional = request_.counts[1] == 0 || request_.columns_before;
    const auto* name = std::get_if<std::string>(&declared);
    const auto found =
        name != nullptr && header() != nullptr ? header()->find(*name) : std::vector<std::size_t>{};
    Position position;
    if (name != nullptr && !(found.empty() && optional))
      position = only(found, *name, "in records(time = \"...\")");
    if (const auto* place = std::get_if<Index>(&declared);
        place != nullptr && !request_.columns_before) {
      position = given(*place, "time");
    } else if (place != nullptr) {
      // Files side by side are alike, so the position of an earlier one's time may serve too.
      const std::size_t before = *request_.columns_before;
      const std::size_t own = *place - 1 - (std::cmp_greater(*place, before) ? before : 0);
      if (own < layout_.most_cells && candidate(own).rising) position = own;
    }
    if (position && !is_read(*position)) return position;
    if (position && !optional) {
      throw at_top(fmt::format(
          "column {} would serve both the time and a signal; correct `records(time = ...)`",
          *position + 1));
    }
    position.reset();
    for (std::size_t i = 0; i < layout_.most_cells; ++i) {
      if (is_read(i)) continue;
      const TimeCandidate time = candidate(i);
      if (time.rank > 0 && (!position || time.merit() > candidate(*position).merit())) position = i;
    }
    return position;
  }

  void take_time(std::size_t position) {
    const std::string_view name = heading(position);
    layout_.time = {position, styles_[position],
                    name.empty() ? fmt::format("column {}", position + 1) : std::string(name)};
    layout_.heading = header() != nullptr ? at_heading(position, "") : at_top("");
    layout_.time_unit = unit_in(name);
    const TimeCandidate time = candidate(position);
    layout_.time_on_clock = time.on_clock;
    for (std::size_t i = 0; time.on_clock && !time.dated && i < layout_.most_cells; ++i) {
      if (!layout_.date && !is_read(i) && candidate(i).days_alone) layout_.date = i;
    }
    read_.push_back(position);
  }

  /// The first row of values, past rows of units and settings.
  [[nodiscard]] std::size_t first_sample() const {
    const std::size_t time = layout_.time ? layout_.time->position.value_or(SIZE_MAX) : SIZE_MAX;
    for (std::size_t index = preamble_.first_values; index < sample_.rows.size(); ++index) {
      const Sample::Row& row = sample_.rows[index];
      bool words = false;
      bool values = false;
      bool only_ones = true;
      for (const std::size_t position : read_) {
        const std::string_view cell = position < row.cells.size() ? row.cells[position] : "";
        const bool value = holds_value(cell) || lowered(cell) == "nan";
        words = words || (!value && read_number(cell, {'.'}).kind == Number::Kind::text);
        values = values || value;
        only_ones = only_ones && (!value || cell == "1");
      }
      // 1 is the unit of a ratio; only a unit of time beside it tells that from a value.
      const bool timed = time < row.cells.size() && !holds_value(row.cells[time]);
      const bool units = words && (!values || (only_ones && timed));
      if (!row.comment && !row.settings && !units && (values || row.values > 0)) return index;
    }
    const Sample::Row& row = sample_.rows[preamble_.first_values];
    throw fault_at(
        row.line, row.text, first_line(row.text),
        "the signals' columns hold no numbers; leave units and other text out of their cells");
  }

  /// What the rows above the first sample tell, and what a row of values looks like.
  void describe_rows(std::size_t first) {
    const std::size_t time = layout_.time ? *layout_.time->position : layout_.most_cells;
    const auto has_text = [](const Cells& row) { return !row[0].empty() && !holds_value(row[0]); };
    if (sample_.first_column_is_values) {
      layout_.labels = {"average", "avg", "count", "max",   "maximum", "mean",  "median", "min",
                        "minimum", "sd",  "std",   "stdev", "sum",     "total", "totals"};
    }
    const bool labels_tell = 2 * std::ranges::count_if(values_, has_text) < std::ssize(values_);
    for (std::size_t index = 0; index < first; ++index) {
      const Sample::Row& row = sample_.rows[index];
      const bool below = header() == nullptr || index > header()->row;
      if (row.comment || row.cells.empty()) continue;
      layout_.first_segment.take(row.cells);
      if (labels_tell && has_text(row.cells))
        layout_.labels.push_back(lowered(row.cells[0].substr(0, row.cells[0].find(':'))));
      const std::string_view cell = below && time < row.cells.size() ? row.cells[time] : "";
      const bool units = words_of(cell).size() <= (row.settings ? 1 : 2) && unit_in(cell).seconds;
      if (units && !layout_.time_unit.seconds) layout_.time_unit = unit_in(cell);
      layout_.settings_rows += row.settings && below && !units ? 1 : 0;
    }
    const std::size_t last = layout_.most_cells - 1;
    const std::size_t last_read = std::max(std::ranges::max(read_), layout_.date.value_or(0));
    layout_.fewest_cells = layout_.most_cells;
    while (layout_.fewest_cells > last_read + 1 && !mostly_values(layout_.fewest_cells - 1))
      --layout_.fewest_cells;
    layout_.last_column_is_read = last_read == last;
    layout_.first_column_is_text = std::ranges::min(read_) > 0 && !mostly_values(0);
    layout_.on_grid =
        request_.settings.resample && text_.starts_with(grid_remark(*request_.settings.resample));

    constexpr std::size_t telling = 10;
    if (!layout_.last_column_is_read || values_.size() <= telling) return;
    std::set<std::size_t> precisions;
    for (const Cells& row : std::span(values_).first(values_.size() - 1))
      precisions.insert(last < row.size() ? precision_of(row[last]) : 0);
    if (precisions.size() == 1) layout_.last_precision = *precisions.begin();
  }

  const Request& request_;
  std::string_view text_;
  Sample sample_;
  const std::array<Signal, 2> long_form_{
      {{"names", request_.settings.names}, {"values", request_.settings.values}}};
  /// Those whose columns are looked for: the request's, or the two above.
  std::span<const Signal> signals_;
  Preamble preamble_;
  /// The sample's rows of values, their number of columns, and the style of each.
  std::vector<Cells> values_;
  std::size_t width_ = 0;
  std::vector<NumberStyle> styles_;
  /// The columns that are taken so far.
  std::vector<std::size_t> read_;
  Layout layout_;
};

}  // namespace

std::string grid_remark(double period) { return fmt::format("# One row every {} s", period); }

Request::Request(const compiler::Specification& spec, Content content)
    : settings(spec.records),
      signals(spec.inputs.begin(), spec.inputs.end()),
      counts{spec.inputs.size(), 0, spec.setpoints.size()},
      rests(spec.rest()),
      record_width(spec.inputs.size() + spec.outputs.size()) {
  if (content != Content::inputs) signals.append_range(spec.outputs);
  counts[1] = signals.size() - counts[0];
  signals.append_range(spec.setpoints);
}

bool is_named(const Signal& signal, std::string_view name) {
  const auto* from = std::get_if<std::string>(&signal.column);
  const std::string_view wanted = from != nullptr ? trimmed(*from) : signal.name;
  return wanted.size() == name.size() && lowered(wanted) == lowered(name);
}

void Segment::take(const Cells& cells) {
  if (cells.size() < 2) return;
  const Number number = read_number(cells[1], {'.'});
  if (cells[0] == "X0" && number.kind == Number::Kind::finite) start = number.value;
  if (cells[0] == "Delta_X" && number.kind == Number::Kind::finite) step = number.value;
  const std::optional<ClockTime> time = read_clock(cells[1]);
  if (cells[0] == "Date" && time && time->date) date = day * time->date->back();
  if (cells[0] == "Time" && time) clock = time->seconds;
}

void Segment::take(const Segment& later) {
  for (const auto field : {&Segment::date, &Segment::clock, &Segment::start, &Segment::step}) {
    if (!std::isnan(later.*field)) this->*field = later.*field;
  }
}

bool Segment::runs_into(const Segment& next, Index rows) const {
  // X0 counts on through a run, or else from each segment's own date and time.
  const double days = std::isnan(date) ? 0 : next.date - date;
  const double advance = next.start > start ? next.start - start : days + next.clock - clock;
  // Delta_X has six decimals.
  const double slack = step / 2 + std::min(5e-7, 0.01 * step) * static_cast<double>(rows);
  return next.step == step && std::abs(advance - step * static_cast<double>(rows)) < slack;
}

bool Layout::is_labelled(const Cells& cells) const {
  if (cells.empty()) return false;
  return std::ranges::contains(labels, lowered(cells[0].substr(0, cells[0].find(':'))));
}

std::size_t precision_of(std::string_view cell) {
  if (cell.contains(':')) return cell.size();
  return cell.size() - std::min(cell.find_first_of(".,"), cell.size());
}

Layout find_layout(const Request& request, std::string_view text) {
  return Finder(request, text).find();
}

}  // namespace ltlpc::runtime::reader
