#pragma once

#include <filesystem>
#include <iosfwd>
#include <string>
#include <string_view>

#include "ltlpc/compiler/specification.hpp"
#include "ltlpc/runtime/record.hpp"
#include "ltlpc/solver/execution.hpp"

namespace ltlpc::runtime {

/// Which signals a file has to hold. With `inputs`, the record's outputs have no columns.
enum class Content { inputs, inputs_and_outputs };

/// Reads numbers in columns, as loggers and spreadsheets save them. Throws RecordError.
[[nodiscard]] Record read_record(const compiler::Specification& spec,
                                 const std::filesystem::path& file,
                                 Content content = Content::inputs_and_outputs,
                                 const solver::Execution& execution = {});

/// The same for text in memory; `name` is for messages.
[[nodiscard]] Record parse_record(const compiler::Specification& spec, std::string_view text,
                                  std::string name, Content content = Content::inputs_and_outputs,
                                  const solver::Execution& execution = {});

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
