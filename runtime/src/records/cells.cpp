#include "cells.hpp"

#include <algorithm>
#include <cctype>

namespace ltlpc::runtime::reader {
namespace {

bool ends_line(char byte) { return byte == '\n' || byte == '\r'; }

/// The first separator or line end, or `end`. With a space as separator, a tab is one too.
const char* find_cell_end(const char* at, const char* end, char separator) {
  const char other = separator == ' ' ? '\t' : separator;
  while (at != end && *at != separator && *at != other && !ends_line(*at)) ++at;
  return at;
}

const char* past_line_end(const char* at, const char* end) {
  if (at == end) return end;
  if (*at == '\n') return at + 1;
  const std::string_view rest(at, end);
  return at + (rest.starts_with("\r\n") ? 2 : (rest.starts_with("\r\r\n") ? 3 : 1));
}

/// The quote that closes a cell, or `end`. A doubled quote is part of the cell.
const char* closing_quote(const char* at, const char* end) {
  for (; (at = std::find(at, end, '"')) != end; at += 2) {
    if (at + 1 == end || at[1] != '"') break;
  }
  return at;
}

int line_ends_in(std::string_view text) {
  int count = 0;
  for (; first_line(text).size() < text.size(); text = after_line(text)) ++count;
  return count;
}

}  // namespace

RowEnd split_row(std::string_view text, char separator, Cells& cells) {
  const char* at = text.data();
  const char* const end = at + text.size();
  const bool by_blanks = separator == ' ';
  const auto is_blank = [&](char byte) {
    return byte == ' ' || (byte == '\t' && separator != '\t');
  };
  const auto skip_blanks = [&] {
    while (at != end && is_blank(*at)) ++at;
  };
  const auto at_line_end = [&] { return at == end || ends_line(*at); };

  RowEnd row;
  cells.clear();
  for (skip_blanks(); !by_blanks || !at_line_end(); skip_blanks()) {
    const char* const begin = at;
    if (at != end && *at == '"') {
      at = closing_quote(at + 1, end);
      if (at == end) return row;
      cells.push_back(trimmed({begin + 1, at++}));
      row.lines += line_ends_in({begin, at});
      const char* const after_quote = at;
      skip_blanks();
      if (!at_line_end() && (by_blanks ? at == after_quote : *at != separator)) {
        if (row.lines > 1) return row;
        // Only part of the cell is quoted, so the quotes are text.
        at = find_cell_end(at, end, separator);
        cells.back() = trimmed({begin, at});
      }
    } else {
      at = find_cell_end(at, end, separator);
      const char* last = at;
      while (last != begin && is_blank(last[-1])) --last;
      cells.emplace_back(begin, last);
    }
    if (at_line_end()) break;
    if (!by_blanks) ++at;
  }
  row.next = past_line_end(at, end);
  return row;
}

std::string_view first_line(std::string_view text) {
  return {text.data(), find_cell_end(text.data(), text.data() + text.size(), '\n')};
}

std::string_view after_line(std::string_view text) {
  const char* const end = text.data() + text.size();
  return {past_line_end(text.data() + first_line(text).size(), end), end};
}

std::string_view whole_lines(std::string_view text) {
  text = text.substr(0, text.find_last_not_of('\r') + 1);
  return text.substr(0, text.find_last_of("\r\n") + 1);
}

std::string_view trimmed(std::string_view text) {
  const auto is_blank = [](char byte) { return byte == ' ' || byte == '\t'; };
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string lowered(std::string_view text) {
  std::string lower(text);
  for (char& byte : lower) byte = static_cast<char>(std::tolower(static_cast<unsigned char>(byte)));
  return lower;
}

std::vector<std::string> words_of(std::string_view heading) {
  std::vector<std::string> words;
  unsigned char last = ' ';
  const auto in_word = [](unsigned char byte) { return byte > 127 || std::isalnum(byte) != 0; };
  for (const unsigned char byte : heading) {
    const bool begins = !in_word(last) || (std::islower(last) != 0 && std::isupper(byte) != 0) ||
                        (std::isdigit(last) != 0) != (std::isdigit(byte) != 0);
    last = byte;
    if (in_word(byte))
      (begins ? words.emplace_back() : words.back()) += static_cast<char>(std::tolower(byte));
  }
  return words;
}

std::size_t filled_width(const Cells& cells) {
  std::size_t width = cells.size();
  while (width > 0 && cells[width - 1].empty()) --width;
  return width;
}

std::size_t comment_mark(std::string_view text) {
  std::size_t at = 0;
  while (at < text.size() && (text[at] == ' ' || text[at] == '\t')) ++at;
  if (at == text.size() || (text[at] != '#' && text[at] != '%' && text[at] != '/')) return 0;
  const std::string_view rest = text.substr(at);
  if (rest.front() == '/' && !rest.starts_with("//")) return 0;
  // A spreadsheet's error value, such as #N/A or #DIV/0!, is a cell.
  const std::string_view word = rest.substr(0, rest.find_first_of(",; \t\r\n"));
  const bool shouted = word.size() > 2 && std::isupper(static_cast<unsigned char>(word[1])) != 0 &&
                       std::isupper(static_cast<unsigned char>(word[2])) != 0;
  if (word == "#N/A" || word == "#NV" ||
      (shouted && (word.ends_with('!') || word.ends_with('?')))) {
    return 0;
  }
  return std::min(text.find_first_not_of(rest.front(), at), text.size());
}

}  // namespace ltlpc::runtime::reader
