#pragma once

#include <span>
#include <vector>

#include "exact/rough.hpp"
#include "facets/sums.hpp"

namespace ltlpc::solver::facets {

/// The rows of a great many small sums, in a tree of boxes, so that a point need not meet them all.
class RowTree {
 public:
  RowTree(const Sums& sums, const Table<Ball>& table);

  /// The sums that are not in the tree.
  [[nodiscard]] const std::vector<Index>& others() const { return others_; }

  /// Appends the sums in the tree that may not be negative at z, in no order and with repeats. With
  /// `one_will_do`, a sum that is surely positive stands for all that are not much larger. Returns
  /// the number of boxes looked at.
  Index collect(std::span<const exact::Rough> z, bool one_will_do, std::vector<Index>& found) const;

  /// Other sums with rows that are much like a pick's, in rising order. None if it is not in the
  /// tree.
  [[nodiscard]] std::vector<Index> around(const Pick& pick) const;

 private:
  struct Query;

  void build(std::span<Index> leaves, const Rows& boxes, const std::vector<Index>& owners);

  const Sums& sums_;
  std::vector<Index> others_;
  /// In preorder: a node with n leaves has the nodes of its first n/2 right after it. Each row
  /// holds a box's centre and then its half-widths.
  Rows boxes_;
  /// For each node, the sum of one of its leaves.
  std::vector<Index> owners_;
  /// For each sum, the node of each of its picks.
  std::vector<std::vector<Index>> nodes_;
  /// For each column, the reciprocal of its largest entry.
  Eigen::RowVectorXd weights_;
};

}  // namespace ltlpc::solver::facets
