#pragma once

#include <string>
#include <vector>

namespace ltlpc::cli {

struct Axis {
  std::string name;
  double lower = 0;
  double upper = 1;
  /// Ticks fall only on whole numbers.
  bool whole = false;
  bool has_ticks = true;
  /// The labels are origin + unit · value.
  double unit = 1;
  double origin = 0;
  /// If it is not 0, ticks are this times a power of two apart.
  double step = 0;
  /// The values are common logarithms, and the labels are the numbers themselves.
  bool logarithmic = false;

  /// An axis a little longer than this range, and never of length zero.
  [[nodiscard]] static Axis around(std::string name, double lower, double upper);

  struct Tick {
    double value = 0;
    std::string label;
  };
  /// At most about `most` ticks, 1, 2 or 5 times a power of ten apart.
  [[nodiscard]] std::vector<Tick> ticks(double most) const;

  /// 0 at the lower end, and 1 at the upper.
  [[nodiscard]] double fraction(double value) const { return (value - lower) / (upper - lower); }
};

}  // namespace ltlpc::cli
