#pragma once

#include <optional>
#include <span>

#include "ltlpc/compiler/specification.hpp"
#include "sample.hpp"

namespace ltlpc::runtime::reader {

/// The row of a sample that names the columns.
struct Header {
  std::size_t row = 0;
  Cells cells;

  /// The columns with this name, ignoring case unless that alone tells them apart.
  [[nodiscard]] std::vector<std::size_t> find(std::string_view name) const;
  /// The columns with a signal's `from` header, or failing that with its name.
  [[nodiscard]] std::vector<std::size_t> find(const compiler::Signal& signal) const;
};

/// Where the values begin, and the header above them, if there is one.
struct Preamble {
  std::optional<Header> header;
  /// An index into the sample's rows.
  std::size_t first_values = 0;
};

[[nodiscard]] Preamble find_preamble(const Sample& sample,
                                     std::span<const compiler::Signal> signals);

}  // namespace ltlpc::runtime::reader
