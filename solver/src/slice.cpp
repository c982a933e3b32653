#include "ltlpc/solver/slice.hpp"

#include <Eigen/Geometry>
#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "ltlpc/solver/polygon.hpp"

namespace ltlpc::solver {
namespace {

using Point = Eigen::Vector2d;
using Box = Eigen::AlignedBox2d;

Point place_in(Plane plane, const Vector& point) {
  return {point[plane[0]], plane[1] != plane[0] ? point[plane[1]] : 0};
}

/// The set in a plane, in coordinates x with point + units·x on the plane's axes.
SupportSet in_plane(const SupportSet& set, const Vector& point, Plane plane, const Point& units) {
  AffineMap map{Matrix::Zero(point.size(), 2), point};
  map.linear(plane[0], 0) = units[0];
  if (plane[1] != plane[0]) map.linear(plane[1], 1) = units[1];
  return preimage(set, map);
}

/// For each axis, about how far one must go to use up the slack at the origin.
Point natural_units(const SupportSet& set) {
  const double slack = std::abs(tightest(set, Point::Zero()).slack);
  const double constant = set.constants.size() > 0 ? set.constants.cwiseAbs().maxCoeff() : 0;
  const double reference = slack > 1e-9 * constant ? slack : (constant > 0 ? constant : 1);
  SupportSet cone = set;
  cone.constants.setZero();
  Point rates = Point::Zero();
  for (Index axis = 0; axis < 2 && !set.chains.empty(); ++axis) {
    for (const double sign : {1.0, -1.0}) {
      rates[axis] = std::max(rates[axis], std::abs(tightest(cone, sign * Point::Unit(axis)).slack));
    }
  }
  if (rates.maxCoeff() < 1e-100 * reference) return Point::Ones();
  // An axis that does not matter borrows the other's unit.
  return reference /
         (rates.array() > 1e-14 * rates.maxCoeff()).select(rates, rates.maxCoeff()).array();
}

/// The set within a window, by the tangents that corners outside it break most.
Polygon visible_part(const SupportSet& set, const Box& window) {
  return carve(window.min(), window.max(), [&](const Point& point) -> std::optional<HalfPlane> {
    const Tightest worst = tightest(set, point);
    if (worst.inside()) return std::nullopt;
    const Point normal = set.rows.transpose() * tangent(set, worst, point);
    const double unseen = 1e-4 * normal.norm() * (1 + point.norm());
    if (-worst.slack <= unseen && !normal.isZero(0)) return std::nullopt;
    // A hair's breadth is left, so that a flat set survives.
    return HalfPlane::below(normal, -worst.slack - 1e-4 * unseen - normal.dot(point));
  });
}

}  // namespace

Slice slice(const SupportSet& set, const Vector& point, Plane plane, const Vector& lower,
            const Vector& upper) {
  const Point centre = place_in(plane, point);
  const Point units = (upper - lower) / 4;
  const Point beyond = units / 10;
  const Polygon polygon = visible_part(in_plane(set, point, plane, units),
                                       {(lower - beyond - centre).cwiseQuotient(units),
                                        (upper + beyond - centre).cwiseQuotient(units)});
  Slice result{lower, upper, Rows(polygon.size(), 2)};
  for (Index i = 0; i < result.corners.rows(); ++i) {
    result.corners.row(i) = centre + units.cwiseProduct(polygon[i].point);
  }
  return result;
}

Slice slice(const SupportSet& set, const Vector& point, Plane plane, const Rows& shown) {
  const Point centre = place_in(plane, point);
  const Point units = natural_units(in_plane(set, point, plane, Point::Ones()));

  constexpr double far = 1e4;
  bool unbounded = false;
  Box window(Point::Zero());
  const Box world(Point::Constant(-far), Point::Constant(far));
  for (const auto& [corner, edge] : visible_part(in_plane(set, point, plane, units), world)) {
    const Point inner = plane[1] != plane[0] ? corner : Point(corner[0], 0);
    const bool on_edge = inner.cwiseAbs().maxCoeff() > 0.999 * far;
    unbounded = unbounded || on_edge;
    if (!on_edge) window.extend(inner);
  }
  for (const auto& row : shown.rowwise())
    window.extend((row.transpose() - centre).cwiseQuotient(units));
  Point margin = (unbounded ? 0.5 : 0.1) * window.sizes();
  for (Index axis = 0; axis < 2; ++axis) {
    if (unbounded || margin[axis] < 1e-4) margin[axis] = std::max(margin[axis], 2.0);
  }
  Slice result = slice(set, point, plane, centre + units.cwiseProduct(window.min() - margin),
                       centre + units.cwiseProduct(window.max() + margin));
  result.unbounded = unbounded;
  return result;
}

Rows contour(const Gaussian& gaussian, Plane plane, double probability) {
  // Gram-Schmidt with the plane's rows last leaves in them a factor of the conditional covariance.
  std::vector<Index> order;
  for (Index i = 0; i < gaussian.mean.size(); ++i) {
    if (i != plane[0] && i != plane[1]) order.push_back(i);
  }
  order.append_range(plane);
  const Rows original = gaussian.factor(order, Eigen::indexing::all);
  Rows rest = original;
  Eigen::Matrix2d root = Eigen::Matrix2d::Zero();
  const Index others = rest.rows() - 2;
  for (Index i = 0; i < rest.rows(); ++i) {
    if (rest.row(i).norm() <= 1e-12 * original.row(i).norm()) continue;
    const Eigen::RowVectorXd direction = rest.row(i).normalized();
    for (Index j = i; j < rest.rows(); ++j) {
      const double along = rest.row(j).dot(direction);
      rest.row(j) -= along * direction;
      if (i >= others) root(j - others, i - others) = along;
    }
  }
  constexpr Index points = 96;
  const double radius = std::sqrt(-2 * std::log1p(-probability));
  Rows ellipse(points, 2);
  for (Index i = 0; i < points; ++i) {
    const double angle = 2 * std::numbers::pi * static_cast<double>(i) / points;
    ellipse.row(i) = gaussian.mean(plane) + radius * root * Point(std::cos(angle), std::sin(angle));
  }
  if (plane[0] == plane[1]) ellipse.col(1).setZero();
  return ellipse;
}

}  // namespace ltlpc::solver
