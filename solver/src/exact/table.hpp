#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <span>
#include <type_traits>
#include <vector>

#include "exact/residue.hpp"
#include "ltlpc/solver/linear.hpp"

namespace ltlpc::solver::exact {

/// A matrix of Residue, Ball or Wide, stored by rows.
template <class T>
class Table {
 public:
  using Number = T;

  Table() = default;
  Table(Index rows, Index columns) : rows_(rows), columns_(columns), cells_(rows * columns) {}

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index columns() const { return columns_; }
  [[nodiscard]] T& operator()(Index i, Index k) { return cells_[i * columns_ + k]; }
  [[nodiscard]] const T& operator()(Index i, Index k) const { return cells_[i * columns_ + k]; }
  [[nodiscard]] std::span<T> edit(Index i) {
    return std::span(cells_).subspan(i * columns_, columns_);
  }
  [[nodiscard]] std::span<const T> operator[](Index i) const {
    return std::span(cells_).subspan(i * columns_, columns_);
  }

  void append(std::span<const T> row) {
    cells_.append_range(row);
    ++rows_;
  }

  void erase(Index i) {
    cells_.erase(cells_.begin() + i * columns_, cells_.begin() + (i + 1) * columns_);
    --rows_;
  }

  /// The table of `convert(entry)`.
  template <class Convert>
  [[nodiscard]] auto map(Convert convert) const {
    Table<std::invoke_result_t<Convert, T>> result(rows_, columns_);
    for (Index i = 0; i < rows_; ++i)
      std::ranges::transform((*this)[i], result.edit(i).begin(), convert);
    return result;
  }

 private:
  Index rows_ = 0;
  Index columns_ = 0;
  std::vector<T> cells_;
};

/// A row that does not take part in deducing T, so that a std::vector converts to it.
template <class T>
using Row = std::type_identity_t<std::span<const T>>;

template <class T>
[[nodiscard]] T dot(std::span<const T> a, Row<T> b) {
  T sum;
  for (std::size_t i = 0; i < a.size(); ++i) sum = sum + a[i] * b[i];
  return sum;
}

/// target += factor·source.
template <class T>
[[gnu::always_inline]] inline void add_multiple(std::type_identity_t<std::span<T>> target,
                                                const T& factor, Row<T> source) {
  if (factor.is_zero()) return;
  for (std::size_t i = 0; i < source.size(); ++i) {
    if (!source[i].is_zero()) target[i] = target[i] + factor * source[i];
  }
}

/// The index of the first entry that is not zero, or the length.
[[nodiscard]] Index leading(const auto& row) {
  return std::ranges::find_if(row, [](const auto& x) { return !x.is_zero(); }) - row.begin();
}

[[nodiscard]] bool all_zero(const auto& row) { return leading(row) == std::ssize(row); }

/// About log2 of the largest entry of a row that is not zero.
[[nodiscard]] long largest_exponent(const auto& row) {
  long largest = std::numeric_limits<long>::min();
  for (const auto& x : row) {
    if (!x.is_zero()) largest = std::max(largest, x.exponent());
  }
  return largest;
}

/// A linear hash: equal rows share it.
[[nodiscard]] Residue fingerprint(const auto& row) {
  static const Residue base(generic(0));
  Residue sum;
  for (const auto& x : row) sum = sum * base + x.residue();
  return sum;
}

/// A hash that the multiples of a row share, for a row that is not zero.
[[nodiscard]] std::uint64_t direction_key(const auto& row) {
  return (fingerprint(row) * row[leading(row)].residue().inverse()).bits();
}

}  // namespace ltlpc::solver::exact
