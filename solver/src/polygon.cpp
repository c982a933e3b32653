#include "ltlpc/solver/polygon.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace ltlpc::solver {
namespace {

using Point = Eigen::Vector2d;

constexpr double rounding = 4 * std::numeric_limits<double>::epsilon();

/// How far outside a half-plane a point is; 0 within rounding.
double excess(const HalfPlane& line, const Point& z) {
  const double value = line.normal.dot(z) - line.height;
  const double size = line.normal.cwiseAbs().dot(z.cwiseAbs()) + std::abs(line.height);
  return std::abs(value) <= rounding * size ? 0 : value;
}

bool implies(const HalfPlane& edge, const HalfPlane& line) {
  return (edge.normal - line.normal).norm() <= rounding &&
         edge.height <= line.height + rounding * std::abs(line.height);
}

/// Where a line crosses an edge. Worked out from the lines, so that far corners cost no digits.
Point crossing(const Corner& from, const Point& to, const HalfPlane& line) {
  const auto& [normal, height] = from.edge;
  const Point along = from.edge.along();
  const double s = (line.height - height * normal.dot(line.normal)) / along.dot(line.normal);
  if (!(s > along.dot(from.point))) return from.point;
  return s < along.dot(to) ? Point(height * normal + s * along) : to;
}

/// Cuts off the first corner and its neighbours outside a line, and puts the two new ones first.
/// The last `settled` corners are known to be in the set; rounding may take some of those too.
void clip(Polygon& polygon, std::size_t& settled, const HalfPlane& line) {
  Corner first_gone = polygon.front();
  Corner last_gone = polygon.front();
  for (; !polygon.empty() && excess(line, polygon.front().point) >= 0; polygon.pop_front()) {
    last_gone = polygon.front();
  }
  if (polygon.empty()) return;
  settled = std::min(settled, polygon.size());
  for (; excess(line, polygon.back().point) >= 0; polygon.pop_back()) {
    first_gone = polygon.back();
    if (settled > 0) --settled;
  }
  polygon.push_front({crossing(last_gone, polygon.front().point, line), last_gone.edge});
  polygon.push_front({crossing(polygon.back(), first_gone.point, line), line});
}

}  // namespace

HalfPlane HalfPlane::below(const Point& slope, double constant) {
  const double length = slope.norm();
  if (length == 0) return {Point::UnitX(), -1e300};
  return {slope / length, -constant / length};
}

Polygon carve(const Point& lower, const Point& upper, const Separator& separate) {
  Polygon polygon{{{upper[0], lower[1]}, {{1, 0}, upper[0]}},
                  {upper, {{0, 1}, upper[1]}},
                  {{lower[0], upper[1]}, {{-1, 0}, -lower[0]}},
                  {lower, {{0, -1}, -lower[1]}}};
  for (std::size_t settled = 0; settled < polygon.size();) {
    const Corner corner = polygon.front();
    const std::optional<HalfPlane> line = separate(corner.point);
    // A cut that is an edge already, within rounding, would make no progress.
    if (line && excess(*line, corner.point) > 0 && !implies(corner.edge, *line) &&
        !implies(polygon.back().edge, *line)) {
      clip(polygon, settled, *line);
    } else {
      polygon.pop_front();
      polygon.push_back(corner);
      ++settled;
    }
  }
  return polygon;
}

}  // namespace ltlpc::solver
