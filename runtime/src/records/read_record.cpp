#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <memory>

#include "ltlpc/runtime/files.hpp"
#include "ltlpc/runtime/record_io.hpp"
#include "timeline.hpp"

namespace ltlpc::runtime {
namespace reader {
namespace {

constexpr std::size_t block_bytes = 4 << 20;
constexpr std::size_t piece_bytes = 128 << 10;
constexpr std::uintmax_t max_file_bytes = std::uintmax_t{8} << 30;
constexpr Index max_numbers = 100'000'000;

/// Fills a buffer, unless the bytes end first, and returns how many there were.
using ByteSource = std::function<std::size_t(std::span<char>)>;

/// Gathers the rows of a file, a block of text at a time. The pieces of a block are read in
/// parallel, each from a line's start.
class Table {
 public:
  Table(Layout layout, const solver::Execution& execution)
      : layout_(std::move(layout)), execution_(execution), line_(layout_.line) {}

  /// Reads whole lines, and returns how many bytes it used.
  std::size_t read(std::string_view text, bool last) {
    std::size_t count = 0;
    for (std::string_view rest = text; !rest.empty(); ++count) {
      if (pieces_.size() == count) pieces_.emplace_back();
      pieces_[count].text = rest;
      rest = after_line(rest.substr(std::min(piece_bytes, rest.size())));
      pieces_[count].stop = rest.data();
    }
    execution_.for_each(count, [&](std::size_t i) { pieces_[i].read(layout_, last); });
    const char* end = text.data();
    for (Piece& piece : std::span(pieces_).first(count)) {
      // The line at which this piece began lay within a quoted cell.
      if (piece.text.data() != end) {
        piece.text = text.substr(end - text.data());
        piece.read(layout_, last);
      }
      append(piece);
      end = piece.end;
      if (end < piece.stop) break;
    }
    return end - text.data();
  }

  [[nodiscard]] Index line() const { return line_; }

  Record finish(std::optional<double> declared_period) && {
    if (rows_ == 0) throw hole_.value_or(Fault{layout_.line, "there is no row of numbers", {}});
    resize(rows_);
    timeline_.finish(record_, layout_, declared_period);
    return std::move(record_);
  }

 private:
  /// Row-major storage grows in place, and memory that is not yet written costs nothing.
  void resize(Index rows) {
    record_.inputs.conservativeResize(rows, std::ssize(layout_.inputs));
    record_.outputs.conservativeResize(rows, std::ssize(layout_.outputs));
  }

  void append(const Piece& piece) {
    const auto placed = [&](Fault fault) {
      fault.line += line_;
      return fault;
    };
    if (hole_ && piece.rows > 0) throw Fault(*hole_);
    if (layout_.time) timeline_.append(piece, line_);
    if (piece.fault) throw placed(*piece.fault);
    if (piece.hole && !hole_) hole_ = placed(*piece.hole);

    const Index total = rows_ + piece.rows;
    if (total * (std::ssize(layout_.inputs) + std::ssize(layout_.outputs)) > max_numbers) {
      throw Fault{
          line_,
          fmt::format("the record passes the limit of {} numbers; use a part of it", max_numbers),
          {}};
    }
    if (total > record_.inputs.rows()) resize(total + total / 2);
    std::ranges::copy(piece.inputs, record_.inputs.data() + rows_ * record_.inputs.cols());
    std::ranges::copy(piece.outputs, record_.outputs.data() + rows_ * record_.outputs.cols());
    rows_ = total;
    line_ += piece.lines;
  }

  Layout layout_;
  const solver::Execution& execution_;
  std::vector<Piece> pieces_;
  Record record_;
  Timeline timeline_;
  std::optional<Fault> hole_;
  Index rows_ = 0;
  Index line_;
};

/// Up to the last line end that is surely whole: a final CR may be half of one.
std::string_view whole_lines(std::string_view text) {
  text = text.substr(0, text.find_last_not_of('\r') + 1);
  return text.substr(0, text.find_last_of("\r\n") + 1);
}

Record read_blocks(const compiler::Specification& spec, Content content, const ByteSource& source,
                   const solver::Execution& execution) {
  const auto buffer = std::make_unique_for_overwrite<char[]>(block_bytes);
  std::optional<Table> table;
  std::size_t held = 0;
  for (std::uintmax_t total = 0;;) {
    held += source({buffer.get() + held, block_bytes - held});
    const bool last = held < block_bytes;
    const std::string_view block(buffer.get(), held);
    const std::string_view text = last ? block : whole_lines(block);
    std::size_t used = 0;
    if (!table) {
      if (block.substr(0, 4096).find('\0') != std::string_view::npos) {
        throw Fault{1, "this is a binary, spreadsheet or UTF-16 file; save it as CSV in UTF-8", {}};
      }
      while (text.substr(used).starts_with("\uFEFF")) used += 3;
    }
    if (!table && (last || !text.empty())) {
      Layout layout = find_layout(spec, content, text.substr(used));
      used += layout.offset;
      table.emplace(std::move(layout), execution);
    }
    if (table) used += table->read(text.substr(used), last);
    if (last) return std::move(*table).finish(spec.records.period);
    const Index line = table ? table->line() : 1;
    if (used == 0) {
      throw fault_at(
          line, block, block.substr(0, 1),
          fmt::format("this row passes the limit of {} MB, or a quote in it is not closed",
                      block_bytes >> 20));
    }
    if (total += used; total > max_file_bytes) {
      throw Fault{
          line, fmt::format("the file passes the limit of {} GB", max_file_bytes >> 30), {}};
    }
    held = std::ranges::copy(block.substr(used), buffer.get()).out - buffer.get();
  }
}

Record read(const compiler::Specification& spec, Content content, const ByteSource& source,
            std::string name, const solver::Execution& execution) {
  try {
    Record record = read_blocks(spec, content, source, execution);
    record.name = std::move(name);
    return record;
  } catch (const Fault& fault) {
    throw RecordError(fmt::format("{}:{}: error: {}{}{}", grammar::printable(name), fault.line,
                                  fault.message, fault.picture.empty() ? "" : "\n", fault.picture));
  }
}

}  // namespace
}  // namespace reader

Record read_record(const compiler::Specification& spec, const std::filesystem::path& file,
                   Content content, const solver::Execution& execution) {
  InputFile input(file);
  std::error_code no_size;
  const std::uintmax_t size = std::filesystem::file_size(file, no_size);
  if (!no_size && size > reader::max_file_bytes) {
    throw RecordError(fmt::format("{}:1: error: the file passes the limit of {} GB",
                                  grammar::printable(input.name()), reader::max_file_bytes >> 30));
  }
  double done = 0;
  const auto source = [&](std::span<char> buffer) {
    if (!no_size && size > 0) execution.report("reading", done / static_cast<double>(size));
    const std::size_t count = input.read(buffer);
    done += static_cast<double>(count);
    return count;
  };
  return reader::read(spec, content, source, input.name(), execution);
}

Record parse_record(const compiler::Specification& spec, std::string_view text, std::string name,
                    Content content, const solver::Execution& execution) {
  const auto source = [&](std::span<char> buffer) {
    const std::size_t count = text.copy(buffer.data(), buffer.size());
    text.remove_prefix(count);
    return count;
  };
  return reader::read(spec, content, source, std::move(name), execution);
}

}  // namespace ltlpc::runtime
