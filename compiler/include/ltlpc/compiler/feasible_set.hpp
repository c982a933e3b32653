#pragma once

#include "ltlpc/compiler/specification.hpp"
#include "ltlpc/solver/facets.hpp"

namespace ltlpc::compiler {

struct CompileOptions {
  /// Also list the vertices, rays and lines.
  bool generators = false;
  /// A larger set is a LimitError.
  Index max_facets = 1'000'000;
  /// For an always with no end: the share of each limit's distance from rest that may be given up.
  double tolerance = 1e-4;
  solver::Execution execution;
};

/// The parameters of the declared model that satisfy a convex property: its kind, its inequalities
/// with no redundant row, and its generators if they were asked for.
///
/// For an always with no end, the result lies inside the true set, and holds the true set of the
/// same property with each limit moved towards rest by `tolerance` of its distance.
///
/// Throws SourceError if there is no model, if the property is not convex, or if no such set can be
/// guaranteed; and LimitError if the set is too large.
[[nodiscard]] solver::Description feasible_set(const Specification& spec, const Property& property,
                                               const CompileOptions& options = {});

/// Lemma 4 multiplied out. Split the parameters into c, the rows of C one after another, and d, the
/// rest in their order. The property holds from the state x exactly when
///
///     ((I ⊗ xᵀ) N + K) c + D d ≤ b.
///
/// A comparison at time t has a row for each sequence of vertices of the input set. Left out of the
/// sequence are the inputs that the delay holds back, and the present one unless it acts at once.
struct Lemma4 {
  Rows N;
  Rows K;
  Rows D;
  Vector b;
  /// Lemma 5: those rows over the parameters, for each vertex of the initial set in turn.
  solver::Polyhedron inequalities;
};

/// Throws as feasible_set does; an always with no end is a SourceError.
[[nodiscard]] Lemma4 lemma4(const Specification& spec, const Property& property,
                            Index max_rows = CompileOptions().max_facets);

}  // namespace ltlpc::compiler
