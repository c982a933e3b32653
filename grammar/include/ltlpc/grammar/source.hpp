#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>

namespace ltlpc::grammar {

/// The bytes [begin, end) of a source.
struct Span {
  std::size_t begin = 0;
  std::size_t end = 0;
};

/// A specification's text, and the name that messages give it.
struct Source {
  std::string name;
  std::string text;

  /// The text of a span on one line, shortened if it is long.
  [[nodiscard]] std::string excerpt(Span span) const;
};

/// A fault at a place in a file. what() is the whole message: place, cause, the line and a caret.
class SourceError : public std::runtime_error {
 public:
  SourceError(const Source& source, Span span, std::string_view message);

  [[nodiscard]] std::size_t line() const { return line_; }
  [[nodiscard]] std::size_t column() const { return column_; }

 private:
  std::size_t line_ = 0;
  std::size_t column_ = 0;
};

/// Two lines for a message: the part of `line` around `span`, and a caret under it.
[[nodiscard]] std::string underline(std::string_view line, Span span);

/// `text` with each byte that is not UTF-8 replaced by U+FFFD.
[[nodiscard]] std::string as_utf8(std::string_view text);

/// `text` for a message: in backticks, printable, and shortened if it is long.
[[nodiscard]] std::string ticked(std::string_view text);

/// `text` with control characters and bytes that are not UTF-8 replaced, safe for a terminal.
[[nodiscard]] std::string printable(std::string_view text);

}  // namespace ltlpc::grammar
