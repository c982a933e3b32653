#pragma once

#include <filesystem>
#include <iosfwd>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "ltlpc/compiler/specification.hpp"
#include "ltlpc/runtime/record.hpp"
#include "ltlpc/solver/execution.hpp"

namespace ltlpc::runtime {

/// Which signals a file has to hold. With `inputs`, the record's outputs have no columns.
enum class Content { inputs, inputs_and_outputs };

struct ReadOptions {
  /// Unsaid, a row of values counted from 1, or seconds from the first.
  using Place = std::variant<std::monostate, Index, double>;
  /// The part to use, both ends included.
  Place from;
  Place to;
  /// Each row is a sample, as in a rig's answer to an input, however rarely outputs are measured.
  bool every_row = false;
};

/// Reads series of readings, as loggers, spreadsheets and MATLAB save them, onto one even grid.
/// `a.csv+b.csv` is two files side by side. Throws RecordError.
[[nodiscard]] Record read_record(const compiler::Specification& spec,
                                 const std::filesystem::path& file,
                                 Content content = Content::inputs_and_outputs,
                                 const solver::Execution& execution = {},
                                 const ReadOptions& options = {});

/// The same for text in memory; `name` is for messages.
[[nodiscard]] Record parse_record(const compiler::Specification& spec, std::string_view text,
                                  std::string name, Content content = Content::inputs_and_outputs,
                                  const solver::Execution& execution = {},
                                  const ReadOptions& options = {});

/// A view of columns in memory, all of one length, as a data frame holds them.
struct Frame {
  struct Column {
    /// With no name in any column, the frame is like a file with no header.
    std::string name;
    /// NaN marks no reading. Text is read as a file's cells are: as names, dates or numbers.
    std::variant<std::span<const double>, std::span<const std::string>> cells;
  };
  std::vector<Column> columns;
  /// The time of each row from any origin, which then counts as column 1. If it is empty, the time
  /// is looked for among the columns.
  std::span<const double> seconds;
};

/// The same for a frame. Where a message gives a line, that is the row, counted from 1.
[[nodiscard]] Record frame_record(const compiler::Specification& spec, const Frame& frame,
                                  const std::string& name,
                                  Content content = Content::inputs_and_outputs,
                                  const solver::Execution& execution = {},
                                  const ReadOptions& options = {});

/// The files that a record's name stands for: itself if there is such a file, or else its parts
/// between plus signs.
[[nodiscard]] std::vector<std::string> files_of(const std::string& record);

/// Whether replacing a file could destroy a record: it is binary, or a table of numbers with more
/// than `spare_columns` columns. Throws std::system_error if it exists and cannot be read.
[[nodiscard]] bool holds_measurements(const compiler::Specification& spec,
                                      const std::filesystem::path& file, Index spare_columns);

/// Plain CSV that reads back as the same numbers under the same specification. `outputs` may have
/// no columns.
[[nodiscard]] std::string to_csv(const compiler::Specification& spec, const Rows& inputs,
                                 const Rows& outputs = {});

/// The same onto a stream, for a record too large to hold as text.
void write_csv(std::ostream& out, const compiler::Specification& spec, const Rows& inputs,
               const Rows& outputs, const solver::Execution& execution = {});

}  // namespace ltlpc::runtime
