#include "tune/simplex.hpp"

#include <algorithm>
#include <vector>

namespace ltlpc::runtime {

Scored climb_simplex(const std::function<double(const Vector&)>& score, const Vector& start,
                     double size, double finest, Index most) {
  // A point outside the cube scores just below the nearest inside, so the simplex stays whole.
  const auto at = [&](const Vector& point) {
    --most;
    const Vector inside = point.cwiseMax(0).cwiseMin(1);
    return Scored{point, score(inside) - 1e-4 * (point - inside).norm()};
  };
  std::vector<Scored> simplex{at(start)};
  for (Index k = 0; k < start.size(); ++k)
    simplex.push_back(at(start + (start[k] < 0.5 ? size : -size) * Vector::Unit(start.size(), k)));
  while (true) {
    std::ranges::stable_sort(simplex, std::greater{}, &Scored::score);
    const Scored& best = simplex.front();
    Scored& worst = simplex.back();
    Vector centre = -worst.point;
    double width = 0;
    for (const Scored& vertex : simplex) {
      centre += vertex.point;
      width = std::max(width, (vertex.point - best.point).norm());
    }
    if (most <= 0 || width < finest) return {best.point.cwiseMax(0).cwiseMin(1), best.score};
    centre /= static_cast<double>(start.size());
    const auto along = [&](double step) { return at(centre + step * (centre - worst.point)); };
    const Scored mirrored = along(1);
    if (mirrored.score > best.score) {
      worst = std::ranges::max({mirrored, along(2)}, {}, &Scored::score);
    } else if (mirrored.score > simplex.end()[-2].score) {
      worst = mirrored;
    } else if (Scored nearer = along(mirrored.score > worst.score ? 0.5 : -0.5);
               nearer.score > std::max(mirrored.score, worst.score)) {
      worst = std::move(nearer);
    } else {
      for (std::size_t k = 1; k < simplex.size(); ++k)
        simplex[k] = at((best.point + simplex[k].point) / 2);
    }
  }
}

}  // namespace ltlpc::runtime
