#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "grid.hpp"
#include "ltlpc/grammar/spelling.hpp"
#include "timeline.hpp"

namespace ltlpc::runtime {
namespace reader {
namespace {

using grammar::ticked;

/// The matrix and the column of the request's signal with this number.
auto column_of(Table& table, const Request& request, std::size_t number) {
  std::size_t kind = 0;
  while (number >= request.counts[kind]) number -= request.counts[kind++];
  return (table.*signal_kinds[kind]).col(static_cast<Index>(number));
}

Table blank_table(const Request& request, Index rows) {
  if (rows * std::ssize(request.signals) > max_numbers)
    throw Fault{0, fmt::format("the record passes the limit of {} numbers", max_numbers), {}};
  Table table;
  for (std::size_t kind = 0; kind < signal_kinds.size(); ++kind)
    table.*signal_kinds[kind] = Rows::Constant(rows, static_cast<Index>(request.counts[kind]), NAN);
  return table;
}

/// The number of a signal among a sheet's names; an exact one before one in another case.
std::optional<std::size_t> name_number(const Sheet& sheet, const compiler::Signal& signal) {
  std::optional<std::size_t> found;
  for (std::size_t i = 0; i < sheet.names.size(); ++i) {
    const bool exact =
        signal.column == compiler::Column(sheet.names[i]) || signal.name == sheet.names[i];
    if (is_named(signal, sheet.names[i]) && !sheet.rows_named[i].empty() && (exact || !found))
      found = i;
  }
  return found;
}

/// The one sheet that has this signal, if any has. Throws if it is needed and none has.
const Sheet* source_of(const std::vector<Sheet>& sheets, const Request& request,
                       std::size_t number) {
  const compiler::Signal& signal = request.signals[number];
  const Sheet* source = nullptr;
  std::vector<std::string> there;
  for (const Sheet& sheet : sheets) {
    const std::vector<std::string>& names =
        sheet.layout.names ? sheet.names : sheet.layout.headings;
    std::ranges::copy_if(names, std::back_inserter(there),
                         [](auto& name) { return !name.empty(); });
    bool has = name_number(sheet, signal).has_value();
    for (const auto& columns : sheet.layout.columns) {
      for (const Layout::Column& column : columns)
        has = has || (!sheet.layout.names && column.position && column.signal == signal.name);
    }
    if (has && source != nullptr && number < request.needed().size()) {
      sheet.fail(
          fmt::format("{} could also come from {}; give its position, which counts on from "
                      "one file into the next",
                      ticked(signal.name), ticked(source->name)));
    }
    if (has && source == nullptr) source = &sheet;
  }
  if (source != nullptr || number >= request.needed().size()) return source;
  const auto* from = std::get_if<std::string>(&signal.column);
  const std::string wanted = from != nullptr ? *from : signal.name;
  const bool named = sheets.back().layout.names.has_value();
  sheets.back().fail(fmt::format(
      "there is no {} {}; {}", named ? "reading named" : "column for", ticked(wanted),
      grammar::suggest(
          wanted, there,
          fmt::format("choose {}{} with `from`", there.empty() ? "" : grammar::alternatives(there),
                      named ? "" : (there.empty() ? "a position" : ", or a position,")))));
}

/// One signal of a sheet, alone in a table.
Table series_table(const Sheet& sheet, const Request& request, std::size_t number) {
  const std::vector<Index>& rows = sheet.rows_named[*name_number(sheet, request.signals[number])];
  Table table = blank_table(request, std::ssize(rows));
  table.times = sheet.table.times(rows);
  column_of(table, request, number) = sheet.table.outputs.col(0)(rows);
  table.file_rows = rows;
  return table;
}

void take_notes(Table& whole, const Table& part) {
  for (const auto& [kind, count, subject] : part.treatments) whole.note(kind, count, subject);
  whole.late_start = whole.late_start || part.late_start;
}

/// Sheets whose rows go together one for one.
Table side_by_side(std::vector<Sheet>& sheets, const Request& request,
                   const std::vector<const Sheet*>& sources) {
  const auto timed =
      std::ranges::max_element(sheets, {}, [](auto& sheet) { return sheet.table.is_timed(); });
  Table whole = timed->table;
  for (Sheet& sheet : sheets) {
    if (sheet.layout.names)
      sheet.fail("with one reading a row here, every file needs a time column");
    if (sheet.table.rows() != whole.rows()) {
      sheet.fail(
          fmt::format("this file has {} rows and {} has {}; to be matched by time, each needs a "
                      "time column, which `records(time = ...)` can name",
                      sheet.table.rows(), ticked(timed->name), whole.rows()));
    }
    for (std::size_t number = 0; number < sources.size(); ++number) {
      if (sources[number] == &sheet)
        column_of(whole, request, number) = column_of(sheet.table, request, number);
    }
    if (&sheet != &*timed) take_notes(whole, sheet.table);
  }
  return whole;
}

/// All rows of these tables, in the order of their times.
Table merged(const std::vector<Table>& parts, const Request& request) {
  Index rows = 0;
  for (const Table& part : parts) rows += part.rows();
  Table whole = blank_table(request, rows);
  whole.times.resize(rows);
  for (Index first = 0; const Table& part : parts) {
    for (const auto kind : signal_kinds) (whole.*kind).middleRows(first, part.rows()) = part.*kind;
    whole.times.segment(first, part.rows()) = part.times;
    for (Index row = 0; row < part.rows(); ++row) whole.file_rows.push_back(part.file_row(row));
    take_notes(whole, part);
    first += part.rows();
  }
  std::vector<Index> order(rows);
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, {}, [&](Index row) { return whole.times[row]; });
  whole.keep(order);
  return whole;
}

/// The times from which and up to which a table is used.
struct Window {
  double from = -HUGE_VAL;
  double to = HUGE_VAL;
};

[[noreturn]] void fail_empty(Index rows) {
  throw Fault{
      0, fmt::format("--from and --to leave none of its {}", grammar::counted(rows, "row")), {}};
}

/// The rows of a sheet's table that row numbers choose, up to the second.
std::pair<Index, Index> chosen_rows(const Table& table, const ReadOptions& options) {
  const auto* from = std::get_if<Index>(&options.from);
  const auto* to = std::get_if<Index>(&options.to);
  Index begin = 0;
  Index end = table.rows();
  while (from != nullptr && begin < end && table.file_row(begin) + 1 < *from) ++begin;
  while (to != nullptr && begin < end && table.file_row(end - 1) + 1 > *to) --end;
  if (begin == end) fail_empty(table.rows());
  return {begin, end};
}

/// Each series has its own times, and the rows that are chosen are those of the first output's
/// file.
Table by_time(std::vector<Sheet>& sheets, const Request& request, const ReadOptions& options,
              const std::vector<const Sheet*>& sources, Window& window) {
  const Table& main = sources[request.counts[1] > 0 ? request.counts[0] : 0]->table;
  const auto [begin, end] = chosen_rows(main, options);
  if (begin > 0) window.from = main.times[begin];
  if (end < main.rows()) window.to = main.times[end - 1];
  std::vector<Table> parts;
  for (Sheet& sheet : sheets) {
    if (sheet.table.in_seconds != main.in_seconds)
      sheet.fail("the files' times may have different units; give it with `records(unit = ...)`");
    const std::size_t first = parts.size();
    if (!sheet.layout.names) parts.push_back(sheet.table);
    for (std::size_t number = 0; sheet.layout.names && number < sources.size(); ++number) {
      if (sources[number] == &sheet) parts.push_back(series_table(sheet, request, number));
    }
    if (sheet.layout.names && first < parts.size()) take_notes(parts[first], sheet.table);
    for (Table& part : std::span(parts).subspan(first)) {
      put_in_order(part, sheet, false);
      unround_times(part, request.settings.period);
    }
  }
  Table whole = merged(parts, request);
  whole.in_seconds = main.in_seconds;
  return whole;
}

/// Gives times to evenly spaced rows, where they are needed, and cuts by durations.
void apply_durations(Table& table, const Request& request, const ReadOptions& options, bool on_grid,
                     Window window) {
  const compiler::RecordSettings& settings = request.settings;
  const auto* from = std::get_if<double>(&options.from);
  const auto* to = std::get_if<double>(&options.to);
  const bool resample = settings.resample && !on_grid;
  if (from == nullptr && to == nullptr && !resample && std::isinf(window.from) &&
      std::isinf(window.to))
    return;
  const bool made_up = !table.is_timed();
  const std::optional<double> period = on_grid ? settings.sample_period() : settings.period;
  if (made_up ? !period : !table.in_seconds && (resample || from != nullptr || to != nullptr)) {
    throw Fault{
        0,
        fmt::format(
            "{} needs times in seconds; {}",
            resample ? "`resample`" : "a duration in --from or --to",
            made_up ? "name the column with `records(time = ...)`, or declare the file's `period`"
                    : "give this column's unit, as in `records(unit = ms)`")};
  }
  if (made_up)
    table.times =
        *period * Vector::LinSpaced(table.rows(), 0, static_cast<double>(table.rows() - 1));
  const double origin = table.times[0] - table.start_time;
  const double slack = 0.01 * quantile(some_steps(span_of(table.times)), 0.5);
  if (from != nullptr) window.from = origin + *from;
  if (to != nullptr) window.to = origin + *to;
  const Index begin =
      std::ranges::lower_bound(table.times, window.from - slack) - table.times.begin();
  const Index end = std::ranges::upper_bound(table.times, window.to + slack) - table.times.begin();
  if (begin >= end) fail_empty(table.rows());
  table.keep(begin, end);
  table.start_time = table.times[0] - origin;
  if (made_up && !resample) table.times.resize(0);
  if (!table.is_timed()) return;
  for (const Index row : std::exchange(table.breaks, {}))
    table.cuts.emplace_back(table.times[row - 1], table.times[row]);
}

}  // namespace

Record assemble(std::vector<Sheet> sheets, const Request& request, const ReadOptions& options) {
  std::vector<std::string> files;
  for (Sheet& sheet : sheets) {
    resolve_times(sheet, request.settings);
    if (files.empty() || files.back() != sheet.name) files.push_back(sheet.name);
  }
  std::vector<const Sheet*> sources;
  for (std::size_t number = 0; number < request.signals.size(); ++number)
    sources.push_back(source_of(sheets, request, number));
  const auto is_timed = [](const Sheet& sheet) { return sheet.table.is_timed(); };
  const auto has_own_times = [&](const Sheet& sheet) {
    return sheet.layout.names ||
           !std::ranges::equal(span_of(sheet.table.times), span_of(sheets[0].table.times));
  };
  const bool all_timed = std::ranges::all_of(sheets, is_timed);
  const Sheet& main = *std::ranges::max_element(sheets, {}, is_timed);
  try {
    Table table;
    Window window;
    if (all_timed && std::ranges::any_of(sheets, has_own_times)) {
      table = by_time(sheets, request, options, sources, window);
    } else {
      table =
          sheets.size() > 1 ? side_by_side(sheets, request, sources) : std::move(sheets[0].table);
      const auto [begin, end] = chosen_rows(table, options);
      table.start_time = table.is_timed()
                             ? std::max(table.times[begin] - table.times[0], 0.0)
                             : static_cast<double>(begin) * request.settings.period.value_or(0);
      table.keep(begin, end);
      put_in_order(table, main, true);
      unround_times(table, request.settings.period);
    }
    table.name = fmt::format("{}", fmt::join(files, "+"));
    if (files.size() > 1)
      table.note(all_timed ? Treatment::Kind::matched_by_time : Treatment::Kind::matched_by_order,
                 std::ssize(files));
    if (!table.is_timed()) table.note(Treatment::Kind::untimed);
    if (!table.in_seconds &&
        !std::ranges::contains(table.treatments, Treatment::Kind::unit_unknown, &Treatment::kind))
      table.note(Treatment::Kind::unit_unknown);
    const bool on_grid = !table.is_timed() && (main.layout.on_grid || request.counts[1] == 0 ||
                                               (options.every_row && !request.settings.period));
    apply_durations(table, request, options, on_grid, window);
    if (table.setpoints.array().isNaN().all()) table.setpoints.resize(table.rows(), 0);
    Record record = to_grid(std::move(table), request, options.every_row);
    if (record.setpoints.cols() == 0) record.setpoints.resize(0, 0);
    return record;
  } catch (const Fault& fault) {
    main.fail(fault.message);
  }
}

}  // namespace reader

std::vector<std::string> files_of(const std::string& record) {
  std::error_code unreadable;
  if (std::filesystem::exists(record, unreadable)) return {record};
  for (std::size_t plus = 0; (plus = record.find('+', plus + 1)) < record.size() - 1;) {
    const std::string first = record.substr(0, plus);
    if (!std::filesystem::exists(first, unreadable)) continue;
    std::vector<std::string> files = files_of(record.substr(plus + 1));
    files.insert(files.begin(), first);
    return files;
  }
  return {record};
}

Record read_record(const compiler::Specification& spec, const std::filesystem::path& file,
                   Content content, const solver::Execution& execution,
                   const ReadOptions& options) {
  const reader::Request request(spec, content);
  return assemble(read_sheets(request, file.string(), execution), request, options);
}

Record parse_record(const compiler::Specification& spec, std::string_view text, std::string name,
                    Content content, const solver::Execution& execution,
                    const ReadOptions& options) {
  const reader::Request request(spec, content);
  return assemble(text_sheets(request, text, name, execution), request, options);
}

Record frame_record(const compiler::Specification& spec, const Frame& frame,
                    const std::string& name, Content content, const solver::Execution& execution,
                    const ReadOptions& options) {
  const reader::Request request(spec, content);
  return assemble(frame_sheets(request, frame, name, execution), request, options);
}

}  // namespace ltlpc::runtime
