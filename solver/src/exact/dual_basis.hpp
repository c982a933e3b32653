#pragma once

#include <vector>

#include "exact/ball.hpp"
#include "exact/table.hpp"

namespace ltlpc::solver::exact {

/// A basis of a subspace, dual to some independent rows. Each vector is either taken by a row,
/// which is 1 on it while the other rows are 0, or free, with every row 0 on it.
template <class T>
class DualBasis {
 public:
  static constexpr Index none = -1;

  /// Of the whole space.
  explicit DualBasis(Index dimension) : vectors_(dimension, dimension), free_(dimension, 1) {
    const T one(1.0);
    for (Index i = 0; i < dimension; ++i) vectors_(i, i) = one;
  }

  [[nodiscard]] Index size() const { return vectors_.rows(); }
  [[nodiscard]] bool is_free(Index slot) const { return free_[slot] != 0; }
  [[nodiscard]] std::span<const T> operator[](Index slot) const { return vectors_[slot]; }

  [[nodiscard]] Index first_free() const {
    const auto found = std::ranges::find(free_, 1);
    return found == free_.end() ? none : found - free_.begin();
  }

  /// The row's value on each vector, until the next call.
  const std::vector<T>& values(Row<T> row) {
    values_.resize(size());
    for (Index i = 0; i < size(); ++i) values_[i] = dot(vectors_[i], row);
    return values_;
  }

  /// The free slot in which the row of values() does least harm to the accuracy; none if it depends
  /// on those in the basis.
  [[nodiscard]] Index best_free() const {
    Index best = none;
    for (Index i = 0; i < size(); ++i) {
      if (!is_free(i) || values_[i].is_zero()) continue;
      if (best == none || values_[i].exponent() > values_[best].exponent()) best = i;
    }
    return best;
  }

  /// Gives a slot to the row of values(), in place of any that held it.
  void exchange(Index slot) {
    const T scale = values_[slot].inverse();
    for (T& x : vectors_.edit(slot)) x = x * scale;
    for (Index i = 0; i < size(); ++i) {
      if (i != slot) add_multiple(vectors_.edit(i), -values_[i], vectors_[slot]);
    }
    free_[slot] = 0;
  }

  /// Gives the row a free slot, and returns it; none if the row depends on those in the basis.
  Index add(Row<T> row) {
    values(row);
    const Index slot = best_free();
    if (slot != none) exchange(slot);
    return slot;
  }

  /// Narrows a subspace with no taken vector to row·z = 0; false if it lay there already.
  bool confine(Row<T> row) {
    const Index slot = add(row);
    if (slot == none) return false;
    vectors_.erase(slot);
    free_.erase(free_.begin() + slot);
    return true;
  }

 private:
  Table<T> vectors_;
  std::vector<char> free_;
  std::vector<T> values_;
};

}  // namespace ltlpc::solver::exact
