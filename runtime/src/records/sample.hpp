#pragma once

#include "cells.hpp"
#include "fault.hpp"

namespace ltlpc::runtime::reader {

/// The first rows of a file, cut by the separator that finds the most numbers in them.
struct Sample {
  struct Row {
    /// From the row's start to the end of the text.
    std::string_view text;
    Index line = 1;
    /// Those of a comment come after its mark.
    Cells cells;
    bool comment = false;
    /// Cells that hold a number or a time.
    std::size_t values = 0;
    /// It has numbers behind a label, where other rows begin with a value. They are not counted.
    bool settings = false;
  };

  /// Throws Fault if the text holds no number.
  explicit Sample(std::string_view text);

  char separator = ';';
  /// Without the blank ones.
  std::vector<Row> rows;
  /// The usual number of cells in a row of values, less trailing empty ones.
  std::size_t width = 0;
  bool first_column_is_values = false;
};

[[nodiscard]] bool holds_value(std::string_view cell);

}  // namespace ltlpc::runtime::reader
