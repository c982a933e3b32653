// The statement `initial`.
#include "arguments.hpp"
#include "declarations.hpp"
#include "ltlpc/grammar/spelling.hpp"
#include "ltlpc/solver/facets.hpp"
#include "product_set.hpp"

namespace ltlpc::compiler::declared {
namespace {

using grammar::counted;
using grammar::Expression;

/// A matrix with this many columns. A plain vector is one row or one column, whichever fits.
Matrix with_columns(const Expression& expression, Index columns, std::string_view each,
                    Evaluator& evaluate) {
  Array array = evaluate.array(expression);
  if (array.is_vector && columns == 1) array.entries.transposeInPlace();
  if (array.entries.cols() != columns) {
    evaluate.reporter().fail(expression.span, "this needs {}, one for each {}, but has {}",
                             counted(columns, "column"), each, array.entries.cols());
  }
  return array.entries;
}

/// The extreme points p are those whose rows p·x - t ≤ 0 are not redundant.
solver::Polytope hull(const Expression& given, Index states, Evaluator& evaluate) {
  constexpr Index most = 2000;
  const Matrix points = with_columns(given, states, "state", evaluate);
  if (points.rows() > most)
    evaluate.reporter().fail(given.span, "this passes the limit of {} points", most);
  // Inner points only cost time, and in many dimensions they are rare and slow to find.
  constexpr Index most_pruned = 16;
  if (states > most_pruned) return solver::Polytope::hull(points);
  solver::Polyhedron cone{Rows::Constant(points.rows(), states + 1, -1),
                          Vector::Zero(points.rows())};
  cone.H.leftCols(states) = points;
  return solver::Polytope::hull(solver::without_redundant_rows(cone).H.leftCols(states));
}

solver::Polytope halfspaces(const Expression& call, const Arguments& arguments, Index states,
                            Evaluator& evaluate) {
  solver::Polyhedron set{with_columns(arguments["H"], states, "state", evaluate), {}};
  set.b = evaluate.vector(arguments["b"], set.H.rows(), "row of H");
  return product_of(set, call.span, "the initial set", evaluate.reporter());
}

}  // namespace

solver::Polytope initial(const Expression& call, Index states, Evaluator& evaluate) {
  const Arguments arguments(call,
                            {{"point", {"x"}, {}},
                             {"box", {"lower", "upper"}, {}},
                             {"hull", {"points"}, {}},
                             {"halfspaces", {"H", "b"}, {}}},
                            evaluate.reporter());
  if (call.text == "halfspaces") return halfspaces(call, arguments, states, evaluate);
  if (call.text == "hull") return hull(arguments["points"], states, evaluate);
  const bool point = call.text == "point";
  const Vector lower = evaluate.vector(arguments[point ? "x" : "lower"], states, "state");
  const Vector upper = point ? lower : evaluate.vector(arguments["upper"], states, "state");
  if ((lower.array() > upper.array()).any()) {
    evaluate.reporter().fail(call.span,
                             "this box is empty; put each lower end at or below its upper");
  }
  return solver::Polytope::box(lower, upper);
}

}  // namespace ltlpc::compiler::declared
