#include "ltlpc/solver/polyhedron.hpp"

#include "polyhedra/cdd.hpp"

namespace ltlpc::solver {

Generators generators(const Polyhedron& set) {
  const Index dimension = set.H.cols();
  Rows rows(set.H.rows(), dimension + 1);
  if (rows.rows() > 0) rows << set.H, set.b;
  const cdd::ExactGenerators exact = cdd::generators(rationals(rows), dimension);
  return {nearest(exact.vertices, dimension), nearest(exact.rays, dimension),
          nearest(exact.lines, dimension)};
}

}  // namespace ltlpc::solver
