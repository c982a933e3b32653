#include "facets/vertices.hpp"

#include <fmt/format.h>

#include <map>

#include "exact/dual_basis.hpp"
#include "facets/rounding.hpp"
#include "facets/walk.hpp"

namespace ltlpc::solver::facets {
namespace {

using WidePoint = std::vector<Wide>;

/// Vertices and rays as doubles, one after another.
struct Found {
  std::vector<double> vertices;
  std::vector<double> rays;
};

/// Appends z/scale, without its last entry.
void append_point(const WidePoint& z, const Wide& scale, std::vector<double>& points) {
  const Wide factor = scale.inverse();
  for (std::size_t k = 0; k + 1 < z.size(); ++k) {
    points.push_back((z[k] * factor).nearest() + 0.0);
    if (!std::isfinite(points.back())) {
      throw LimitError("a vertex overflows; use a shorter horizon or other units");
    }
  }
}

/// The size of the largest entry.
Wide largest(const WidePoint& z) {
  Wide most;
  for (const Wide& x : z) {
    const Wide size = x.sign() < 0 ? -x : x;
    if ((size - most).sign() > 0) most = size;
  }
  return most;
}

/// Sets the entries that the equations determine. `table` is in the coordinates of `from`.
void solve_equations(const Cone& cone, const Table<Wide>& table, const WidePoint& from,
                     WidePoint& z) {
  for (Index row = cone.first_equation(); row < cone.residues().rows(); ++row) {
    z[exact::leading(cone.residues()[row])] = -exact::dot(table[row], from);
  }
}

/// From the frame to the caller's coordinates.
WidePoint lift(const Cone& cone, const Table<Wide>& frame, const WidePoint& in_frame) {
  WidePoint z(cone.residues().columns());
  for (Index k = 0; k < cone.dimension(); ++k) {
    z[cone.columns()[k]] = exact::dot(frame[cone.residues().rows() + k], in_frame);
  }
  solve_equations(cone, frame, in_frame, z);
  return z;
}

/// Solves for the rays of a stop from the inequalities that meet there, at full precision.
Found solve(const Cone& cone, const Table<Wide>& frame, const Walk::Stop& stop) {
  exact::DualBasis<Wide> hyperplane(cone.dimension());
  hyperplane.confine(cone.sums().row(frame, stop.pick));
  std::map<Index, WidePoint> rows;
  const auto row = [&](Index cut) -> const WidePoint& {
    if (!rows.contains(cut)) rows[cut] = stop.outline.cuts[cut].row(cone.sums(), frame);
    return rows[cut];
  };
  Found found;
  for (const Outline::Ray& ray : stop.outline.rays) {
    exact::DualBasis<Wide> basis = hyperplane;
    for (auto cut = ray.tight.begin(); basis.size() > 1; ++cut) basis.confine(row(*cut));
    const std::span<const Wide> line = basis[0];
    const WidePoint z = lift(cone, frame, WidePoint(line.begin(), line.end()));
    if (!z.back().is_zero()) {
      append_point(z, z.back(), found.vertices);
      continue;
    }
    Index slack = 0;
    while (std::ranges::binary_search(ray.tight, slack)) ++slack;
    append_point(z, exact::dot(line, row(slack)).sign() < 0 ? largest(z) : -largest(z), found.rays);
  }
  return found;
}

/// One line for each coordinate that neither an inequality nor an equation has as its pivot.
std::vector<double> lines(const Cone& cone, const Table<Wide>& rows) {
  std::vector<bool> pivot(rows.columns());
  for (const Index column : cone.columns()) pivot[column] = true;
  for (Index row = cone.first_equation(); row < rows.rows(); ++row) {
    pivot[exact::leading(rows[row])] = true;
  }
  std::vector<double> found;
  if (!std::ranges::contains(pivot, false)) return found;
  const exact::Echelon<Wide> span = cone.span(rows);
  for (Index column = 0; column < rows.columns(); ++column) {
    if (pivot[column]) continue;
    WidePoint z(rows.columns());
    z[column] = Wide(1.0);
    for (Index i = 0; i < span.rank(); ++i) z[span.pivots()[i]] = -span.rows()(i, column);
    solve_equations(cone, rows, WidePoint(z), z);
    append_point(z, largest(z), found);
  }
  return found;
}

Rows to_rows(const RowStore& store, Index width) {
  const std::vector<const double*> sorted = store.sorted();
  Rows rows(std::ssize(sorted), width);
  for (Index i = 0; i < rows.rows(); ++i) std::copy_n(sorted[i], width, rows.row(i).data());
  return rows;
}

/// Walks over all facets. Gives up as soon as those visited show that the rest would take too long.
void walk_vertices(const Cone& cone, Index facets, const DescribeOptions& options,
                   RowStore& vertices, RowStore& rays) {
  const double allowed = Budget::for_facets(options.max_facets) / 4;
  Budget budget(allowed);
  Walk walk(cone, true, budget);
  while (!walk.finished()) {
    const std::vector<Walk::Stop> stops = walk.advance(options.execution, Budget::glance);
    std::vector<Found> found(stops.size());
    options.execution.for_each(stops.size(), [&](std::size_t i) {
      if (stops[i].outline.rays.empty()) return;
      found[i] = cone.frame().attempt_wide(
          [&](const Table<Wide>& frame) { return solve(cone, frame, stops[i]); });
    });
    for (Found& some : found) {
      vertices.add(std::move(some.vertices));
      rays.add(std::move(some.rays));
    }
    if (vertices.size() + rays.size() > options.max_facets) {
      throw LimitError(fmt::format("the set has more than the limit of {} vertices (--max-facets)",
                                   options.max_facets));
    }
    const double done = static_cast<double>(walk.visited()) / static_cast<double>(facets + 1);
    if (budget.spent() > Budget::glance && budget.spent() > allowed * done)
      throw Budget::Exhausted();
    options.execution.report("vertices", std::min(done, 1.0));
  }
}

}  // namespace

Generators list_generators(const Cone& cone, Index facets, const DescribeOptions& options) {
  const Index width = cone.residues().columns() - 1;
  if (width == 0) return {Rows(1, 0), Rows(0, 0), Rows(0, 0)};
  RowStore vertices(width);
  RowStore rays(width);
  RowStore spanning(width);
  if (cone.dimension() == 1) {
    vertices.add(cone.frame().attempt_wide([&](const Table<Wide>& frame) {
      const WidePoint z = lift(cone, frame, {Wide(1.0)});
      std::vector<double> point;
      append_point(z, z.back(), point);
      return point;
    }));
  } else {
    try {
      walk_vertices(cone, facets, options, vertices, rays);
    } catch (const Budget::Exhausted&) {
      throw LimitError(fmt::format(
          "the vertices of these {} facets in {} dimensions are too many to list; ask for the "
          "facets alone",
          facets, cone.dimension() - 1));
    }
  }
  spanning.add(
      cone.rows().attempt_wide([&](const Table<Wide>& rows) { return lines(cone, rows); }));
  return {to_rows(vertices, width), to_rows(rays, width), to_rows(spanning, width)};
}

}  // namespace ltlpc::solver::facets
