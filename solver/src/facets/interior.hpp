#pragma once

#include <optional>
#include <vector>

#include "facets/cone.hpp"
#include "facets/probe.hpp"

/// What linear programs can tell of a cone. All but equations() expect one that has an interior.
namespace ltlpc::solver::facets {

/// Independent picks that are zero on the whole cone, and that span all such.
[[nodiscard]] std::vector<Pick> equations(const Cone& cone, Budget& budget);

/// A point in general position inside the cone.
template <class T>
[[nodiscard]] std::vector<T> interior_point(const System<T>& system);

/// Whether the set has no ray, lines apart.
[[nodiscard]] bool has_no_ray(const Cone& cone, Budget& budget);

/// Whether a pick gives a facet of the cone.
[[nodiscard]] bool is_facet(const Cone& cone, const Pick& pick, Budget& budget);

/// Whether some vertex of the sum starts with these choices.
[[nodiscard]] bool starts_a_vertex(const Cone& cone, const Pick& pick, Budget& budget);

/// Whether a sum says h(x) ≤ b, where h is the support function of its steps and b is positive.
/// That is the polar of a polytope that holds the origin, with a facet for each other vertex of it.
[[nodiscard]] bool is_polar(const Cone& cone, Index sum);

/// A sufficient test that every vertex of a sum is a facet of its own, unless it is a constant.
[[nodiscard]] bool every_vertex_is_a_facet(const Cone& cone, Index sum, Budget& budget);

}  // namespace ltlpc::solver::facets
