#include "product_set.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace ltlpc::compiler {
namespace {

/// For each axis, the first axis of its group.
std::vector<Index> groups_of(const Rows& H) {
  std::vector<Index> group(H.cols());
  std::ranges::iota(group, 0);
  for (Index row = 0; row < H.rows(); ++row) {
    Index joined = -1;
    for (Index axis = 0; axis < H.cols(); ++axis) {
      if (H(row, axis) == 0 || group[axis] == joined) continue;
      const Index other = group[axis];
      if (joined >= 0)
        std::ranges::replace(group, std::max(joined, other), std::min(joined, other));
      joined = group[axis];
    }
  }
  return group;
}

/// McMullen's bound on the vertices of a polytope with this many facets and dimensions.
double most_vertices(std::size_t facets, std::size_t dimension) {
  const auto choose = [](std::size_t n, std::size_t k) {
    double count = 1;
    for (std::size_t i = 0; i < k; ++i)
      count *= static_cast<double>(n - i) / static_cast<double>(i + 1);
    return count;
  };
  if (facets <= dimension) return 1;
  return choose(facets - (dimension + 1) / 2, dimension / 2) +
         choose(facets - dimension / 2 - 1, (dimension - 1) / 2);
}

}  // namespace

solver::Polytope product_of(const solver::Polyhedron& set, grammar::Span span,
                            std::string_view what, const Reporter& reporter) {
  constexpr std::size_t row_limit = 200;
  constexpr double vertex_limit = 20'000;
  const auto empty = [&] { reporter.fail(span, "{} is empty; loosen its limits", what); };
  std::map<Index, std::vector<Index>> axes_of;
  std::map<Index, std::vector<Index>> rows_of;
  const std::vector<Index> group = groups_of(set.H);
  for (Index axis = 0; axis < set.H.cols(); ++axis) axes_of[group[axis]].push_back(axis);
  for (Index row = 0; row < set.H.rows(); ++row) {
    Index axis = 0;
    if (set.H.row(row).cwiseAbs().maxCoeff(&axis) > 0) {
      rows_of[group[axis]].push_back(row);
    } else if (set.b[row] < 0) {
      empty();
    }
  }
  solver::Polytope product;
  for (const auto& [first, axes] : axes_of) {
    const std::vector<Index>& rows = rows_of[first];
    if (rows.size() > row_limit || most_vertices(rows.size(), axes.size()) > vertex_limit) {
      reporter.fail(
          span,
          "{} ties {} coordinates by {} inequalities, past the limit of {} inequalities or {} "
          "possible vertices; describe it more simply",
          what, axes.size(), rows.size(), row_limit, vertex_limit);
    }
    solver::Generators corners = solver::generators({set.H(rows, axes), set.b(rows)});
    if (corners.vertices.rows() == 0) empty();
    if (corners.rays.rows() + corners.lines.rows() > 0) {
      reporter.fail(span, "{} is unbounded; limit it in every direction", what);
    }
    for (auto& factor : solver::Polytope::hull(std::move(corners.vertices)).factors) {
      for (Index& axis : factor.axes) axis = axes[axis];
      product.factors.push_back(std::move(factor));
    }
  }
  return product;
}

}  // namespace ltlpc::compiler
