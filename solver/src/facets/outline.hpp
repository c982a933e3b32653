#pragma once

#include <cstdint>
#include <vector>

#include "facets/cone.hpp"
#include "facets/probe.hpp"

namespace ltlpc::solver::facets {

/// A facet of the cone, under one of its names, and a key that all its names share.
struct Facet {
  Pick pick;
  std::uint64_t key = 0;
};

/// The boundary of one facet: its extreme rays, and the facets across its ridges.
struct Outline {
  struct Ray {
    std::uint64_t key = 0;
    /// The cuts that are zero on it, in rising order.
    std::vector<Index> tight;
  };
  /// Inequalities that suffice to cut the facet out of its hyperplane.
  std::vector<Cut> cuts;
  std::vector<Ray> rays;
  std::vector<Facet> neighbours;
};

/// Some facet of a cone that has an interior, and two dimensions or more.
[[nodiscard]] Facet first_facet(const Cone& cone, Budget& budget);

[[nodiscard]] Outline outline(const Cone& cone, const Pick& facet, Budget& budget);

}  // namespace ltlpc::solver::facets
