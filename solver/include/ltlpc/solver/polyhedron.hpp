#pragma once

#include "ltlpc/solver/linear.hpp"

namespace ltlpc::solver {

/// The set {x : Hx ≤ b}. It may be empty, flat or unbounded; with no rows it is the whole space.
struct Polyhedron {
  Rows H;
  Vector b;
};

/// The set conv(vertices) + cone(rays) + span(lines). It is empty when there is no vertex.
struct Generators {
  Rows vertices;
  Rows rays;
  Rows lines;
};

/// The same set by its generators, each once, converted in exact arithmetic and then rounded.
[[nodiscard]] Generators generators(const Polyhedron& set);

}  // namespace ltlpc::solver
