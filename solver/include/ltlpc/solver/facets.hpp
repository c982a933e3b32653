#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "ltlpc/solver/execution.hpp"
#include "ltlpc/solver/polyhedron.hpp"
#include "ltlpc/solver/support_set.hpp"

namespace ltlpc::solver {

/// An affine map whose coefficients are entries of A^j·s. They are given by that formula, because
/// rounding them would turn rows that only touch a set into facets, and split its vertices.
struct PowerMap {
  /// One coordinate of the image of x.
  struct Entry {
    /// If not negative, the entry has (A^power·seeds.col(seed))·x[column ...].
    Index power = -1;
    Index seed = 0;
    /// If not negative while `power` is, the entry has x[column].
    Index column = -1;
    double constant = 0;
  };

  /// The length of x.
  Index dimension = 0;
  Matrix A;
  Matrix seeds;
  std::function<Entry(Index)> entry;

  [[nodiscard]] static PowerMap identity(Index dimension);
};

enum class SetKind { bounded, unbounded, empty, everything };

[[nodiscard]] std::string_view to_string(SetKind kind);

/// A polyhedron with no redundant row.
///
/// An empty set is the one row 0 ≤ -1, and the whole space has no row. A flat set starts with its
/// equations, in reduced echelon form, each as two opposite rows. The other rows, and the
/// generators, are in lexicographic order. Each number is the exact one rounded to nearest.
struct Description {
  SetKind kind = SetKind::everything;
  Polyhedron inequalities;
  /// The number of equations; they take up twice as many rows.
  Index equations = 0;
  /// Rays are scaled to a largest entry of ±1.
  std::optional<Generators> generators;
};

struct DescribeOptions {
  /// Also list the vertices, rays and lines.
  bool generators = false;
  /// More facets than this, or more vertices and rays, are a LimitError.
  Index max_facets = 1'000'000;
  Execution execution;
};

/// The closure of {x : map(x) is in the set}, by its facets.
///
/// Every decision is that of exact arithmetic on the doubles given, with one exception: the last
/// steps of a chain are left out when together they are below 1e-13 of the rest in every
/// coordinate. A strict bound counts as closed, unless it has a row 0 < 0.
[[nodiscard]] Description describe(const SupportSet& set, const PowerMap& map,
                                   const DescribeOptions& options = {});

/// The same for a list of inequalities. The facets that remain keep their scale.
[[nodiscard]] Description describe(const Polyhedron& set, const DescribeOptions& options = {});

/// The same set with no redundant row, whatever the order and scale of the rows.
[[nodiscard]] Polyhedron without_redundant_rows(const Polyhedron& set);

}  // namespace ltlpc::solver
