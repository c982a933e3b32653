#include "mass/outline.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <list>

#include "mass/localise.hpp"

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
void clip(Polygon& polygon, const HalfPlane& line) {
  Corner first_gone = polygon.front();
  Corner last_gone = polygon.front();
  for (; !polygon.empty() && excess(line, polygon.front().point) >= 0; polygon.pop_front()) {
    last_gone = polygon.front();
  }
  if (polygon.empty()) return;
  for (; excess(line, polygon.back().point) >= 0; polygon.pop_back()) first_gone = polygon.back();
  polygon.push_front({crossing(last_gone, polygon.front().point, line), last_gone.edge});
  polygon.push_front({crossing(polygon.back(), first_gone.point, line), line});
}

/// Cuts for points that come in order along the boundary. It keeps the body as simplified within
/// ever smaller discs around the latest points, so that k rows cost about log k a cut.
class ZoomingCutter {
 public:
  explicit ZoomingCutter(const Body& body) : whole_(body), whole_cutter_(body) {}

  /// Null if the point is in the body.
  const Affine* cut(const Point& point) {
    const auto left = std::ranges::find_if(
        discs_, [&](const Disc& disc) { return (point - disc.centre).norm() > disc.radius; });
    if (left != discs_.end()) uses_ = 0;
    discs_.erase(left, discs_.end());
    const Body& body = discs_.empty() ? whole_ : discs_.back().body;
    if (body.size() > 64 && discs_.size() < 24 && ++uses_ > 2) {
      discs_.emplace_back(body, point, (discs_.empty() ? edge_of_plane : discs_.back().radius) / 4);
      uses_ = 0;
    }
    Cutter& cutter = discs_.empty() ? whole_cutter_ : discs_.back().cutter;
    return cutter.separates(point) ? &cutter.cut() : nullptr;
  }

 private:
  struct Disc {
    Disc(const Body& around, const Point& middle, double reach)
        : centre(middle),
          radius(reach),
          body(localise(around, {reach, 0, Keep::points, middle})),
          cutter(body) {}

    Point centre;
    double radius;
    Body body;
    Cutter cutter;
  };
  const Body& whole_;
  Cutter whole_cutter_;
  std::list<Disc> discs_;
  int uses_ = 0;
};

}  // namespace

Polygon outline(const Body& body) {
  Polygon polygon;
  for (const Point& normal : {Point(1, 0), Point(0, 1), Point(-1, 0), Point(0, -1)}) {
    const HalfPlane edge{normal, edge_of_plane};
    polygon.push_back({edge_of_plane * (normal - edge.along()), edge});
  }
  ZoomingCutter cutter(body);
  while (!polygon.empty() && !polygon.front().settled) {
    Corner& corner = polygon.front();
    if (const Affine* cut = cutter.cut(corner.point)) {
      const double length = deviation(*cut);
      if (length == 0) return {};
      const HalfPlane line{cut->tail<2>() / length, -(*cut)[0] / length};
      // A cut that is an edge already, within rounding, would make no progress.
      if (excess(line, corner.point) > 0 && !implies(corner.edge, line) &&
          !implies(polygon.back().edge, line)) {
        clip(polygon, line);
        continue;
      }
    }
    polygon.push_back({corner.point, corner.edge, true});
    polygon.pop_front();
  }
  return polygon;
}

}  // namespace ltlpc::solver
