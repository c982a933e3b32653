#pragma once

#include <optional>

#include "numbers.hpp"

namespace ltlpc::runtime::reader {

/// What a heading such as "Elapsed time (ms)" says of the plain numbers below it.
struct TimeUnit {
  std::optional<double> seconds;
  /// It names something else in brackets, as "Time (ticks)" does.
  bool foreign = false;
};
[[nodiscard]] TimeUnit unit_in(std::string_view heading);

/// One column of a file's first rows, as a candidate for the time.
struct TimeCandidate {
  /// With `names`, a cell is compared with the last one of its own name.
  TimeCandidate(std::string_view heading, const std::vector<Cells>& rows, std::size_t position,
                NumberStyle style, std::optional<std::size_t> names);

  /// 0 if the column is not the time; of several, the highest is.
  [[nodiscard]] auto merit() const { return std::tuple(rank, rises, on_clock); }

  int rank = 0;
  std::size_t rises = 0;
  bool rising = false;
  /// Its cells are times of a clock; they have dates; they have nothing but dates.
  bool on_clock = false;
  bool dated = false;
  bool days_alone = false;
};

}  // namespace ltlpc::runtime::reader
