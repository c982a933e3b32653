#pragma once

#include <filesystem>
#include <functional>
#include <span>

#include "ltlpc/runtime/record_io.hpp"

namespace ltlpc::runtime::reader {

inline constexpr Index max_numbers = 100'000'000;

/// The text of a table, whatever form its file has.
struct Bytes {
  /// Fills a buffer, unless the text ends first, and returns how much it filled. Throws Fault.
  std::function<std::size_t(std::span<char>)> read;
  /// The text begins with a header that is no line of the file.
  bool added_header = false;
};

/// Plain text, or a serial monitor's. `text` has to outlive the result. Throws Fault.
[[nodiscard]] Bytes open_text(std::string_view text);

/// Columns as CSV with the same numbers, so that they are found and read as a file's are.
[[nodiscard]] Bytes open_columns(std::vector<Frame::Column> columns);

/// Text, also from gzip. Or the vectors of a MATLAB file, those as long as the signals'.
[[nodiscard]] Bytes open_file(const std::filesystem::path& file,
                              std::span<const compiler::Signal> signals,
                              const solver::Execution& execution);

}  // namespace ltlpc::runtime::reader
