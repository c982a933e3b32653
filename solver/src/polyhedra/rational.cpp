#include "polyhedra/rational.hpp"

#include <cmath>
#include <limits>
#include <stdexcept>

#include "ltlpc/solver/execution.hpp"

namespace ltlpc::solver {

double nearest(const mpq_class& value) {
  if (abs(value) >= std::numeric_limits<double>::max()) {
    throw LimitError("a coordinate overflows; use smaller numbers or other units");
  }
  const double inner = value.get_d();
  const double outer = std::nextafter(inner, sgn(value) < 0 ? -HUGE_VAL : HUGE_VAL);
  return abs(value - inner) <= abs(outer - value) ? inner : outer;
}

Rows nearest(const RationalRows& rows, Index columns) {
  Rows result(std::ssize(rows), columns);
  for (Index i = 0; i < result.rows(); ++i) {
    for (Index k = 0; k < columns; ++k) result(i, k) = nearest(rows[i][k]);
  }
  return result;
}

RationalRows rationals(const Rows& rows) {
  if (!rows.allFinite()) throw std::invalid_argument("a polyhedron needs finite numbers");
  RationalRows result;
  for (const auto& row : rows.rowwise()) result.emplace_back(row.begin(), row.end());
  return result;
}

}  // namespace ltlpc::solver
