#pragma once

#include "exact/adaptive_table.hpp"

namespace ltlpc::solver::facets {

/// Receives cells one after another, each by its changes from the last.
class CellVisitor {
 public:
  virtual ~CellVisitor() = default;
  /// From now on the cell lies on this side of a hyperplane. Before the first cell all are set.
  virtual void set(Index plane, bool positive) = 0;
  /// Takes the cell and its opposite.
  virtual void visit() = 0;
};

/// The number of parts in which visit_cells() gives the cells.
[[nodiscard]] Index cell_parts(const exact::AdaptiveTable& normals);

/// One part of the cells into which hyperplanes through the origin cut the space. Over all parts,
/// each pair of opposite cells comes once, however degenerate the arrangement.
///
/// `normals` has one row for each hyperplane, and full column rank. Its first row is zero past the
/// first entry, and no other row is.
void visit_cells(const exact::AdaptiveTable& normals, Index part, CellVisitor& visitor);

}  // namespace ltlpc::solver::facets
