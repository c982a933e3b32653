#include "assumptions.hpp"

#include <cmath>
#include <limits>

#include "product_set.hpp"

namespace ltlpc::compiler {
namespace {

struct HalfSpace {
  Vector normal;
  double limit = 0;
  bool strict = false;
  grammar::Span span;
};

/// A comparison of u - rest and rest, as one of u.
HalfSpace on_inputs(const FormulaPool::Entry& entry, const Vector& rest, const Reporter& reporter) {
  const Comparison& comparison = entry.node.comparison;
  Vector normal = Vector::Zero(rest.size());
  for (const Term& term : comparison.terms) {
    if (term.kind != Term::Kind::input || term.lag > 0) {
      reporter.fail(entry.node.span,
                    "`assume` limits the inputs at one instant; put a limit on an output or on "
                    "`prev` in the property, as in `G[1,50] premise -> G[1,50] requirement`");
    }
    normal[term.signal] = term.coefficient;
  }
  Vector on_rest = -normal;
  for (const Term& term : entry.input_rests) on_rest[term.signal] += term.coefficient;
  const double limit = comparison.limit - on_rest.dot(rest);
  if (!std::isfinite(limit)) reporter.fail(entry.node.span, "this overflows; use smaller numbers");
  // Among doubles, a strict limit is the closed one just below it.
  const double closed = std::nextafter(limit, std::numeric_limits<double>::lowest());
  return {normal, comparison.strict ? closed : limit, comparison.strict, entry.node.span};
}

void check_rest(const HalfSpace& half, const Vector& rest, const Reporter& reporter) {
  // Rest values 0.1 and 0.2 meet u1 + u2 <= 0.3, although their doubles do not.
  const double rounding = half.strict ? 0 : 1e-15 * half.normal.cwiseAbs().dot(rest.cwiseAbs());
  if (half.normal.dot(rest) > half.limit + rounding) {
    reporter.fail(half.span,
                  "the inputs' rest values break this assumption; give each input a "
                  "`rest` that meets it");
  }
}

solver::Polytope within(const solver::Polyhedron& assumed, const Vector& lower, const Vector& upper,
                        grammar::Span span, std::string_view what, const Reporter& reporter) {
  if (assumed.b.size() == 0) return solver::Polytope::box(lower, upper);
  const Index inputs = lower.size();
  const Index rows = assumed.b.size() + 2 * inputs;
  solver::Polyhedron all{Rows(rows, inputs), Vector(rows)};
  all.H << assumed.H, Rows::Identity(inputs, inputs), -Rows::Identity(inputs, inputs);
  all.b << assumed.b, upper, -lower;
  return product_of(all, span, what, reporter);
}

}  // namespace

solver::Polytope Specification::inputs_within(const Vector& lower, const Vector& upper) const {
  return within(assumptions, lower, upper, inputs.front().span,
                "the set of inputs that meet both the assumptions and the test ranges",
                Reporter(source));
}

void apply_assumptions(const std::vector<Assumption>& assumptions, const FormulaPool& pool,
                       const Reporter& reporter, Specification& spec) {
  constexpr Index most = 200;
  const Vector rest = spec.rest();
  const Index inputs = rest.size();
  std::vector<HalfSpace> halves;
  for (const auto& [formula, span] : assumptions) {
    if (formula.temporal)
      reporter.fail(span, "an assumption holds at each instant; remove its temporal operator");
    for (const FormulaPool::Entry& entry : pool.extract(formula, span)) {
      if (entry.node.kind == Node::Kind::any) {
        reporter.fail(
            entry.node.span,
            "an assumption must be convex; make this a premise of the property, with `->`");
      }
      if (entry.node.kind == Node::Kind::comparison)
        halves.push_back(on_inputs(entry, rest, reporter));
    }
    if (std::ssize(halves) > most)
      reporter.fail(span, "this passes the limit of {} assumed inequalities", most);
  }

  const Index count = std::ssize(halves);
  spec.assumptions = {Rows(count, inputs), Vector(count)};
  for (Index row = 0; row < count; ++row) {
    spec.assumptions.H.row(row) = halves[row].normal;
    spec.assumptions.b[row] = halves[row].limit;
  }
  Vector lower(inputs);
  Vector upper(inputs);
  for (Index i = 0; i < inputs; ++i) {
    lower[i] = spec.inputs[i].lower;
    upper[i] = spec.inputs[i].upper;
  }
  spec.input_set = within(spec.assumptions, lower, upper,
                          halves.empty() ? grammar::Span{} : assumptions.back().span,
                          "the set of inputs that meet the assumptions", reporter);
  for (const HalfSpace& half : halves) {
    if (spec.initial_set.dimension() == 0) check_rest(half, rest, reporter);
  }
  for (solver::Polytope::Factor& factor : spec.input_set.factors) {
    factor.vertices.rowwise() -= rest(factor.axes).transpose();
  }
}

}  // namespace ltlpc::compiler
