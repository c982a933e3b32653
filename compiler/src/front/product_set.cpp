#include "product_set.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace ltlpc::compiler {
namespace {

/// For each axis, the first axis of its group.
std::vector<Index> groups_of(const Rows& H) {
  std::vector<Index> group(H.cols());
  std::iota(group.begin(), group.end(), 0);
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

}  // namespace

solver::Polytope product_of(const solver::Polyhedron& set, grammar::Span span,
                            std::string_view what, const Reporter& reporter) {
  constexpr std::size_t most_tied = 10;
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
    if (axes.size() > most_tied) {
      reporter.fail(span, "{} ties {} coordinates together, past the limit of {}", what,
                    axes.size(), most_tied);
    }
    const std::vector<Index>& rows = rows_of[first];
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
