#pragma once

#include <span>

#include "exact/table.hpp"
#include "exact/wide.hpp"
#include "ltlpc/solver/facets.hpp"

namespace ltlpc::solver::facets {

/// A double that says how large a number is, with no guarantee.
struct Magnitude {
  double value = 0;

  [[nodiscard]] bool is_zero() const { return value == 0; }
  friend Magnitude operator+(Magnitude a, Magnitude b) { return {a.value + b.value}; }
  friend Magnitude operator*(Magnitude a, Magnitude b) { return {a.value * b.value}; }
};

/// Entries of set.rows·map(x) + set.constants as linear functions of (x, 1), one a row. The entry
/// -1 stands for the constant -1. T is Magnitude, Residue, or Wide with `bits` bits.
template <class T>
[[nodiscard]] exact::Table<T> image(const SupportSet& set, const PowerMap& map,
                                    std::span<const Index> entries, long bits = 0);

}  // namespace ltlpc::solver::facets
