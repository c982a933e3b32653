// The statements `model` and `initial`.
#include <cmath>
#include <numbers>

#include "arguments.hpp"
#include "declarations.hpp"
#include "limits.hpp"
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

double between(const Expression& expression, std::string_view rule, double low, double high,
               Evaluator& evaluate) {
  const double value = evaluate.number(expression);
  if (value <= low || value >= high) evaluate.reporter().fail(expression.span, "{}", rule);
  return value;
}

Basis state_space(const Arguments& arguments, Index inputs, Evaluator& evaluate) {
  const Reporter& reporter = evaluate.reporter();
  Matrix A = evaluate.array(arguments["A"]).entries;
  const Index states = A.rows();
  if (A.cols() != states) {
    reporter.fail(arguments["A"].span, "A must be square, but has {} and {}",
                  counted(states, "row"), counted(A.cols(), "column"));
  }
  if (states > max_states) {
    reporter.fail(arguments["A"].span, "A passes the limit of {} states", max_states);
  }
  Matrix B = with_columns(arguments["B"], inputs, "input", evaluate);
  if (B.rows() != states) {
    reporter.fail(arguments["B"].span, "B needs {}, as A has, but has {}", counted(states, "row"),
                  B.rows());
  }
  return {std::move(A), std::move(B), fmt::format("state_space with {}", counted(states, "state"))};
}

Basis basis(const std::string& kind, const Arguments& arguments, Index inputs,
            Evaluator& evaluate) {
  if (kind == "state_space") return state_space(arguments, inputs, evaluate);
  const Index order = evaluate.whole(arguments["order"], "the order", 1, max_states / inputs);
  if (kind == "fir") return Basis::fir(order, inputs);
  if (kind == "laguerre") {
    return Basis::laguerre(
        order,
        between(arguments["pole"], "the pole must lie strictly between -1 and 1", -1, 1, evaluate),
        inputs);
  }
  if (order % 2 != 0) {
    evaluate.reporter().fail(arguments["order"].span, "a Kautz order must be even; use {}",
                             order + 1);
  }
  const double radius = between(arguments["radius"], "the radius must be at least 0 and below 1",
                                -1e-300, 1, evaluate);
  const double angle =
      between(arguments["angle"], "the angle is in radians a sample, from -pi to pi",
              -std::numbers::pi - 1e-9, std::numbers::pi + 1e-9, evaluate);
  return Basis::kautz(order, radius, angle, inputs);
}

std::optional<Matrix> feedthrough(const Expression* given, Index inputs, Index outputs,
                                  Evaluator& evaluate) {
  if (is_word(given, "true")) return std::nullopt;
  if (given == nullptr || is_word(given, "false")) return Matrix::Zero(outputs, inputs);
  if (const Array array = evaluate.array(*given); array.entries.size() == 1 && !array.is_vector) {
    return Matrix::Constant(outputs, inputs, array.entries(0));
  }
  Matrix D = with_columns(*given, inputs, "input", evaluate);
  if (D.rows() != outputs) {
    evaluate.reporter().fail(given->span, "this needs {}, one for each output, but has {}",
                             counted(outputs, "row"), D.rows());
  }
  return D;
}

std::optional<Vector> offset(const Expression* given, Index outputs, Evaluator& evaluate) {
  if (is_word(given, "true")) return std::nullopt;
  if (given == nullptr || is_word(given, "false")) return Vector::Zero(outputs);
  return evaluate.vector(*given, outputs, "output");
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

std::optional<Model> model(const Expression& call, Index inputs, Index outputs,
                           Evaluator& evaluate) {
  const std::vector<std::string> common{"delay", "feedthrough", "offset"};
  const Arguments arguments(call,
                            {{"laguerre", {"order", "pole"}, common},
                             {"fir", {"order"}, common},
                             {"kautz", {"order", "radius", "angle"}, common},
                             {"state_space", {"A", "B"}, common},
                             {"linear", {}, {}}},
                            evaluate.reporter());
  if (call.text == "linear") return std::nullopt;
  const Expression* delay = arguments.find("delay");
  Model result{basis(call.text, arguments, inputs, evaluate),
               delay != nullptr ? evaluate.samples(*delay, "the delay", 0) : 0, outputs,
               feedthrough(arguments.find("feedthrough"), inputs, outputs, evaluate),
               offset(arguments.find("offset"), outputs, evaluate)};
  if (result.parameters() > max_parameters) {
    evaluate.reporter().fail(call.span, "this model has {} parameters, past the limit of {}",
                             result.parameters(), max_parameters);
  }
  return result;
}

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
