#pragma once

#include "table.hpp"

namespace ltlpc::runtime::reader {

/// The readings of one signal, at times that rise. Of two at one time the last counts.
struct Series {
  Series(const Table& table, const Rows& signals, Index column);
  /// The table's rows themselves, with no values.
  explicit Series(const Table& table);

  [[nodiscard]] std::size_t size() const { return times.size(); }
  /// The number of readings up to this time, and at it.
  [[nodiscard]] std::size_t count_until(double time) const;

  std::vector<double> times;
  std::vector<double> values;
  std::vector<Index> rows;
  Index superseded = 0;
  /// The median; 0 for a single reading.
  double usual_step = 0;
};

/// The silences of a record.
struct Gaps {
  /// Those over which an input may well have moved, from the reading before to the one after.
  std::vector<std::pair<double, double>> splits;
  Index bridged = 0;
};

/// `clock` is the series that the grid follows. `rests` are the inputs before the first row, if
/// they are known.
[[nodiscard]] Gaps find_gaps(const std::vector<Series>& inputs, const Series& output,
                             const Series& clock, double period, const Vector& rests);

}  // namespace ltlpc::runtime::reader
