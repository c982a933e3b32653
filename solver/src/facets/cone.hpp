#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <vector>

#include "exact/adaptive_table.hpp"
#include "exact/echelon.hpp"
#include "facets/row_tree.hpp"
#include "facets/sums.hpp"

namespace ltlpc::solver::facets {

/// Sums together with their numbers.
///
/// The *frame* has coordinates in which the cone holds no line, and that suit doubles. Its table
/// has the rows of the sums, and after them one row for each of columns(), which gives that entry
/// of z. The other entries of z are taken to be 0.
class Cone {
 public:
  Cone(const Sums& sums, std::function<Table<Wide>(std::size_t level)> build);

  [[nodiscard]] const Sums& sums() const { return sums_; }
  /// The table in the caller's coordinates, and its residues.
  [[nodiscard]] const exact::AdaptiveTable& rows() const { return rows_; }
  [[nodiscard]] const Table<Residue>& residues() const { return residues_; }
  /// The table may go on with equations in reduced echelon form, whose pivots no other row has.
  [[nodiscard]] Index first_equation() const { return std::ssize(sums_.entries); }

  [[nodiscard]] const exact::AdaptiveTable& frame() const { return frame_; }
  [[nodiscard]] const std::vector<Index>& columns() const { return columns_; }
  /// In the frame.
  [[nodiscard]] const RowTree& tree() const;
  /// That of the frame.
  [[nodiscard]] Index dimension() const { return std::ssize(columns_); }

  /// The span of all inequalities, for either rows() or residues(). Its pivots are columns().
  template <class T>
  [[nodiscard]] exact::Echelon<T> span(const Table<T>& table) const {
    exact::Echelon<T> result(table.columns());
    for (Index summand = 0; summand < std::ssize(sums_.summands); ++summand) {
      for (Index vertex = 1; vertex < sums_.shape(summand).count(); ++vertex) {
        result.add(sums_.edge(table, summand, 0, vertex));
      }
    }
    // The steps contain the origin, so their edges span them.
    for (const Sum& sum : sums_.sums) {
      std::vector<T> row(table[sum.fixed].begin(), table[sum.fixed].end());
      for (Index j = sum.steps; j < sum.size(); ++j)
        sums_.add_vertex(table, sum.summand(j), 0, row);
      result.add(row);
    }
    return result;
  }

 private:
  [[nodiscard]] Table<Wide> make_frame(std::size_t level) const;

  const Sums& sums_;
  exact::AdaptiveTable rows_;
  Table<Residue> residues_;
  std::vector<Index> columns_;
  exact::AdaptiveTable frame_;
  mutable std::mutex mutex_;
  mutable std::optional<RowTree> tree_;
};

}  // namespace ltlpc::solver::facets
