#include "pictures/chart.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "pictures/markup.hpp"

namespace ltlpc::cli {
namespace {

constexpr double top = 50;
constexpr double bottom = 44;
constexpr double right = 22;
/// The width of a character, generously.
constexpr double em = 7;
constexpr double gap = std::numeric_limits<double>::quiet_NaN();

/// Escaped, and cut to what fits in this width.
std::string fitted(std::string_view text, double width) {
  std::size_t end = 0;
  for (double used = 0; end < text.size(); ++end) {
    used += (text[end] & 0xC0) != 0x80 ? em : 0;
    if (used > width) return escaped(text.substr(0, end)) + "\u2026";
  }
  return escaped(text);
}

std::string stroke(const Style& style) {
  return fmt::format(
      R"(stroke="{}" stroke-width="{}"{})", style.colour, style.width,
      style.dashes.empty() ? "" : fmt::format(R"( stroke-dasharray="{}")", style.dashes));
}

/// The points (t, value); of a long signal, the least and greatest in each of `columns` stretches.
Rows thinned(const Signal& values, Index columns) {
  const Index stride = values.size() <= 2 * columns ? 1 : (values.size() + columns - 1) / columns;
  std::vector<double> points;
  for (Index first = 0; first < values.size(); first += stride) {
    Index least = first;
    Index greatest = first;
    for (Index t = first; t < std::min(first + stride, values.size()); ++t) {
      if (values[t] < values[least] || std::isnan(values[least])) least = t;
      if (values[t] > values[greatest] || std::isnan(values[greatest])) greatest = t;
    }
    for (const Index t : {std::min(least, greatest), std::max(least, greatest)}) {
      points.insert(points.end(), {static_cast<double>(t), values[t]});
      if (least == greatest) break;
    }
  }
  return Rows::Map(points.data(), std::ssize(points) / 2, 2);
}

}  // namespace

Chart::Chart(std::string title, Axis x, Axis y, double width, double height)
    : title_(std::move(title)), x_(std::move(x)), y_(std::move(y)), width_(width), height_(height) {
  plot_height_ = height - top - bottom;
  std::size_t longest = 6;
  for (const Axis::Tick& tick : y_.ticks(plot_height_ / 24))
    longest = std::max(longest, tick.label.size());
  left_ = 30 + em * static_cast<double>(longest);
  plot_width_ = width - left_ - right;
}

std::string Chart::path(const Rows& points) const {
  const auto pixel = [](double fraction, double size) {
    return size * std::clamp(fraction, -1e3, 1e3);
  };
  std::string data;
  bool drawing = false;
  for (const auto& point : points.rowwise()) {
    if (point.allFinite()) {
      // A line of no length shows a lone point.
      fmt::format_to(std::back_inserter(data), "{}{:.1f} {:.1f}{}", drawing ? 'L' : 'M',
                     pixel(x_.fraction(point[0]), plot_width_),
                     pixel(1 - y_.fraction(point[1]), plot_height_), drawing ? "" : "h0");
    }
    drawing = point.allFinite();
  }
  return data;
}

void Chart::add_key(const Style& style, Key::Mark mark) {
  const auto same = [&](const Key& key) { return key.style.label == style.label; };
  if (!style.label.empty() && std::ranges::none_of(keys_, same)) keys_.push_back({style, mark});
}

void Chart::line(const Rows& points, const Style& style) {
  marks_ += fmt::format(R"(<path fill="none" {} d="{}"/>)", stroke(style), path(points));
  add_key(style, Key::Mark::line);
}

void Chart::outline(const Rows& points, const Style& style) {
  Rows closed(points.rows() + 1, 2);
  closed << points, points.row(0);
  line(closed, style);
}

void Chart::area(const Rows& points, const Style& style) {
  if (points.rows() == 0) return;
  marks_ += fmt::format(R"(<path fill="{}" fill-opacity="0.25" {} d="{}Z"/>)", style.colour,
                        stroke(style), path(points));
  add_key(style, Key::Mark::area);
}

void Chart::dots(const Rows& points, const Style& style) {
  Rows apart = Rows::Constant(2 * points.rows(), 2, gap);
  apart(Eigen::seqN(0, points.rows(), 2), Eigen::indexing::all) = points;
  add_key(style, Key::Mark::dot);
  line(apart, {style.colour, "", 7});
}

void Chart::level(double y, const Style& style) { line(Rows{{x_.lower, y}, {x_.upper, y}}, style); }

void Chart::signal(const Signal& values, const Style& style) {
  line(thinned(values, static_cast<Index>(plot_width_)), style);
}

void Chart::held_signal(const Signal& values, const Style& style) {
  const Rows points = thinned(values, static_cast<Index>(plot_width_));
  Rows stairs(2 * points.rows(), 2);
  for (Index i = 0; i < points.rows(); ++i) {
    stairs.row(2 * i) = points.row(i);
    stairs.row(2 * i + 1) << (i + 1 < points.rows() ? points(i + 1, 0)
                                                    : static_cast<double>(values.size())),
        points(i, 1);
  }
  line(stairs, style);
}

void Chart::band(const Signal& lower, const Signal& upper, const Style& style) {
  const Rows below = thinned(lower, static_cast<Index>(plot_width_));
  const Rows above = thinned(upper, static_cast<Index>(plot_width_));
  Rows around(below.rows() + above.rows(), 2);
  around << below, above.colwise().reverse();
  area(around, {style.colour, style.label, 0});
}

void Chart::notice(std::string_view text) {
  marks_ +=
      fmt::format(R"(<text x="{:.0f}" y="{:.0f}" text-anchor="middle" font-size="13">{}</text>)",
                  plot_width_ / 2, plot_height_ / 2 - 8, escaped(text));
}

std::string Chart::frame() const {
  std::string grid;
  std::string labels;
  double longest = 0;
  for (const Axis::Tick& tick : x_.ticks(8))
    longest = std::max(longest, static_cast<double>(tick.label.size()));
  for (const auto& [value, label] :
       x_.ticks(std::clamp(plot_width_ / (em * longest + 16), 2.5, 10.0))) {
    const double x = left_ + plot_width_ * x_.fraction(value);
    grid += fmt::format("M{:.1f} {}v{}", x, top, plot_height_ + 4);
    labels += fmt::format(R"(<text x="{:.1f}" y="{}" text-anchor="middle">{}</text>)", x,
                          top + plot_height_ + 17, label);
  }
  for (const auto& [value, label] : y_.ticks(plot_height_ / 24)) {
    const double y = top + plot_height_ * (1 - y_.fraction(value));
    grid += fmt::format("M{} {:.1f}h{}", left_ - 4, y, plot_width_ + 4);
    labels += fmt::format(R"(<text x="{}" y="{:.1f}" text-anchor="end">{}</text>)", left_ - 7,
                          y + 4, label);
  }
  return fmt::format(
      R"svg(<path stroke="#E3E3E3" d="{0}"/>{1})svg"
      R"svg(<rect x="{2}" y="{3}" width="{4}" height="{5}" fill="none" stroke="#777"/>)svg"
      R"svg(<text x="{6}" y="{7}" text-anchor="middle">{8}</text>)svg"
      R"svg(<text transform="translate(14 {9}) rotate(-90)" text-anchor="middle">{10}</text>)svg",
      grid, labels, left_, top, plot_width_, plot_height_, left_ + plot_width_ / 2, height_ - 9,
      fitted(x_.name, plot_width_), top + plot_height_ / 2, fitted(y_.name, height_ - 30));
}

std::string Chart::legend() const {
  std::string markup;
  double x = left_;
  for (const auto& [style, mark] : keys_) {
    if (mark == Key::Mark::area) {
      markup += fmt::format(
          R"(<rect x="{0}" y="31" width="18" height="11" fill="{1}" fill-opacity="0.25" stroke="{1}"/>)",
          x, style.colour);
    } else if (mark == Key::Mark::dot) {
      markup += fmt::format(R"(<circle cx="{}" cy="37" r="3.5" fill="{}"/>)", x + 12, style.colour);
    } else {
      markup += fmt::format(R"(<path d="M{} 37h18" {}/>)", x, stroke(style));
    }
    markup += fmt::format(R"(<text x="{}" y="41">{}</text>)", x + 23, fitted(style.label, 30 * em));
    x += 40 + (em - 0.5) * static_cast<double>(std::min<std::size_t>(style.label.size(), 31));
  }
  return markup;
}

std::string Chart::svg(double x, double y) const {
  return fmt::format(
      R"(<svg x="{0}" y="{1}" width="{2}" height="{3}" viewBox="0 0 {2} {3}" role="img" fill="#1A1A1A" )"
      R"(font-family="Helvetica, Arial, sans-serif" font-size="12"><title>{4}</title>)"
      R"(<text x="{5}" y="20" font-size="13" font-weight="bold">{6}</text>{7}{8})"
      R"(<svg x="{5}" y="{9}" width="{10}" height="{11}" stroke-linecap="round" stroke-linejoin="round">{12}</svg></svg>)"
      "\n",
      x, y, width_, height_, escaped(title_), left_, fitted(title_, width_ - left_), frame(),
      legend(), top, plot_width_, plot_height_, marks_);
}

std::string sheet(std::span<const Chart> charts, std::size_t columns) {
  const double width = charts.front().width();
  const double height = charts.front().height();
  columns = std::min(columns, charts.size());
  const std::size_t rows = (charts.size() + columns - 1) / columns;
  std::string markup = fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}">)"
      R"(<rect width="100%" height="100%" fill="white"/>)"
      "\n",
      width * static_cast<double>(columns), height * static_cast<double>(rows));
  for (std::size_t i = 0; i < charts.size(); ++i) {
    const std::size_t row = i / columns;
    markup +=
        charts[i].svg(width * static_cast<double>(i % columns), height * static_cast<double>(row));
  }
  return markup + "</svg>\n";
}

}  // namespace ltlpc::cli
