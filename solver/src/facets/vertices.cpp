#include "facets/vertices.hpp"

#include <fmt/format.h>

#include <map>

#include "exact/dual_basis.hpp"
#include "facets/interior.hpp"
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

/// The set h(x) ≤ b, where h is the support function of a zonotope, has its vertices and rays on
/// the lines in which the hyperplanes normal to the segments meet: at b·v/h(v), for v along each.
class Polar {
 public:
  [[nodiscard]] static bool fits(const Cone& cone) {
    const Sums& sums = cone.sums();
    const auto intervals = [](const Shape& shape) { return shape.width() == 1; };
    return sums.sums.size() == 2 && std::ranges::all_of(sums.shapes, intervals) &&
           is_polar(cone, 1);
  }

  Polar(const Cone& cone, const Table<Wide>& rows)
      : sums_(cone.sums()),
        sum_(sums_.sums[1]),
        table_(sum_.steps + rows.columns(), cone.dimension() - 1),
        bound_(-rows[sum_.fixed].back()) {
    for (Index j = 0; j < sum_.steps; ++j) {
      const std::span<const Wide> row = rows[sums_.summands[sum_.summand(j)].row];
      bound_ = bound_ - support(j, row.back());
      for (Index k = 0; k < table_.columns(); ++k) table_(j, k) = row[cone.columns()[k]];
    }
    for (Index k = 0; k < table_.columns(); ++k) {
      table_(sum_.steps + cone.columns()[k], k) = Wide(1.0);
    }
  }

  /// Those on the lines whose first hyperplane is `plane`; for one dimension, all in part 0.
  [[nodiscard]] Found list(Index plane) const {
    Found found;
    if (table_.columns() > 1) {
      enter(table_, plane, found);
    } else if (plane == 0) {
      take(table_, found);
    }
    return found;
  }

 private:
  /// The largest value of a segment, whose row has this one.
  [[nodiscard]] Wide support(Index j, const Wide& value) const {
    const Table<Wide>& ends = sums_.shape(sum_.summand(j)).vertices<Wide>();
    return ends(value.sign() < 0 ? 0 : ends.rows() - 1, 0) * value;
  }

  /// Narrows a flat to a hyperplane, unless an earlier one gives the same. So each line comes once.
  /// A table has a column for each vector of the flat's basis: its segments' values, then itself.
  void enter(const Table<Wide>& flat, Index plane, Found& found) const {
    const Index pivot = exact::leading(flat[plane]);
    if (pivot == flat.columns() || sum_.steps - plane < flat.columns() - 1) return;
    const Wide scale = flat(plane, pivot).inverse();
    Table<Wide> next(flat.rows(), flat.columns() - 1);
    for (Index k = 0; k < next.columns(); ++k) {
      const Index from = k < pivot ? k : k + 1;
      const Wide factor = flat(plane, from) * scale;
      for (Index i = 0; i < next.rows(); ++i) next(i, k) = flat(i, from) - factor * flat(i, pivot);
    }
    for (Index earlier = 0; earlier < plane; ++earlier) {
      if (exact::all_zero(next[earlier]) && !exact::all_zero(flat[earlier])) return;
    }
    if (next.columns() == 1) return take(next, found);
    for (Index later = plane + 1; later < sum_.steps; ++later) enter(next, later, found);
  }

  void take(const Table<Wide>& line, Found& found) const {
    Wide up;
    Wide down;
    for (Index j = 0; j < sum_.steps; ++j) {
      up = up + support(j, line(j, 0));
      down = down + support(j, -line(j, 0));
    }
    WidePoint v;
    for (Index i = sum_.steps; i < line.rows(); ++i) v.push_back(line(i, 0) * bound_);
    append_point(v, up.is_zero() ? largest(v) : up, up.is_zero() ? found.rays : found.vertices);
    append_point(v, -(down.is_zero() ? largest(v) : down),
                 down.is_zero() ? found.rays : found.vertices);
  }

  const Sums& sums_;
  const Sum& sum_;
  Table<Wide> table_;
  Wide bound_;
};

void store(std::vector<Found> found, Index limit, RowStore& vertices, RowStore& rays) {
  for (Found& some : found) {
    vertices.add(std::move(some.vertices));
    rays.add(std::move(some.rays));
  }
  if (vertices.size() + rays.size() > limit) {
    throw LimitError(
        fmt::format("the set has more than the limit of {} vertices (--max-facets)", limit));
  }
}

/// There are no more lines than facets, and each is met with every segment.
void polar_vertices(const Cone& cone, Index facets, const DescribeOptions& options,
                    RowStore& vertices, RowStore& rays) {
  const Index planes = cone.sums().sums[1].steps;
  Budget(Budget::for_facets(options.max_facets) / 4)
      .spend(static_cast<double>(facets * planes * Wide::cost));
  std::vector<Found> found(planes);
  std::atomic<Index> done = 0;
  options.execution.for_each(found.size(), [&](std::size_t plane) {
    found[plane] = cone.rows().attempt_wide(
        [&](const Table<Wide>& rows) { return Polar(cone, rows).list(static_cast<Index>(plane)); });
    options.execution.report("vertices", static_cast<double>(++done) / static_cast<double>(planes));
  });
  store(std::move(found), options.max_facets, vertices, rays);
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
    store(std::move(found), options.max_facets, vertices, rays);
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
      (Polar::fits(cone) ? polar_vertices : walk_vertices)(cone, facets, options, vertices, rays);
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
