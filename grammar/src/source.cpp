#include "ltlpc/grammar/source.hpp"

#include <fmt/format.h>
#include <utf8.h>

#include <algorithm>
#include <iterator>

namespace ltlpc::grammar {
namespace {

bool starts_character(char byte) { return (byte & 0xC0) != 0x80; }

std::size_t characters(std::string_view text) {
  return std::ranges::count_if(text, starts_character);
}

/// The nearest start of a character at or before `position`.
std::size_t whole(std::string_view text, std::size_t position) {
  if (position >= text.size()) return text.size();
  for (int back = 0; back < 3 && position > 0 && !starts_character(text[position]); ++back) {
    --position;
  }
  return position;
}

std::string shortened(std::string_view text, std::size_t most) {
  const std::size_t end = whole(text, most);
  return printable(text.substr(0, end)) + (end < text.size() ? "..." : "");
}

struct Place {
  std::size_t line = 1;
  std::size_t line_begin = 0;
  std::size_t column = 1;
};

Place locate(std::string_view text, std::size_t offset) {
  Place place;
  for (std::size_t i = 0; i < offset; ++i) {
    if (text[i] == '\n' || (text[i] == '\r' && text.substr(i + 1, 1) != "\n")) {
      ++place.line;
      place.line_begin = i + 1;
    }
  }
  place.column = 1 + characters(text.substr(place.line_begin, offset - place.line_begin));
  return place;
}

std::string describe(const Source& source, Span span, std::string_view message) {
  const Place place = locate(source.text, span.begin);
  std::string_view line = std::string_view(source.text).substr(place.line_begin);
  line = line.substr(0, line.find_first_of("\r\n"));
  return fmt::format("{}:{}:{}: error: {}\n{}", printable(source.name), place.line, place.column,
                     message,
                     underline(line, {span.begin - place.line_begin, span.end - place.line_begin}));
}

}  // namespace

std::string Source::excerpt(Span span) const {
  std::string line;
  for (const char byte : std::string_view(text).substr(span.begin, span.end - span.begin)) {
    const bool space = byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n';
    if (!space || !line.ends_with(' ')) line += space ? ' ' : byte;
  }
  return shortened(line, 100);
}

SourceError::SourceError(const Source& source, Span span, std::string_view message)
    : std::runtime_error(describe(source, span, message)) {
  const Place place = locate(source.text, span.begin);
  line_ = place.line;
  column_ = place.column;
}

std::string underline(std::string_view line, Span span) {
  constexpr std::size_t context = 60;
  const std::size_t begin = whole(line, span.begin);
  const std::size_t first = whole(line, begin - std::min(begin, context));
  const std::string before =
      fmt::format("{}{}", first > 0 ? "..." : "", printable(line.substr(first, begin - first)));
  const std::string marked = printable(line.substr(begin, std::min(span.end - begin, context)));
  return fmt::format("    {}{}\n    {}^{}", before, shortened(line.substr(begin), context),
                     std::string(characters(before), ' '),
                     std::string(std::max<std::size_t>(characters(marked), 1) - 1, '~'));
}

std::string as_utf8(std::string_view text) {
  if (utf8::is_valid(text.begin(), text.end())) return std::string(text);
  // The spaces end a truncated last character, on which the library would throw.
  const std::string padded = std::string(text) + "   ";
  std::string valid;
  utf8::replace_invalid(padded.begin(), padded.end(), std::back_inserter(valid));
  valid.resize(valid.size() - 3);
  return valid;
}

std::string ticked(std::string_view text) { return fmt::format("`{}`", shortened(text, 60)); }

std::string printable(std::string_view text) {
  std::u32string points = utf8::utf8to32(as_utf8(text));
  for (char32_t& point : points) {
    if (point < 0x20 || (point >= 0x7F && point < 0xA0)) point = point == '\t' ? ' ' : 0xFFFD;
  }
  return utf8::utf32to8(points);
}

}  // namespace ltlpc::grammar
