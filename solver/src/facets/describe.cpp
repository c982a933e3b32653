#include <numeric>
#include <stdexcept>

#include "facets/gather.hpp"
#include "facets/image.hpp"
#include "facets/interior.hpp"
#include "facets/listing.hpp"
#include "facets/vertices.hpp"
#include "ltlpc/solver/facets.hpp"

namespace ltlpc::solver {
namespace facets {
namespace {

Description empty_set(Index dimension, const DescribeOptions& options) {
  Description result{SetKind::empty, {Rows::Zero(1, dimension), Vector::Constant(1, -1)}};
  if (options.generators) {
    result.generators = {Rows(0, dimension), Rows(0, dimension), Rows(0, dimension)};
  }
  return result;
}

/// The table with the equations used to eliminate one coordinate each, and then those equations.
Table<Wide> eliminate(const Sums& sums, Table<Wide> table, const std::vector<Pick>& picks) {
  exact::Echelon<Wide> equations(table.columns());
  for (const Pick& pick : picks) equations.add(sums.row(table, pick));
  for (Index i = 0; i < table.rows(); ++i) equations.reduce(table.edit(i));
  std::vector<Index> order(equations.rank());
  std::ranges::iota(order, 0);
  std::ranges::sort(order, {}, [&](Index i) { return equations.pivots()[i]; });
  for (const Index i : order) table.append(equations.rows()[i]);
  return table;
}

/// Each equation as two opposite inequalities, then the facets.
Polyhedron assemble(const Cone& cone, const RowStore& facets) {
  std::vector<double> equations;
  for (Index row = cone.first_equation(); row < cone.residues().rows(); ++row) {
    cone.rows().attempt_wide(
        [&](const Table<Wide>& rows) { append_inequality(rows[row], equations); });
  }
  const Index width = cone.residues().columns();
  const Index paired = 2 * std::ssize(equations) / width;
  const std::vector<const double*> sorted = facets.sorted();
  Polyhedron set{Rows(paired + std::ssize(sorted), width - 1), Vector(paired + std::ssize(sorted))};
  for (Index i = 0; i < set.b.size(); ++i) {
    const double* row = i < paired ? &equations[i / 2 * width] : sorted[i - paired];
    const double sign = i < paired && i % 2 == 1 ? -1 : 1;
    for (Index k = 0; k + 1 < width; ++k) set.H(i, k) = sign * row[k] + 0.0;
    set.b[i] = sign * row[width - 1] + 0.0;
  }
  return set;
}

/// Describes the set of a cone that has an interior.
Description describe_solid(const Cone& cone, const DescribeOptions& options) {
  Description result{.inequalities = assemble(cone, list_facets(cone, options)),
                     .equations = cone.residues().rows() - cone.first_equation()};
  const Index rows = result.inequalities.b.size();
  Budget budget(Budget::for_facets(options.max_facets));
  const bool has_line = cone.dimension() + result.equations < cone.residues().columns();
  if (rows > 0) {
    result.kind = !has_line && has_no_ray(cone, budget) ? SetKind::bounded : SetKind::unbounded;
  }
  if (options.generators) {
    result.generators = list_generators(cone, rows - 2 * result.equations, options);
  }
  return result;
}

Description describe_sums(const Sums& sums, const Cone& cone, const DescribeOptions& options) {
  double bound = 0;
  for (const Sum& sum : sums.sums) bound += most_vertices(sums, sum, cone.dimension());
  try {
    const bool oversized = bound > 1000 * static_cast<double>(options.max_facets);
    Budget budget(oversized ? Budget::glance : Budget::for_facets(options.max_facets));
    const std::vector<Pick> picks = equations(cone, budget);
    if (picks.empty()) return describe_solid(cone, options);
    const Cone flat(
        sums, [&](std::size_t level) { return eliminate(sums, cone.rows().wide(level), picks); });
    if (exact::all_zero(flat.residues()[Sums::horizon])) {
      return empty_set(cone.residues().columns() - 1, options);
    }
    return describe_solid(flat, options);
  } catch (const Budget::Exhausted&) {
    throw too_many_facets(bound, options.max_facets);
  }
}

}  // namespace
}  // namespace facets

PowerMap PowerMap::identity(Index dimension) {
  return {.dimension = dimension, .entry = [](Index i) { return Entry{.column = i}; }};
}

std::string_view to_string(SetKind kind) {
  constexpr std::array<std::string_view, 4> names{"bounded", "unbounded", "empty", "everything"};
  return names.at(static_cast<std::size_t>(kind));
}

Description describe(const SupportSet& set, const PowerMap& map, const DescribeOptions& options) {
  if (options.max_facets < 1) throw std::invalid_argument("the limit on facets must be positive");
  const std::optional<facets::Sums> sums = facets::gather(set, map, options.max_facets);
  if (!sums) return facets::empty_set(map.dimension, options);
  const facets::Cone cone(*sums, [&](std::size_t level) {
    return facets::image<exact::Wide>(set, map, sums->entries,
                                      exact::AdaptiveTable::bits.at(level));
  });
  return facets::describe_sums(*sums, cone, options);
}

Description describe(const Polyhedron& set, const DescribeOptions& options) {
  if (set.H.rows() != set.b.size()) {
    throw std::invalid_argument("a polyhedron needs one bound for each row");
  }
  SupportSet bounds{.chains = {{}}, .rows = set.H.sparseView(0, 0), .constants = -set.b};
  for (Index row = 0; row < set.b.size(); ++row) bounds.chains[0].bounds.push_back({.fixed = row});
  return describe(bounds, PowerMap::identity(set.H.cols()), options);
}

Polyhedron without_redundant_rows(const Polyhedron& set) { return describe(set).inequalities; }

}  // namespace ltlpc::solver
