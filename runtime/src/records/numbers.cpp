#include "numbers.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>

#include <cmath>
#include <string>

namespace ltlpc::runtime::reader {
namespace {

using Kind = Number::Kind;

bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

/// The whole text as C writes a number.
inline Number plain(std::string_view text) {
  double value = 0;
  const auto [end, fault] = fast_float::from_chars(text.data(), text.data() + text.size(), value);
  if (fault == std::errc::invalid_argument || end != text.data() + text.size()) return {};
  if (std::abs(value) < least_code) return {Kind::finite, value};
  // SCPI instruments write ±9.9E+37 for an overload and 9.91E+37 for NaN, perhaps as a float.
  const auto is = [&](double code) { return std::abs(std::abs(value) / code - 1) < 1e-6; };
  if (std::isnan(value) || is(9.91e37)) return {Kind::missing};
  return {std::isinf(value) || is(9.9e37) ? Kind::infinite : Kind::finite, value};
}

/// A cell with typographic signs and spaces made plain, and its sign set apart.
struct Spelling {
  std::string digits;
  double sign = 1;

  explicit Spelling(std::string_view cell) : digits(cell) {
    if (std::ranges::any_of(digits, [](char byte) { return (byte & 0x80) != 0; })) {
      boost::replace_all(digits, "\u2212", "-");
      boost::replace_all(digits, "\u2019", "'");
      for (const char* space : {"\u00A0", "\u202F", "\u2009"})
        boost::replace_all(digits, space, " ");
      digits = std::string(trimmed(digits));
    }
    if (digits.starts_with('-')) sign = -1;
    if (digits.starts_with('-') || digits.starts_with('+')) digits.erase(0, 1);
  }

  /// Whether it starts like 1,234 or 12,345,678, and goes on with no other digit or such mark.
  [[nodiscard]] bool is_grouped_by(char mark) const {
    std::size_t at = digits.find_first_not_of("0123456789");
    if (at == 0 || at > 3 || digits[0] == '0' || digits[at] != mark) return false;
    for (; at < digits.size() && digits[at] == mark; at += 4) {
      if (std::min(digits.find_first_not_of("0123456789", at + 1), digits.size()) != at + 4)
        return false;
    }
    return at == digits.size() ||
           ((digits[at] == '.' || digits[at] == ',') && digits.find(mark, at) == std::string::npos);
  }

  [[nodiscard]] Number read(char decimal, bool grouped) const {
    const char other = decimal == '.' ? ',' : '.';
    if (digits.empty() || !(is_digit(digits[0]) || digits[0] == decimal)) return {};
    std::string text = digits;
    for (const char mark : {' ', '\'', other}) {
      if ((mark != other || grouped) && is_grouped_by(mark)) std::erase(text, mark);
    }
    if (text.contains(other) || text.ends_with(',')) return {};
    for (char& byte : text) {
      // Fortran writes exponents with D.
      byte = byte == decimal ? '.' : (byte == 'D' || byte == 'd' ? 'e' : byte);
    }
    const Number number = plain(text);
    return {number.kind, sign * number.value};
  }
};

Number read_word(std::string_view cell) {
  constexpr std::array missing{"",     "na",      "n/a",  "#n/a", "#nv", "<na>", "null",
                               "none", "missing", "+nan", "-",    "--",  "---"};
  const std::string word = lowered(cell);
  if (std::ranges::contains(missing, word)) return {Kind::missing};
  // What historians write for a reading that failed.
  constexpr std::array failed{"unavailable", "unknown",   "bad",      "bad input", "no data",
                              "i/o timeout", "comm fail", "shutdown", "scan off",  "pt created"};
  if (std::ranges::contains(failed, word)) return {Kind::failed};
  if (word == "true" || word == "on") return {Kind::finite, 1};
  if (word == "false" || word == "off") return {Kind::finite, 0};
  return {word == "+inf" ? Kind::infinite : Kind::text};
}

/// What a column's cells say of its marks.
struct Evidence {
  /// Cells that only one decimal mark reads.
  int point = 0;
  int comma = 0;
  /// Cells like 1.234 and 1,234.
  int doubtful_point = 0;
  int doubtful_comma = 0;
  /// Cells like 1,234.5; and cells of three digits before any mark, as would stand beside those.
  int grouped = 0;
  int hundreds = 0;

  void add(std::string_view cell) {
    constexpr std::size_t longest = 64;
    if (cell.size() > longest) return;
    const Spelling spelling(cell);
    const bool as_point = spelling.read('.', true).kind == Kind::finite;
    const bool as_comma = spelling.read(',', true).kind == Kind::finite;
    const std::size_t mark = spelling.digits.find_first_of(".,");
    if (!as_point && !as_comma) return;
    if (as_point != as_comma) {
      ++(as_point ? point : comma);
      grouped += spelling.read(as_point ? '.' : ',', false).kind == Kind::finite ? 0 : 1;
    } else if (mark != std::string::npos) {
      ++(spelling.digits[mark] == '.' ? doubtful_point : doubtful_comma);
      return;
    }
    hundreds += std::min(mark, spelling.digits.size()) == 3 ? 1 : 0;
  }

  [[nodiscard]] char decimal() const { return point == comma ? '\0' : (point > comma ? '.' : ','); }
};

NumberStyle style_of(const Evidence& column, char file_decimal, char separator) {
  if (const char own = column.decimal(); own != 0) {
    const int thousands = own == '.' ? column.doubtful_comma : column.doubtful_point;
    return {own, column.grouped > 0 || (thousands > 0 && column.hundreds > 0)};
  }
  // Every cell is whole, or like 1.234, or like 1,234.
  const bool among_hundreds = column.hundreds > 0;
  if (column.doubtful_point > 0 && column.doubtful_comma > 0) return {};
  if (column.doubtful_point > 0) {
    if (file_decimal == ',') return among_hundreds ? NumberStyle{',', true} : NumberStyle{};
    return file_decimal == 0 && separator == ';' && among_hundreds ? NumberStyle{}
                                                                   : NumberStyle{'.'};
  }
  if (column.doubtful_comma > 0 && file_decimal == '.') return {'.', true};
  if (file_decimal != 0) return {file_decimal};
  if (column.doubtful_comma > 0)
    return separator == ';' && !among_hundreds ? NumberStyle{','} : NumberStyle{};
  return separator == ',' ? NumberStyle{'.'} : NumberStyle{};
}

/// Any cell but a plain number in a column with decimal points.
Number read_spelt(std::string_view cell, NumberStyle style) {
  constexpr std::size_t longest = 400;
  if (cell.size() > longest) return {};
  if (style.decimal == ',' && !cell.contains('.') && !cell.ends_with(',')) {
    std::array<char, longest> text;
    std::ranges::replace_copy(cell, text.begin(), ',', '.');
    if (const Number number = plain({text.data(), cell.size()}); number.kind != Kind::text)
      return number;
  }
  if (const Number word = plain(cell); word.kind == Kind::missing || word.kind == Kind::infinite)
    return word;

  const Spelling spelling(cell);
  if (style.decimal != 0) {
    if (const Number number = spelling.read(style.decimal, style.grouped);
        number.kind != Kind::text) {
      return number;
    }
  }
  const Number point = spelling.read('.', true);
  const Number comma = spelling.read(',', true);
  if (point.kind == Kind::text) return comma.kind == Kind::text ? read_word(cell) : comma;
  return comma.kind == Kind::text || comma.value == point.value ? point : Number{Kind::ambiguous};
}

}  // namespace

Number read_number(std::string_view cell, NumberStyle style) {
  const Number number = style.decimal == '.' ? plain(cell) : Number{};
  return number.kind != Kind::text ? number : read_spelt(cell, style);
}

bool looks_numeric(std::string_view cell) {
  const Kind kind = read_number(cell, {'.'}).kind;
  return kind != Kind::text && kind != Kind::missing && kind != Kind::failed;
}

std::vector<NumberStyle> number_styles(const std::vector<Cells>& rows, std::size_t width,
                                       char separator) {
  std::vector<Evidence> columns(width);
  for (const Cells& row : rows) {
    for (std::size_t i = 0; i < std::min(width, row.size()); ++i) columns[i].add(row[i]);
  }
  Evidence file;
  for (const Evidence& column : columns) {
    file.point += column.point;
    file.comma += column.comma;
  }
  // A single column has no separator to hint at decimal commas.
  if (width == 1 && file.comma + columns[0].doubtful_comma == 0) separator = ',';
  std::vector<NumberStyle> styles;
  for (const Evidence& column : columns)
    styles.push_back(style_of(column, file.decimal(), separator));
  return styles;
}

}  // namespace ltlpc::runtime::reader
