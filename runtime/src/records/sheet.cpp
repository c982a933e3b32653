#include "sheet.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <memory>

namespace ltlpc::runtime::reader {
namespace {

constexpr std::size_t block_bytes = 4 << 20;
constexpr std::size_t piece_bytes = 128 << 10;
constexpr std::size_t max_names = 100'000;

/// Gathers the rows of a file, a block of text at a time. The pieces of a block are read in
/// parallel, each from a line's start.
class Gatherer {
 public:
  Gatherer(const Request& request, Sheet& sheet, const solver::Execution& execution)
      : request_(request),
        sheet_(sheet),
        execution_(execution),
        segment_(sheet.layout.first_segment),
        line_(sheet.layout.line) {}

  /// Reads whole lines, and returns how many bytes it used.
  std::size_t read(std::string_view text, bool last) {
    std::size_t count = 0;
    for (std::string_view rest = text; !rest.empty(); ++count) {
      if (pieces_.size() == count) pieces_.emplace_back();
      pieces_[count].text = rest;
      rest = after_line(rest.substr(std::min(piece_bytes, rest.size())));
      pieces_[count].stop = rest.data();
    }
    execution_.for_each(count,
                        [&](std::size_t i) { pieces_[i].read(request_, sheet_.layout, last); });
    const char* end = text.data();
    for (Piece& piece : std::span(pieces_).first(count)) {
      // The line at which this piece began lay within a quoted cell.
      if (piece.text.data() != end) {
        piece.text = text.substr(end - text.data());
        piece.read(request_, sheet_.layout, last);
      }
      append(piece);
      end = piece.end;
      if (end < piece.stop) break;
    }
    return end - text.data();
  }

  [[nodiscard]] Index line() const { return line_; }

  void finish() {
    if (rows_ == 0 || pause_.short_rows > 1)
      throw pause_.hole.value_or(Fault{sheet_.layout.line, "there is no row of numbers", {}});
    resize(rows_);
    join_segments();
    sheet_.table.note(Treatment::Kind::settings, sheet_.layout.settings_rows);
    sheet_.table.note(Treatment::Kind::segments,
                      std::ssize(sheet_.table.breaks) + std::ssize(joints_));
    sheet_.table.note(Treatment::Kind::cut_short, pause_.short_rows);
  }

 private:
  /// Row-major storage grows in place, and memory that is not yet written costs nothing.
  void resize(Index rows) {
    for (std::size_t kind = 0; kind < signal_kinds.size(); ++kind) {
      (sheet_.table.*signal_kinds[kind])
          .conservativeResize(rows, std::ssize(sheet_.layout.columns[kind]));
    }
    if (sheet_.layout.time) sheet_.table.times.conservativeResize(rows);
  }

  /// Judges the last pause, if values follow it before this row.
  void resume_before(Index row) {
    if (row == pause_.row) return;
    if (pause_.hole && !pause_.header) throw Fault(*pause_.hole);
    if (pause_.header) begin_segment();
    pause_ = {row};
  }

  /// A repeated header breaks the record, unless its settings show that the run goes on.
  void begin_segment() {
    if (segment_.runs_into(pause_.segment, pause_.row - segment_row_)) {
      joints_.emplace_back(pause_.row, segment_.step);
    } else if (pause_.row > 0) {
      sheet_.table.breaks.push_back(pause_.row);
    }
    segment_ = pause_.segment;
    segment_row_ = pause_.row;
  }

  /// Times that start again within a run count on instead.
  void join_segments() {
    Table& table = sheet_.table;
    for (std::size_t i = 0; table.is_timed() && i < joints_.size(); ++i) {
      const auto [row, step] = joints_[i];
      if (row == 0 || !(table.times[row] <= table.times[row - 1])) continue;
      const auto next_break = std::ranges::upper_bound(table.breaks, row);
      const Index end = std::min(i + 1 < joints_.size() ? joints_[i + 1].first : rows_,
                                 next_break != table.breaks.end() ? *next_break : rows_);
      table.times.segment(row, end - row).array() += table.times[row - 1] + step - table.times[row];
    }
  }

  void append(Piece& piece) {
    for (Piece::Pause& pause : piece.pauses) {
      resume_before(rows_ + pause.row);
      if (pause.hole) pause.hole->line += line_;
      if (!pause_.hole) pause_.hole = pause.hole;
      pause_.header = pause_.header || pause.header;
      pause_.short_rows += pause.short_rows;
      pause_.segment.take(pause.segment);
    }
    const Index total = rows_ + piece.rows;
    resume_before(total);
    if (piece.fault)
      throw Fault{piece.fault->line + line_, piece.fault->message, piece.fault->picture};

    Table& table = sheet_.table;
    if (total > table.rows()) resize(total + total / 2);
    if (total * (table.inputs.cols() + table.outputs.cols() + table.setpoints.cols()) > max_numbers)
      throw Fault{line_, fmt::format("the record passes the limit of {} numbers", max_numbers), {}};
    for (std::size_t kind = 0; kind < signal_kinds.size(); ++kind) {
      Rows& values = table.*signal_kinds[kind];
      std::ranges::copy(piece.values[kind], values.data() + rows_ * values.cols());
    }
    if (table.is_timed()) std::ranges::copy(piece.times, table.times.data() + rows_);
    for (const auto& [row, line] : piece.anchors)
      sheet_.anchors.push_back({rows_ + row, line_ + line});
    for (const auto& [row, date] : piece.dates) sheet_.dates.push_back({rows_ + row, date});
    if (piece.clock) {
      piece.clock->cycle = std::max(piece.cycle, sheet_.clock ? sheet_.clock->cycle : 0);
      sheet_.clock = piece.clock;
    }
    for (Index row = rows_; const std::string_view name : piece.names)
      rows_of(name).push_back(row++);
    rows_ = total;
    line_ += piece.lines;
  }

  std::vector<Index>& rows_of(std::string_view name) {
    auto entry = numbers_.find(name);
    if (entry == numbers_.end()) {
      if (numbers_.size() == max_names)
        throw Fault{line_, fmt::format("the file passes the limit of {} names", max_names), {}};
      entry = numbers_.emplace(sheet_.names.emplace_back(name), numbers_.size()).first;
      sheet_.rows_named.emplace_back();
    }
    return sheet_.rows_named[entry->second];
  }

  const Request& request_;
  Sheet& sheet_;
  const solver::Execution& execution_;
  std::vector<Piece> pieces_;
  Piece::Pause pause_;
  /// The last segment and its first row.
  Segment segment_;
  Index segment_row_ = 0;
  /// The first row and the step of each segment that goes on from the one before.
  std::vector<std::pair<Index, double>> joints_;
  std::map<std::string, std::size_t, std::less<>> numbers_;
  Index rows_ = 0;
  Index line_;
};

void read_blocks(const Request& request, const Bytes& bytes, Sheet& sheet,
                 const solver::Execution& execution) {
  const auto buffer = std::make_unique_for_overwrite<char[]>(block_bytes);
  std::optional<Gatherer> gatherer;
  for (std::size_t held = 0;;) {
    held += bytes.read({buffer.get() + held, block_bytes - held});
    const bool last = held < block_bytes;
    const std::string_view block(buffer.get(), held);
    const std::string_view text =
        last ? block.substr(0, block.find_last_not_of('\0') + 1) : whole_lines(block);
    std::size_t used = 0;
    if (!gatherer && (last || !text.empty())) {
      sheet.layout = find_layout(request, text);
      used = sheet.layout.offset;
      gatherer.emplace(request, sheet, execution);
    }
    if (gatherer) used += gatherer->read(text.substr(used), last);
    if (last) return gatherer->finish();
    if (used == 0) {
      throw fault_at(
          gatherer ? gatherer->line() : 1, block, block.substr(0, 1),
          fmt::format("this row passes the limit of {} MB, or a quote in it is not closed",
                      block_bytes >> 20));
    }
    held = std::ranges::copy(block.substr(used), buffer.get()).out - buffer.get();
  }
}

}  // namespace

void Sheet::fail(Fault fault) const {
  fault.line = std::max<Index>(fault.line - (added_header ? 1 : 0), 1);
  throw RecordError(fmt::format("{}:{}: error: {}{}{}", grammar::printable(name), fault.line,
                                fault.message, fault.picture.empty() ? "" : "\n", fault.picture));
}

void Sheet::fail(Index file_row, std::string message) const {
  fail(Fault{line_of(anchors, file_row), std::move(message), {}});
}

void Sheet::fail(std::string message) const {
  fail(Fault{layout.heading.line, std::move(message), layout.heading.picture});
}

Sheet read_sheet(const Request& request, const std::function<Bytes()>& open, std::string name,
                 const solver::Execution& execution) {
  Sheet sheet{std::move(name)};
  try {
    const Bytes bytes = open();
    sheet.added_header = bytes.added_header;
    read_blocks(request, bytes, sheet, execution);
  } catch (const Fault& fault) {
    sheet.fail(fault);
  }
  return sheet;
}

std::vector<Sheet> read_groups(Request request, const std::function<Sheet(const Request&)>& read) {
  std::vector<Sheet> sheets;
  do {
    sheets.push_back(read(request));
  } while (++request.group < sheets.front().layout.groups);
  return sheets;
}

std::vector<Sheet> text_sheets(const Request& request, std::string_view text,
                               const std::string& name, const solver::Execution& execution) {
  return read_groups(request, [&](const Request& own) {
    return read_sheet(own, [&] { return open_text(text); }, name, execution);
  });
}

std::vector<Sheet> read_sheets(Request request, const std::string& record,
                               const solver::Execution& execution) {
  const std::vector<std::string> files = files_of(record);
  if (files.size() > 1) request.columns_before = 0;
  std::vector<Sheet> sheets;
  for (const std::string& file : files) {
    const auto read = [&](const Request& own) {
      if (own.group > 0 && !std::filesystem::is_regular_file(file))
        Sheet{file}.fail(
            "signals with time columns of their own cannot come through a pipe; name a file");
      const auto open = [&] { return open_file(file, execution); };
      return read_sheet(own, open, file == "-" ? "<stdin>" : file, execution);
    };
    std::ranges::move(
        is_matlab(file) ? matlab_sheets(request, file, execution) : read_groups(request, read),
        std::back_inserter(sheets));
    if (request.columns_before) *request.columns_before += sheets.back().layout.most_cells;
  }
  return sheets;
}

}  // namespace ltlpc::runtime::reader
