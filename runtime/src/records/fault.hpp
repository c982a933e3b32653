#pragma once

#include <string>
#include <string_view>

#include "ltlpc/grammar/source.hpp"
#include "ltlpc/solver/linear.hpp"

namespace ltlpc::runtime::reader {

/// What is wrong on a line of a record. It is thrown within the reader, which adds the file's name.
struct Fault {
  Index line = 1;
  std::string message;
  /// The line with a caret, or nothing.
  std::string picture;
};

/// A fault with a caret under `part`, a view into the text that starts with the line.
[[nodiscard]] Fault fault_at(Index line, std::string_view text, std::string_view part,
                             std::string message);

}  // namespace ltlpc::runtime::reader
