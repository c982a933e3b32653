#pragma once

#include <span>
#include <vector>

#include "facets/cone.hpp"

namespace ltlpc::solver::facets {

/// Rows of doubles, collected in pieces by several threads.
class RowStore {
 public:
  explicit RowStore(Index width) : width_(width) {}

  void add(std::vector<double> rows);
  [[nodiscard]] Index size() const { return size_; }
  /// The distinct rows, in lexicographic order.
  [[nodiscard]] std::vector<const double*> sorted() const;

 private:
  Index width_;
  Index size_ = 0;
  std::vector<std::vector<double>> pieces_;
};

/// Appends the inequality r·z ≤ 0 as doubles (h, b) with h·x ≤ b. A row too small for doubles is
/// scaled up. May throw TooFewBits.
void append_inequality(std::span<const Wide> row, std::vector<double>& rows);

/// Turns picks into inequalities of doubles. It adds in 128-bit fixed point, where changing one
/// choice costs one subtraction a column and leaves no error behind.
class Rounder {
  /// A number in units of its column, and its residue, which tells an exact zero.
  struct Entry {
    exact::Int128 digits = 0;
    Residue residue;
  };

 public:
  explicit Rounder(const Cone& cone);

  /// A pick with its row, kept up to date.
  class RunningSum {
   public:
    RunningSum(const Rounder& rounder, Pick pick);

    [[nodiscard]] const Pick& pick() const { return pick_; }
    void choose(Index j, Choice choice);
    /// Appends the inequality, unless it is only a constant.
    void append_to(std::vector<double>& rows) const;

   private:
    const Rounder& rounder_;
    Pick pick_;
    std::vector<Entry> row_;
  };

 private:
  void tabulate(const Table<Wide>& rows);
  [[nodiscard]] std::span<const Entry> vertex(Index summand, Choice choice) const {
    return entries_[first_vertex_[summand] + choice];
  }

  const Cone& cone_;
  /// The fixed row of each sum, then the vertices of each summand.
  Table<Entry> entries_;
  std::vector<Index> first_vertex_;
  /// For each column, the value of one unit; 0 if that is no normal double.
  std::vector<double> units_;
  /// A total with fewer units than this has too few correct digits.
  double least_ = 0;
};

}  // namespace ltlpc::solver::facets
