#pragma once

#include <string_view>

#include "cells.hpp"

namespace ltlpc::runtime::reader {

/// How a column writes its numbers.
struct NumberStyle {
  /// '.' or ','; 0 while nothing tells.
  char decimal = 0;
  /// The other mark groups thousands.
  bool grouped = false;
};

struct Number {
  /// A cell is `missing` if nothing was read, and `failed` if a reading was tried in vain.
  enum class Kind { finite, missing, failed, infinite, ambiguous, text };
  Kind kind = Kind::text;
  double value = 0;
};

/// From this size on, a number may be an instrument's code for one that is missing or infinite.
inline constexpr double least_code = 9.8e37;

/// 1,234 is `ambiguous` unless the style settles it.
[[nodiscard]] Number read_number(std::string_view cell, NumberStyle style);

/// Whether some style reads the cell as a number.
[[nodiscard]] bool looks_numeric(std::string_view cell);

/// The style of each column of these rows.
[[nodiscard]] std::vector<NumberStyle> number_styles(const std::vector<Cells>& rows,
                                                     std::size_t width, char separator);

}  // namespace ltlpc::runtime::reader
