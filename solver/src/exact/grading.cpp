#include "exact/grading.hpp"

#include <utility>
#include <vector>

namespace ltlpc::solver::exact {
namespace {

/// Clears a row's entries in the columns [first, last) with multiples of the pivot's column.
void clear(Table<Wide>& table, Index row, Index pivot, Index first, Index last) {
  const Wide scale = -table(row, pivot).inverse();
  std::vector<Wide> factors;
  for (Index k = first; k < last; ++k) factors.push_back(table(row, k) * scale);
  for (Index i = 0; i < table.rows(); ++i) {
    add_multiple(table.edit(i).subspan(first, last - first), table(i, pivot), factors);
  }
}

/// Scales a column by a power of two. That is the same at every precision, because the entry that
/// sets it is rounded first.
void normalise(Table<Wide>& table, Index column, std::span<const Index> guides) {
  const auto first =
      std::ranges::find_if(guides, [&](Index i) { return !table(i, column).is_zero(); });
  if (first == guides.end()) return;
  const Wide& entry = table(*first, column);
  const Wide scale =
      Wide::power_of_two(-entry.exponent() - std::ilogb(entry.nearest(-entry.exponent())));
  for (Index i = 0; i < table.rows(); ++i) table(i, column) = table(i, column) * scale;
}

}  // namespace

Index grade(Table<Wide>& table, std::span<const Index> guides) {
  const Index columns = table.columns();
  Index rank = 0;
  for (const Index row : guides) {
    const Index pivot = rank + leading(table[row].subspan(rank));
    if (pivot == columns) continue;
    for (Index i = 0; i < table.rows(); ++i) std::swap(table(i, rank), table(i, pivot));
    clear(table, row, rank, rank + 1, columns);
    ++rank;
  }
  Index pivot = rank - 1;
  for (auto row = guides.rbegin(); row != guides.rend() && pivot > 0; ++row) {
    if (table(*row, pivot).is_zero()) continue;
    clear(table, *row, pivot, 0, pivot);
    --pivot;
  }
  for (Index column = 0; column < rank; ++column) normalise(table, column, guides);
  return rank;
}

}  // namespace ltlpc::solver::exact
