#include "mass/outline.hpp"

#include <algorithm>
#include <list>

#include "mass/localise.hpp"

namespace ltlpc::solver {
namespace {

using Point = Eigen::Vector2d;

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
  ZoomingCutter cutter(body);
  const auto separate = [&](const Point& point) -> std::optional<HalfPlane> {
    const Affine* cut = cutter.cut(point);
    if (cut == nullptr) return std::nullopt;
    return HalfPlane::below(cut->tail<2>(), (*cut)[0]);
  };
  return carve(Point::Constant(-edge_of_plane), Point::Constant(edge_of_plane), separate);
}

}  // namespace ltlpc::solver
