#pragma once

#include "bytes.hpp"
#include "piece.hpp"
#include "table.hpp"

namespace ltlpc::runtime::reader {

/// All rows of one file, with its times as they are written.
struct Sheet {
  std::string name;
  Table table;
  Layout layout;
  std::vector<Piece::Anchor> anchors;
  std::vector<Piece::Dated> dates;
  /// One of its times, if they are a clock's; with the longest cycle of any.
  std::optional<ClockTime> clock;
  /// For one reading a row: the names in the order of their first rows, and the rows of each.
  std::vector<std::string> names;
  std::vector<std::vector<Index>> rows_named;
  bool added_header = false;

  /// These throw a RecordError: for a line of the table, one of its rows, or its time column.
  [[noreturn]] void fail(Fault fault) const;
  [[noreturn]] void fail(Index file_row, std::string message) const;
  [[noreturn]] void fail(std::string message) const;
};

/// Throws RecordError.
[[nodiscard]] Sheet read_sheet(const Request& request, const std::function<Bytes()>& open,
                               std::string name, const solver::Execution& execution);

[[nodiscard]] std::vector<Sheet> text_sheets(const Request& request, std::string_view text,
                                             const std::string& name,
                                             const solver::Execution& execution);
[[nodiscard]] std::vector<Sheet> frame_sheets(Request request, const Frame& frame,
                                              const std::string& name,
                                              const solver::Execution& execution);

/// A vector of a MATLAB file is a column, and so is each of a matrix, along its longer side.
[[nodiscard]] bool is_matlab(const std::filesystem::path& file);
[[nodiscard]] std::vector<Sheet> matlab_sheets(const Request& request, const std::string& path,
                                               const solver::Execution& execution);

/// One sheet from `read`; or, where signals have time columns of their own, one for each of those.
[[nodiscard]] std::vector<Sheet> read_groups(Request request,
                                             const std::function<Sheet(const Request&)>& read);

/// Those of `a.csv+b.csv`.
[[nodiscard]] std::vector<Sheet> read_sheets(Request request, const std::string& record,
                                             const solver::Execution& execution);

/// Puts the sheets of one record on its grid. Throws RecordError.
[[nodiscard]] Record assemble(std::vector<Sheet> sheets, const Request& request,
                              const ReadOptions& options);

}  // namespace ltlpc::runtime::reader
