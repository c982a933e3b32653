#include "mass/planar.hpp"

#include <algorithm>
#include <boost/math/quadrature/gauss.hpp>
#include <cmath>
#include <limits>
#include <numbers>

#include "mass/localise.hpp"

namespace ltlpc::solver {
namespace {

using Point = Eigen::Vector2d;

constexpr double epsilon = std::numeric_limits<double>::epsilon();
/// The mass beyond this many deviations underflows.
constexpr double edge_of_plane = 40;

/// The half-plane normal·z ≤ height, with a unit normal.
struct Line {
  Point normal;
  double height = 0;

  [[nodiscard]] Point along() const { return {-normal[1], normal[0]}; }
  /// How far outside a point is; 0 within rounding.
  [[nodiscard]] double excess(const Point& z) const {
    const double value = normal.dot(z) - height;
    const double size = normal.cwiseAbs().dot(z.cwiseAbs()) + std::abs(height);
    return std::abs(value) <= 4 * epsilon * size ? 0 : value;
  }
};

/// A polygon is its corners, anticlockwise, each with the edge that leaves it.
struct Corner {
  Point point;
  Line edge;
  /// It is known to be in the body.
  bool settled = false;
};
using Polygon = std::vector<Corner>;

/// Where a line crosses an edge. Worked out from the lines, so that far corners cost no digits.
Point crossing(const Corner& from, const Point& to, const Line& line) {
  const auto& [normal, height] = from.edge;
  const Point along = from.edge.along();
  const double s = (line.height - height * normal.dot(line.normal)) / along.dot(line.normal);
  if (!(s > along.dot(from.point))) return from.point;
  return s < along.dot(to) ? Point(height * normal + s * along) : to;
}

/// Cuts off the run of corners outside a line, of which the last corner is one. False if nothing
/// with area is left.
bool clip(Polygon& polygon, const Line& line) {
  const auto gone = [&](const Corner& corner) { return line.excess(corner.point) >= 0; };
  const auto first = std::find_if_not(polygon.begin(), polygon.end() - 1, gone);
  if (first == polygon.end() - 1) return false;
  const auto end = std::find_if_not(polygon.rbegin() + 1, polygon.rend(), gone).base();
  const Corner& before = first == polygon.begin() ? polygon.back() : first[-1];
  const Corner leaving{crossing(end[-1], end->point, line), line};
  const Corner returning{crossing(before, first->point, line), before.edge};
  const auto skipped = first - polygon.begin();
  polygon.erase(end, polygon.end());
  polygon.erase(polygon.begin(), polygon.begin() + skipped);
  polygon.push_back(leaving);
  polygon.push_back(returning);
  return true;
}

/// Cuts a large square down until all its corners are in the body. Empty if that has no area.
Polygon outline(const Body& body) {
  Polygon polygon;
  polygon.reserve(16);
  for (const Point& normal : {Point(1, 0), Point(0, 1), Point(-1, 0), Point(0, -1)}) {
    const Line edge{normal, edge_of_plane};
    polygon.push_back({edge_of_plane * (normal - edge.along()), edge});
  }
  Cutter cutter(body);
  for (;;) {
    const auto open = std::find_if(polygon.rbegin(), polygon.rend(),
                                   [](const Corner& corner) { return !corner.settled; });
    if (open == polygon.rend()) return polygon;
    open->settled = true;
    if (!cutter.separates(open->point)) continue;
    const double length = deviation(cutter.cut());
    if (length == 0) return {};
    const Line line{cutter.cut().tail<2>() / length, -cutter.cut()[0] / length};
    // A cut that is an edge already, within rounding, makes no progress.
    if (line.excess(open->point) <= 0) continue;
    const auto same = [&](const Line& edge) {
      return (edge.normal - line.normal).norm() <= 4 * epsilon &&
             edge.height <= line.height + 4 * epsilon * std::abs(line.height);
    };
    const Corner& before = open + 1 == polygon.rend() ? polygon.back() : open[1];
    if (same(open->edge) || same(before.edge)) continue;
    std::rotate(polygon.begin(), open.base(), polygon.end());
    if (!clip(polygon, line)) return {};
  }
}

/// 2π times the mass of the sector that an edge spans: up to the edge, and beyond it. The second
/// is a difference of Owen's T, integrated directly so that it keeps its digits when it is small.
struct Sector {
  double within = 0;
  double beyond = 0;
};

/// For the stretch from s to `end` of a line at distance h > 0, measured from its nearest point.
void add_stretch(double h, double s, double end, Sector& sector) {
  using Rule = boost::math::quadrature::gauss<double, 10>;
  const auto angle = [h](double a, double b) { return std::atan2(h * (b - a), h * h + a * b); };
  const auto within = [h](double x) {
    const double square = h * h + x * x;
    return square > epsilon ? -h * std::expm1(-square / 2) / square : h / 2;
  };
  const auto beyond = [h](double x) {
    return h * std::exp(-(h * h + x * x) / 2) / (h * h + x * x);
  };
  const double negligible = std::sqrt(s * s + 70);
  double last = s;
  double far = 0;
  while (s < std::min(end, negligible)) {
    // The density falls by at most e^6 over a panel.
    const double next = std::min({end, s + 2, std::sqrt(s * s + 12)});
    if (h * h + s * s < 3.9) {
      const double part = Rule::integrate(within, s, next);
      sector.within += part;
      sector.beyond += angle(s, next) - part;
      last = next;
    } else if (h < edge_of_plane) {
      far += Rule::integrate(beyond, s, next);
    }
    s = next;
  }
  if (last < end) sector.within += angle(last, end) - far;
  sector.beyond += far;
}

Mass polygon_mass(const Polygon& polygon) {
  Sector sum;
  Sector size;
  bool around_origin = true;
  for (std::size_t i = 0; i < polygon.size(); ++i) {
    const Line& edge = polygon[i].edge;
    around_origin = around_origin && edge.height > 0;
    if (edge.height == 0) continue;
    const double from = edge.along().dot(polygon[i].point);
    const double to = edge.along().dot(polygon[(i + 1) % polygon.size()].point);
    Sector sector;
    if (to > 0) add_stretch(std::abs(edge.height), std::max(from, 0.0), to, sector);
    if (from < 0) add_stretch(std::abs(edge.height), std::max(-to, 0.0), -from, sector);
    const double sign = std::copysign(1.0, edge.height);
    sum = {sum.within + sign * sector.within, sum.beyond + sign * sector.beyond};
    size = {size.within + sector.within, size.beyond + sector.beyond};
  }
  const double turn = 2 * std::numbers::pi;
  if (around_origin && sum.within > turn * 0.75) return {1 - sum.beyond / turn, sum.beyond / turn};
  // Seen from outside the angles cancel, so either sum serves; the smaller terms lose less.
  const bool outside = std::ranges::any_of(polygon, [](auto& c) { return c.edge.height < -0.1; });
  const double inside = outside && size.beyond < size.within ? -sum.beyond : sum.within;
  return {std::max(inside, 0.0) / turn, 1 - std::max(inside, 0.0) / turn};
}

}  // namespace

Mass planar_mass(const Body& body) {
  if (body.dimension() < 2)
    return planar_mass(body.in_basis(Matrix::Identity(body.dimension(), 2)));
  const Body near = localise(body, {edge_of_plane, epsilon, Keep::points});
  if (near.pieces().empty()) return {1, 0};
  const Polygon polygon = fails_outright(near) ? Polygon{} : outline(near);
  return polygon.empty() ? Mass{0, 1} : polygon_mass(polygon);
}

}  // namespace ltlpc::solver
