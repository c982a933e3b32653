#include "ltlpc/solver/polytope.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace ltlpc::solver {
namespace {

/// The factor's support in a direction, and the vertex that reaches it.
std::pair<double, Index> best_vertex(const Polytope::Factor& factor,
                                     const Eigen::Ref<const Vector>& direction) {
  std::pair<double, Index> best{0, 0};
  for (Index vertex = 0; vertex < factor.vertices.rows(); ++vertex) {
    double value = 0;
    for (Index k = 0; k < factor.vertices.cols(); ++k) {
      value += factor.vertices(vertex, k) * direction[factor.axes[k]];
    }
    if (vertex == 0 || value > best.first) best = {value, vertex};
  }
  return best;
}

}  // namespace

Polytope Polytope::box(const Vector& lower, const Vector& upper) {
  Polytope box;
  for (Index axis = 0; axis < lower.size(); ++axis) {
    Rows ends = Rows::Constant(lower[axis] == upper[axis] ? 1 : 2, 1, upper[axis]);
    ends(0, 0) = lower[axis];
    box.factors.push_back({{axis}, std::move(ends)});
  }
  return box;
}

Polytope Polytope::hull(Rows vertices) {
  if (vertices.cols() == 1 || vertices.rows() == 1) {
    return box(vertices.colwise().minCoeff(), vertices.colwise().maxCoeff());
  }
  std::vector<Index> axes(vertices.cols());
  std::ranges::iota(axes, 0);
  return {{{std::move(axes), std::move(vertices)}}};
}

Index Polytope::dimension() const {
  Index total = 0;
  for (const Factor& factor : factors) total += factor.vertices.cols();
  return total;
}

bool Polytope::is_point() const {
  return std::ranges::all_of(factors, [](const Factor& f) { return f.vertices.rows() == 1; });
}

double Polytope::support(const Eigen::Ref<const Vector>& direction) const {
  double total = 0;
  for (const Factor& factor : factors) total += best_vertex(factor, direction).first;
  return total;
}

Vector Polytope::farthest(const Eigen::Ref<const Vector>& direction) const {
  Vector point(dimension());
  for (const Factor& factor : factors) {
    point(factor.axes) = factor.vertices.row(best_vertex(factor, direction).second);
  }
  return point;
}

}  // namespace ltlpc::solver
