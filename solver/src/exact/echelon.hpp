#pragma once

#include <vector>

#include "exact/table.hpp"

namespace ltlpc::solver::exact {

/// The span of some rows in reduced row echelon form, which does not depend on their order or
/// scale.
template <class T>
class Echelon {
 public:
  explicit Echelon(Index columns) : rows_(0, columns) {}

  [[nodiscard]] Index rank() const { return rows_.rows(); }
  /// Row i has a 1 at pivots()[i], and the others a 0. They come in the order added.
  [[nodiscard]] const Table<T>& rows() const { return rows_; }
  [[nodiscard]] const std::vector<Index>& pivots() const { return pivots_; }

  /// Subtracts from `row` the member of the span that agrees with it at the pivots.
  void reduce(std::span<T> row) const {
    for (Index i = 0; i < rank(); ++i) add_multiple(row, -row[pivots_[i]], rows_[i]);
  }

  /// Widens the span by a row; false if it was inside already.
  bool add(Row<T> row) {
    if (rank() == rows_.columns()) return false;
    std::vector<T> rest(row.begin(), row.end());
    reduce(rest);
    const Index pivot = leading(rest);
    if (pivot == rows_.columns()) return false;
    const T scale = rest[pivot].inverse();
    for (T& x : rest) x = x * scale;
    for (Index i = 0; i < rank(); ++i) add_multiple(rows_.edit(i), -rows_(i, pivot), rest);
    rows_.append(rest);
    pivots_.push_back(pivot);
    return true;
  }

 private:
  Table<T> rows_;
  std::vector<Index> pivots_;
};

}  // namespace ltlpc::solver::exact
