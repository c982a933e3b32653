#include "mass/design_points.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "ltlpc/solver/projection.hpp"
#include "ltlpc/solver/sampling.hpp"
#include "ltlpc/solver/statistics.hpp"
#include "mass/localise.hpp"

namespace ltlpc::solver {
namespace {

/// At most this many faces are wanted, with at least this share of the nearest one's chance.
constexpr std::size_t most_faces = 256;
constexpr double least_share = 1e-4;

/// The nearest point at which a cut is 0, if the origin is behind it.
std::optional<Vector> foot_of(const Affine& cut) {
  const double length = deviation(cut);
  if (!(length > 0 && cut[0] < 0)) return std::nullopt;
  return cut.tail(cut.size() - 1) / length * (-cut[0] / length);
}

/// Adds the feet of the faces that differ from the one at this foot in the sign of one term, where
/// they are locally nearest too. Random starts seldom find these among all the patterns of signs.
void add_neighbours(Cutter& cutter, const Vector& foot, std::vector<Vector>& feet) {
  cutter.touch(foot, std::nullopt);
  cutter.each_absolute([&](const Affine& term) {
    auto other = foot_of(cutter.cut() - 2 * term);
    if (other && term[0] + term.tail(foot.size()).dot(*other) < 0)
      feet.push_back(std::move(*other));
  });
}

/// Follows a ray to a face, turns towards that face's foot, and repeats.
std::optional<Vector> descend(Cutter& cutter, Vector point, std::optional<std::size_t> piece) {
  std::optional<Vector> best;
  for (int step = 0; step < 6; ++step) {
    cutter.touch(point, piece);
    const auto foot = foot_of(cutter.cut());
    if (!foot) break;
    point = *foot;
    const bool settled = best && point.norm() > 0.995 * best->norm();
    if (!best || point.norm() < best->norm()) best = point;
    if (settled) break;
  }
  return best;
}

/// The feet that are wanted, nearest first, and one for each line.
std::vector<Vector> distinct(std::vector<Vector> feet) {
  std::ranges::stable_sort(feet, {}, [](const Vector& foot) { return foot.squaredNorm(); });
  std::vector<Vector> result;
  for (const Vector& foot : feet) {
    if (result.size() == most_faces ||
        normal_tail(foot.norm()) < least_share * normal_tail(feet[0].norm()))
      break;
    const auto covers = [&](const Vector& kept) {
      return std::abs(kept.dot(foot)) > 0.98 * kept.norm() * foot.norm();
    };
    if (std::ranges::none_of(result, covers)) result.push_back(foot);
  }
  return result;
}

}  // namespace

Approach approach(const Body& body, double depth, Index steps) {
  Cutter cutter(body);
  Projection projection(body.dimension());
  const Vector& point = projection.point();
  for (Index step = 0; step < steps; ++step) {
    cutter.touch_tightest(point);
    const Vector slope = cutter.cut().tail(point.size());
    const double excess = cutter.cut()[0] + slope.dot(point);
    const double length = slope.norm();
    const double wanted = std::max(depth, 1e-14 * point.norm());
    if (excess <= -wanted / 2 * length) return {Approach::Outcome::reached, point};
    if (length == 0 || !projection.add(slope / length, excess / length + wanted)) {
      return {Approach::Outcome::nothing, point};
    }
  }
  return {Approach::Outcome::stopped, point};
}

std::vector<Vector> design_points(const Body& body, std::uint64_t seed) {
  const Index n = body.dimension();
  Cutter cutter(body);
  std::vector<Vector> feet;
  double likeliest = 0;
  const auto search = [&](const Vector& start, std::optional<std::size_t> piece) {
    if (const auto foot = descend(cutter, start, piece)) {
      feet.push_back(*foot);
      likeliest = std::max(likeliest, normal_tail(foot->norm()));
    }
  };
  // From random directions, for the several ways in which one bound can fail; then bound by bound.
  const Matrix starts = 8 * Sobol(n, seed).normals(0, 16);
  for (const auto& start : starts.colwise()) search(start, std::nullopt);
  std::vector<FailureBound> bounds = failure_bounds(body);
  std::ranges::stable_sort(bounds, std::greater{}, &FailureBound::chance);
  for (std::size_t i = 0; i < std::min(bounds.size(), 2 * most_faces); ++i) {
    if (bounds[i].chance < least_share * likeliest) break;
    search(Vector::Zero(n), bounds[i].piece);
  }
  feet = distinct(std::move(feet));
  for (std::size_t i = std::min<std::size_t>(feet.size(), 4); i-- > 0;) {
    add_neighbours(cutter, Vector(feet[i]), feet);
  }
  return distinct(std::move(feet));
}

}  // namespace ltlpc::solver
