#pragma once

#include <cmath>
#include <span>

#include "ltlpc/runtime/record.hpp"

namespace ltlpc::runtime::reader {

/// The kinds of signals, in the order in which the reader lists them.
inline constexpr std::array signal_kinds{&Record::inputs, &Record::outputs, &Record::setpoints};

/// Readings as a file has them, not yet on a grid: NaN marks a row with no reading of a signal.
/// `breaks` are the rows that follow a repeated header, until the times have been put in order.
struct Table : Record {
  /// One for each row, or none.
  Vector times;
  bool in_seconds = true;
  /// Spans of time that split the record, whatever the inputs did.
  std::vector<std::pair<double, double>> cuts;

  [[nodiscard]] bool is_timed() const { return times.size() > 0; }
  /// From each row to the next.
  [[nodiscard]] auto steps() const {
    return (times.tail(rows() - 1) - times.head(rows() - 1)).array();
  }
  /// Whether the times say when the rows were taken, and are not even ones that were stamped late
  /// or rounded: the outputs are then smoother over time than over rows. It looks at no step above
  /// `longest`.
  [[nodiscard]] bool has_true_times(double longest) const;
  /// Adds to a treatment, unless there is nothing to count.
  void note(Treatment::Kind kind, Index count = 1, const std::string& subject = {});
  /// Keeps these rows, in this order.
  void keep(const std::vector<Index>& kept);
  /// Keeps the rows from `begin` up to `end`, with the inputs that were held at the first.
  void keep(Index begin, Index end);
};

/// The value below which this share of the values lies; 0 if there are none.
[[nodiscard]] double quantile(std::vector<double> values, double share);

/// The steps of these times that are above 0; of very many, a few thousand spread over all.
[[nodiscard]] std::vector<double> some_steps(std::span<const double> times);

/// On vector instructions, unless there may be one.
[[nodiscard]] inline bool has_nan(const auto& values) {
  return std::isnan(values.sum()) && values.hasNaN();
}

[[nodiscard]] inline std::span<const double> span_of(const Vector& values) {
  return {values.data(), static_cast<std::size_t>(values.size())};
}

}  // namespace ltlpc::runtime::reader
