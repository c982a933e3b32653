#pragma once

#include <span>
#include <vector>

#include "exact/rough.hpp"
#include "facets/budget.hpp"
#include "facets/row_tree.hpp"

namespace ltlpc::solver::facets {

using exact::Rough;

/// The sums at one point, in plain doubles with error bounds. That settles most signs, and leaves
/// to slower numbers only the rows that pass close to the point.
class Screen {
 public:
  Screen(const Sums& sums, const Table<Ball>& table, const RowTree& tree, Budget& budget)
      : sums_(sums), table_(table), tree_(tree), budget_(budget) {}

  template <class T>
  void move_to(std::span<const T> z) {
    const long scale = exact::all_zero(z) ? 0 : exact::largest_exponent(z);
    z_.clear();
    for (const T& x : z) z_.push_back(x.rough(scale));
    allow_for_rounding();
  }

  [[nodiscard]] Rough row(Index index) const {
    Rough total{0, underflow};
    const std::span<const Ball> entries = table_[index];
    for (std::size_t k = 0; k < entries.size(); ++k) total = total + entries[k].estimate() * z_[k];
    return total;
  }

  /// Has the sign of the step from one vertex of a summand to another.
  [[nodiscard, gnu::always_inline]] Rough gain(Index summand, Index from, Index to) const {
    if (sums_.shape(summand).width() == 1) {
      return (to > from ? 1.0 : -1.0) * row(sums_.summands[summand].row);
    }
    return vertex(summand, to) + -1.0 * vertex(summand, from);
  }

  /// The sums that may not be negative, in order, each with its largest value. With `one_will_do`,
  /// some may be left out if another is positive.
  [[nodiscard]] std::vector<std::pair<Index, Rough>> close_sums(Index skipped,
                                                                bool one_will_do) const;

  /// The same, of some sums in rising order.
  [[nodiscard]] std::vector<std::pair<Index, Rough>> close_sums(
      std::span<const Index> wanted) const;

  /// Pays for screening so many rows.
  void spend(Index rows) const {
    budget_.spend(static_cast<double>(rows * (table_.columns() + 6)) / 4);
  }

 private:
  static constexpr double underflow = 0x1p-900;

  void allow_for_rounding();
  [[nodiscard]] Rough vertex(Index summand, Index index) const;
  [[nodiscard]] Rough largest(Index summand) const;

  const Sums& sums_;
  const Table<Ball>& table_;
  const RowTree& tree_;
  Budget& budget_;
  std::vector<Rough> z_;
};

}  // namespace ltlpc::solver::facets
