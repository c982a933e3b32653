#pragma once

#include <span>
#include <string>
#include <vector>

#include "ltlpc/solver/linear.hpp"
#include "pictures/axis.hpp"

namespace ltlpc::cli {

/// From Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
namespace colour {
inline constexpr std::string_view blue = "#0072B2";
inline constexpr std::string_view vermilion = "#D55E00";
inline constexpr std::string_view green = "#009E73";
inline constexpr std::string_view orange = "#E69F00";
inline constexpr std::string_view purple = "#CC79A7";
inline constexpr std::string_view grey = "#8C8C8C";
inline constexpr std::string_view black = "#1A1A1A";
}  // namespace colour

struct Style {
  std::string_view colour = colour::blue;
  /// For the legend; each label shows once.
  std::string label;
  double width = 1.6;
  /// An SVG dash pattern; empty for a solid line.
  std::string_view dashes;
};

/// A signal with one value at each whole time from 0. NaN leaves a gap.
using Signal = Eigen::Ref<const Vector, 0, Eigen::InnerStride<>>;

/// A pair of axes and what is drawn on them, as SVG. All text is escaped here.
class Chart {
 public:
  Chart(std::string title, Axis x, Axis y, double width = 760, double height = 270);

  /// A long signal is thinned to its extremes in each pixel, so peaks stay.
  void signal(const Signal& values, const Style& style);
  /// Each value lasts until the next time.
  void held_signal(const Signal& values, const Style& style);
  void band(const Signal& lower, const Signal& upper, const Style& style);
  /// Points are rows of (x, y).
  void line(const Rows& points, const Style& style);
  void outline(const Rows& points, const Style& style);
  void area(const Rows& points, const Style& style);
  void dots(const Rows& points, const Style& style);
  void level(double y, const Style& style);
  /// Words across the middle.
  void notice(std::string_view text);

  [[nodiscard]] double width() const { return width_; }
  [[nodiscard]] double height() const { return height_; }
  /// An <svg> element with its corner at (x, y).
  [[nodiscard]] std::string svg(double x = 0, double y = 0) const;

 private:
  struct Key {
    Style style;
    enum class Mark { line, area, dot } mark;
  };

  [[nodiscard]] std::string path(const Rows& points) const;
  [[nodiscard]] std::string frame() const;
  [[nodiscard]] std::string legend() const;
  void add_key(const Style& style, Key::Mark mark);

  std::string title_;
  Axis x_;
  Axis y_;
  double width_;
  double height_;
  /// The plot's left edge and size within the chart.
  double left_ = 0;
  double plot_width_ = 0;
  double plot_height_ = 0;
  std::string marks_;
  std::vector<Key> keys_;
};

/// An SVG file of equal charts, in rows of `columns`.
[[nodiscard]] std::string sheet(std::span<const Chart> charts, std::size_t columns);

}  // namespace ltlpc::cli
