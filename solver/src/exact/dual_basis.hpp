#pragma once

#include <vector>

#include "exact/ball.hpp"
#include "exact/table.hpp"

namespace ltlpc::solver::exact {

/// A basis of the space, dual to some independent rows. Each vector is either taken by a row, which
/// is 1 on it while the other rows are 0, or free, with every row 0 on it.
template <class T>
class DualBasis {
 public:
  static constexpr Index none = -1;

  explicit DualBasis(Index dimension) : vectors_(dimension, dimension), free_(dimension, true) {
    for (Index i = 0; i < dimension; ++i) vectors_(i, i) = T(1.0);
  }

  [[nodiscard]] Index dimension() const { return vectors_.rows(); }
  [[nodiscard]] bool is_free(Index slot) const { return free_[slot]; }
  [[nodiscard]] std::span<const T> operator[](Index slot) const { return vectors_[slot]; }

  [[nodiscard]] Index first_free() const {
    const auto found = std::ranges::find(free_, true);
    return found == free_.end() ? none : found - free_.begin();
  }

  /// The row's value on each vector.
  [[nodiscard]] std::vector<T> values(Row<T> row) const {
    std::vector<T> result(dimension());
    for (Index i = 0; i < dimension(); ++i) result[i] = dot(vectors_[i], row);
    return result;
  }

  /// The free slot in which a row with these values does least harm to the accuracy; none if the
  /// row depends on those in the basis.
  [[nodiscard]] Index best_free(const std::vector<T>& values) const {
    Index best = none;
    for (Index i = 0; i < dimension(); ++i) {
      if (!free_[i] || values[i].is_zero()) continue;
      if (best == none || values[i].exponent() > values[best].exponent()) best = i;
    }
    return best;
  }

  /// Gives a slot to the row with these values, in place of any that held it.
  void exchange(Index slot, const std::vector<T>& values) {
    const T scale = values[slot].inverse();
    for (T& x : vectors_.edit(slot)) x = x * scale;
    for (Index i = 0; i < dimension(); ++i) {
      if (i != slot) add_multiple(vectors_.edit(i), -values[i], vectors_[slot]);
    }
    free_[slot] = false;
  }

  /// Gives the row a free slot, and returns it; none if the row depends on those in the basis.
  Index add(Row<T> row) {
    const std::vector<T> on_vectors = values(row);
    const Index slot = best_free(on_vectors);
    if (slot != none) exchange(slot, on_vectors);
    return slot;
  }

 private:
  Table<T> vectors_;
  std::vector<bool> free_;
};

}  // namespace ltlpc::solver::exact
