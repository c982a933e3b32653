#pragma once

#include "piece.hpp"

namespace ltlpc::runtime::reader {

/// The times of a record's rows, from which come its period and its gaps.
class Timeline {
 public:
  /// Adds a piece that starts on this line. Throws Fault if time runs backwards.
  void append(const Piece& piece, Index line);

  /// Sets a record's period and breaks. Throws Fault if the rows are not evenly spaced.
  void finish(Record& record, const Layout& layout, std::optional<double> declared_period) const;

 private:
  [[nodiscard]] std::optional<double> read_coarse_clock(Record& record, const Layout& layout) const;
  [[nodiscard]] double read_fine_clock(Record& record, const Layout& layout, double usual) const;
  [[nodiscard]] Fault at_row(Index row, const Layout& layout, std::string message) const;

  /// From each row to the next. Single precision is ample for a ratio to the period.
  std::vector<float> steps_;
  std::vector<Piece::Anchor> anchors_;
  Index rows_ = 0;
  double last_time_ = 0;
  std::optional<Date> last_date_;
  double cycle_ = 0;
  bool unit_known_ = true;
};

}  // namespace ltlpc::runtime::reader
