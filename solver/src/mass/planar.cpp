#include "mass/planar.hpp"

#include <algorithm>
#include <boost/math/quadrature/gauss.hpp>
#include <cmath>
#include <limits>
#include <numbers>

#include "ltlpc/solver/statistics.hpp"
#include "mass/localise.hpp"
#include "mass/outline.hpp"

namespace ltlpc::solver {
namespace {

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
  const double faded = std::sqrt(s * s + 70);
  double last = s;
  double far = 0;
  while (s < std::min(end, faded)) {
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
    const HalfPlane& edge = polygon[i].edge;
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
