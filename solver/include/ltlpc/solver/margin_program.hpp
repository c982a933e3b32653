#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "ltlpc/solver/linear.hpp"

namespace ltlpc::solver {

/// The linear program that asks by how much a system of inequalities can be met:
///
///     maximise ε ≤ 1   subject to   lower ≤ x ≤ upper   and   row·x + give·size·ε ≤ limit,
///
/// where a row's size is about the most that row·x can vary. So ε does not depend on units, and the
/// rows with some give can all hold strictly exactly when ε > 0.
struct MarginProgram {
  struct Entry {
    Index column = 0;
    double value = 0;
  };
  struct Row {
    /// Its entries end here, and begin where those of the row before end. No column is repeated.
    std::size_t end = 0;
    double limit = 0;
    /// 0, or a power of two up to 1.
    double give = 0;
    /// row·x = limit, with no give.
    bool equality = false;
  };

  /// Finite, with lower ≤ upper.
  std::vector<double> lower;
  std::vector<double> upper;
  std::vector<Entry> entries;
  std::vector<Row> rows;

  Index add_column(double low, double high) {
    lower.push_back(low);
    upper.push_back(high);
    return static_cast<Index>(lower.size()) - 1;
  }
  /// Makes a row of the entries that were added since the last one.
  void end_row(double limit, double give) { rows.push_back({entries.size(), limit, give, false}); }
  void end_equality(double limit) { rows.push_back({entries.size(), limit, 0, true}); }
};

/// Where the simplex method ended, as a start for a program with other numbers, or further rows.
struct SimplexBasis {
  std::vector<std::int8_t> rows;
  std::vector<std::int8_t> columns;
};

struct Margin {
  /// False if the rows with no give contradict each other, the work ran out or the solver failed.
  bool solved = false;
  double margin = 0;
  /// Within the bounds.
  Vector point;
  /// The dual value of each row.
  Vector multipliers;
  /// From the exact solver, the sign of each column's dual value: 1 where the margin would grow
  /// with its upper bound, and -1 where it would with a lower one further down.
  std::vector<int> pressures;
  /// A count of operations, each about a nanosecond's worth. It is the same on every run.
  std::uint64_t work = 0;
};

/// Solves in floating point, so the answer is a guess for the caller to verify. Given a `basis`,
/// it starts from there if that fits, and leaves its own.
[[nodiscard]] Margin widest_margin(const MarginProgram& program, std::uint64_t budget,
                                   SimplexBasis* basis = nullptr);

/// Solves in rational arithmetic, taking each double as it is, and rounds the answer; so the signs
/// of the margin and the dual values are exact, short of underflow in the latter. The last
/// `free_columns` columns have no bounds, and theirs only tell their size. It fails if a row's
/// numbers span more than about 200 decades, or a reduced cost underflows.
[[nodiscard]] Margin widest_margin_exactly(const MarginProgram& program, Index free_columns,
                                           std::uint64_t budget);

}  // namespace ltlpc::solver
