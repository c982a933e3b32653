#pragma once

#include <filesystem>
#include <functional>
#include <span>

#include "ltlpc/solver/execution.hpp"
#include "ltlpc/solver/linear.hpp"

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

/// The same from a file, which gzip may have packed.
[[nodiscard]] Bytes open_file(const std::filesystem::path& file,
                              const solver::Execution& execution);

/// Text that comes in pieces, the last of which is empty.
[[nodiscard]] Bytes from_pieces(std::function<std::string()> next, bool added_header);

}  // namespace ltlpc::runtime::reader
