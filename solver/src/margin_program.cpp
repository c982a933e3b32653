#include "ltlpc/solver/margin_program.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <span>

#include "glpk.hpp"

namespace ltlpc::solver {
namespace {

/// Entries below this share of their row's size only disturb a floating-point solver.
constexpr double negligible = 1e-13;
/// A limit this many row sizes away is as good as any farther.
constexpr double remote = 1e6;

std::span<const MarginProgram::Entry> entries_of(const MarginProgram& program, std::size_t row) {
  const std::size_t begin = row == 0 ? 0 : program.rows[row - 1].end;
  return std::span(program.entries).subspan(begin, program.rows[row].end - begin);
}

/// A program in the variables ξ of x = centre + radius·ξ, with each row divided by its size.
struct Scaling {
  Vector centre;
  Vector radius;
  /// Powers of two.
  Vector size;
};

Scaling scaling_of(const MarginProgram& program) {
  const auto columns = static_cast<Index>(program.lower.size());
  const Eigen::Map<const Vector> lower(program.lower.data(), columns);
  const Eigen::Map<const Vector> upper(program.upper.data(), columns);
  Scaling scaling{lower / 2 + upper / 2, upper / 2 - lower / 2, Vector(program.rows.size())};
  for (Index row = 0; row < scaling.size.size(); ++row) {
    double swing = 0;
    double level = std::abs(program.rows[row].limit);
    for (const auto& [column, value] : entries_of(program, row)) {
      swing += std::abs(value) * scaling.radius[column];
      level += std::abs(value * scaling.centre[column]);
    }
    const double size = std::isnormal(swing) ? swing : level;
    scaling.size[row] = std::isnormal(size) ? std::ldexp(1.0, std::ilogb(size)) : 1;
  }
  return scaling;
}

/// One row for GLPK, whose arrays start at 1.
class SparseRow {
 public:
  void add(int column, double value) {
    columns_.push_back(column);
    values_.push_back(value);
    finite_ = finite_ && std::isfinite(value);
  }
  /// False if a number is not finite, which GLPK must never see.
  bool store(glp_prob* problem, int row, bool equality, double limit) {
    if (!finite_ || !std::isfinite(limit)) return false;
    glp_set_mat_row(problem, row, static_cast<int>(columns_.size()) - 1, columns_.data(),
                    values_.data());
    glp_set_row_bnds(problem, row, equality ? GLP_FX : GLP_UP, limit, limit);
    columns_.resize(1);
    values_.resize(1);
    return true;
  }

 private:
  std::vector<int> columns_{0};
  std::vector<double> values_{0};
  bool finite_ = true;
};

/// Column 1 is ε, which is at most `cap`; `columns` more follow.
void start_problem(glp_prob* problem, std::size_t rows, int columns, double cap) {
  glp_add_rows(problem, static_cast<int>(rows));
  glp_add_cols(problem, columns + 1);
  glp_set_obj_dir(problem, GLP_MAX);
  glp_set_obj_coef(problem, 1, 1);
  glp_set_col_bnds(problem, 1, GLP_UP, 0, cap);
}

/// Starts the dual simplex method at the corner that is best for one row alone.
void start_at_corner(glp_prob* problem, int row) {
  const int length = glp_get_mat_row(problem, row, nullptr, nullptr);
  std::vector<int> columns(length + 1);
  std::vector<double> values(length + 1);
  glp_get_mat_row(problem, row, columns.data(), values.data());
  for (int k = 1; k <= length; ++k) {
    glp_set_col_stat(problem, columns[k], values[k] > 0 ? GLP_NL : GLP_NU);
  }
  glp_set_col_stat(problem, 1, GLP_BS);
  glp_set_row_stat(problem, row, GLP_NU);
}

/// Loads the scaled program; `place` gives each column's number in GLPK, or 0 to leave it out.
bool load_scaled(glp_prob* problem, const MarginProgram& program, const Scaling& scaling,
                 const std::vector<int>& place) {
  SparseRow sparse;
  int hardest = 0;
  std::pair<double, double> hardness{0, 0};
  for (std::size_t i = 0; i < program.rows.size(); ++i) {
    const MarginProgram::Row& row = program.rows[i];
    double limit = row.limit;
    for (const auto& [column, value] : entries_of(program, i)) {
      limit -= value * scaling.centre[column];
      const double scaled = value * scaling.radius[column] / scaling.size[i];
      if (std::abs(scaled) > negligible) sparse.add(place[column], scaled);
    }
    limit = std::clamp(limit / scaling.size[i], -remote, remote);
    if (row.give > 0) sparse.add(1, row.give);
    if (!sparse.store(problem, static_cast<int>(i) + 1, row.equality, limit)) return false;
    if (row.give > 0 && std::pair(row.give, -limit) > hardness) {
      hardness = {row.give, -limit};
      hardest = static_cast<int>(i) + 1;
    }
  }
  if (hardest > 0) start_at_corner(problem, hardest);
  return true;
}

/// Runs one of GLPK's solvers, at `step_cost` a pivot, until the work in `result` reaches `budget`.
bool run(GlpkSolver solver, glp_prob* problem, int method, std::uint64_t step_cost,
         std::uint64_t budget, Margin& result) {
  const std::uint64_t setup_steps = solver == glp_exact ? 2 : 8;
  result.work += setup_steps * step_cost;
  if (result.work >= budget) return false;
  // Far more pivots than a solution takes: this ends a cycle.
  const std::uint64_t cycling = 200 + 20 * (glp_get_num_rows(problem) + glp_get_num_cols(problem));
  glp_smcp options;
  glp_init_smcp(&options);
  options.msg_lev = GLP_MSG_OFF;
  options.meth = method;
  options.r_test = method == GLP_DUAL ? GLP_RT_FLIP : GLP_RT_HAR;
  options.tol_bnd = 1e-9;
  options.tol_dj = 1e-9;
  options.it_lim = static_cast<int>(std::min(cycling, (budget - result.work) / step_cost));
  const int before = glp_get_it_cnt(problem);
  const int failure = call_glpk(solver, problem, options);
  result.work += (glp_get_it_cnt(problem) - before) * step_cost;
  return failure == 0 && glp_get_status(problem) == GLP_OPT;
}

std::uint64_t pivot_cost(glp_prob* problem) {
  return 1500 + 12 * (glp_get_num_rows(problem) + glp_get_num_cols(problem)) +
         2 * static_cast<std::uint64_t>(glp_get_num_nz(problem));
}

/// A warm basis is usually still feasible, and a corner is dual feasible.
bool solve_rounded(glp_prob* problem, bool warm, std::uint64_t budget, Margin& result) {
  if (run(glp_simplex, problem, warm ? GLP_PRIMAL : GLP_DUAL, pivot_cost(problem), budget, result))
    return true;
  glp_std_basis(problem);
  return run(glp_simplex, problem, GLP_PRIMAL, pivot_cost(problem), budget, result);
}

/// The columns are in the program's order, and ε last.
SimplexBasis basis_of(glp_prob* problem, const std::vector<int>& place) {
  SimplexBasis basis;
  for (int row = 1; row <= glp_get_num_rows(problem); ++row) {
    basis.rows.push_back(static_cast<std::int8_t>(glp_get_row_stat(problem, row)));
  }
  for (const int column : place) {
    basis.columns.push_back(
        static_cast<std::int8_t>(column == 0 ? GLP_NL : glp_get_col_stat(problem, column)));
  }
  basis.columns.push_back(static_cast<std::int8_t>(glp_get_col_stat(problem, 1)));
  return basis;
}

bool restore(glp_prob* problem, const SimplexBasis& basis, const std::vector<int>& place) {
  const auto is_status = [](int status) { return status >= GLP_BS && status <= GLP_NS; };
  if (std::ssize(basis.rows) > glp_get_num_rows(problem) ||
      basis.columns.size() != place.size() + 1 || !std::ranges::all_of(basis.rows, is_status) ||
      !std::ranges::all_of(basis.columns, is_status)) {
    return false;
  }
  for (int row = 0; row < std::ssize(basis.rows); ++row)
    glp_set_row_stat(problem, row + 1, basis.rows[row]);
  for (std::size_t i = 0; i < place.size(); ++i) {
    if (place[i] != 0) glp_set_col_stat(problem, place[i], basis.columns[i]);
  }
  glp_set_col_stat(problem, 1, basis.columns.back());
  return true;
}

void read_rows(glp_prob* problem, Margin& result) {
  result.multipliers.resize(glp_get_num_rows(problem));
  for (int row = 1; row <= result.multipliers.size(); ++row) {
    result.multipliers[row - 1] = glp_get_row_dual(problem, row);
  }
}

/// The least k for which value·2^k is a whole number; the value is not 0.
int fraction_bits(double value) {
  int exponent = 0;
  const double mantissa = std::ldexp(std::frexp(std::abs(value), &exponent), 53);
  return 53 - exponent - std::countr_zero(static_cast<std::uint64_t>(mantissa));
}

/// glp_exact takes only whole numbers as they are, and puts a nearby fraction for any other. So the
/// variables are multiplied by 2^variables, and each row by its own power of two as well.
struct WholeScaling {
  int variables = 0;
  std::vector<int> rows;
};

WholeScaling whole_scaling(const MarginProgram& program, const Scaling& scaling, Index bounded) {
  WholeScaling whole;
  const auto cover = [](int& bits, double value, int given = 0) {
    if (value != 0) bits = std::max(bits, fraction_bits(value) - given);
  };
  for (Index column = 0; column < bounded; ++column) {
    cover(whole.variables, program.lower[column]);
    cover(whole.variables, program.upper[column]);
  }
  for (std::size_t i = 0; i < program.rows.size(); ++i) {
    int bits = -std::ilogb(scaling.size[i]);
    cover(bits, program.rows[i].give * scaling.size[i]);
    for (const MarginProgram::Entry& entry : entries_of(program, i)) cover(bits, entry.value);
    cover(whole.variables, program.rows[i].limit, bits);
    whole.rows.push_back(bits);
  }
  return whole;
}

bool load_whole(glp_prob* problem, const MarginProgram& program, const Scaling& scaling,
                const WholeScaling& whole, Index bounded) {
  const auto columns = static_cast<int>(program.lower.size());
  const double cap = std::ldexp(1.0, whole.variables);
  if (!std::isfinite(cap)) return false;
  start_problem(problem, program.rows.size(), columns, cap);
  for (int column = 0; column < columns; ++column) {
    const double low = column < bounded ? program.lower[column] * cap : 0;
    const double high = column < bounded ? program.upper[column] * cap : 0;
    if (!std::isfinite(low) || !std::isfinite(high)) return false;
    const int type = column >= bounded ? GLP_FR : (low == high ? GLP_FX : GLP_DB);
    glp_set_col_bnds(problem, column + 2, type, low, high);
  }
  SparseRow sparse;
  for (std::size_t i = 0; i < program.rows.size(); ++i) {
    const MarginProgram::Row& row = program.rows[i];
    for (const auto& [column, value] : entries_of(program, i)) {
      if (value != 0) sparse.add(static_cast<int>(column) + 2, std::ldexp(value, whole.rows[i]));
    }
    if (row.give > 0) sparse.add(1, std::ldexp(row.give * scaling.size[i], whole.rows[i]));
    const double limit = std::ldexp(row.limit, whole.rows[i] + whole.variables);
    if (!sparse.store(problem, static_cast<int>(i) + 1, row.equality, limit)) return false;
  }
  return true;
}

/// Gives `exact` the basis at which floating point ends, which is seldom more than a pivot away.
void guess_basis(glp_prob* exact, const MarginProgram& program, const Scaling& scaling,
                 Index bounded, std::uint64_t budget, Margin& result) {
  glp_prob* rounded = glp_create_prob();
  const auto columns = static_cast<int>(program.lower.size());
  start_problem(rounded, program.rows.size(), columns, 1);
  std::vector<int> place;
  for (int column = 0; column < columns; ++column) {
    place.push_back(column + 2);
    glp_set_col_bnds(rounded, column + 2, column < bounded ? GLP_DB : GLP_FR, -1, 1);
  }
  if (!load_scaled(rounded, program, scaling, place)) return;
  if (!solve_rounded(rounded, false, budget, result)) return;
  for (int row = 1; row <= glp_get_num_rows(exact); ++row) {
    glp_set_row_stat(exact, row, glp_get_row_stat(rounded, row));
  }
  for (int column = 1; column <= columns + 1; ++column) {
    glp_set_col_stat(exact, column, glp_get_col_stat(rounded, column));
  }
}

/// A rational pivot factors the basis afresh, in numbers that lengthen with each dense row.
std::uint64_t exact_pivot_cost(const MarginProgram& program) {
  constexpr std::size_t dense_length = 6;
  double dense = 0;
  for (std::size_t row = 0; row < program.rows.size(); ++row) {
    dense += entries_of(program, row).size() > dense_length ? 1 : 0;
  }
  const auto size = static_cast<double>(program.entries.size() + program.lower.size());
  return static_cast<std::uint64_t>(
      std::min(5e3 + size * (300 + dense * dense * dense / 10), 1e15));
}

void solve_scaled(const MarginProgram& program, const Scaling& scaling, std::uint64_t budget,
                  SimplexBasis* basis, Margin& result) {
  std::vector<int> place(program.lower.size(), 0);
  int columns = 0;
  for (std::size_t row = 0; row < program.rows.size(); ++row) {
    for (const auto& [column, value] : entries_of(program, row)) {
      const bool matters =
          std::abs(value * scaling.radius[column] / scaling.size[row]) > negligible;
      if (matters && place[column] == 0) place[column] = ++columns + 1;
    }
  }
  glp_prob* problem = glp_create_prob();
  start_problem(problem, program.rows.size(), columns, 1);
  for (int column = 2; column <= columns + 1; ++column) {
    glp_set_col_bnds(problem, column, GLP_DB, -1, 1);
  }
  result.work = 10 * (program.entries.size() + program.lower.size());
  if (!load_scaled(problem, program, scaling, place)) return;
  const bool warm = basis != nullptr && restore(problem, *basis, place);
  result.solved = solve_rounded(problem, warm, budget, result);
  if (!result.solved) return;
  if (basis != nullptr) *basis = basis_of(problem, place);

  result.margin = glp_get_col_prim(problem, 1);
  result.point = scaling.centre;
  for (Index column = 0; column < result.point.size(); ++column) {
    if (place[column] == 0) continue;
    const double scaled = glp_get_col_prim(problem, place[column]);
    const double low = program.lower[column];
    const double high = program.upper[column];
    const double inner = scaling.centre[column] + scaling.radius[column] * scaled;
    result.point[column] = scaled <= -1 ? low : (scaled >= 1 ? high : std::clamp(inner, low, high));
  }
  read_rows(problem, result);
  result.multipliers.array() /= scaling.size.array();
}

void solve_exactly(const MarginProgram& program, const Scaling& scaling, Index free_columns,
                   std::uint64_t budget, Margin& result) {
  const Index bounded = scaling.centre.size() - free_columns;
  const WholeScaling whole = whole_scaling(program, scaling, bounded);
  glp_prob* problem = glp_create_prob();
  if (!load_whole(problem, program, scaling, whole, bounded)) return;
  guess_basis(problem, program, scaling, bounded, budget, result);
  const std::uint64_t cost = exact_pivot_cost(program);
  result.solved = run(glp_exact, problem, GLP_PRIMAL, cost, budget, result);
  if (!result.solved) {
    // The guess may be singular in exact arithmetic.
    glp_std_basis(problem);
    result.solved = run(glp_exact, problem, GLP_PRIMAL, cost, budget, result);
  }
  if (!result.solved) return;

  const double margin = glp_get_col_prim(problem, 1);
  const double least = margin == 0 ? 0 : std::numeric_limits<double>::min();
  result.margin =
      std::copysign(std::max(std::ldexp(std::abs(margin), -whole.variables), least), margin);
  result.point.resize(scaling.centre.size());
  for (int column = 0; column < result.point.size(); ++column) {
    result.point[column] = std::ldexp(glp_get_col_prim(problem, column + 2), -whole.variables);
    const double dual = glp_get_col_dual(problem, column + 2);
    result.pressures.push_back(dual > 0 ? 1 : (dual < 0 ? -1 : 0));
  }
  read_rows(problem, result);
  for (Index row = 0; row < result.multipliers.size(); ++row) {
    result.multipliers[row] = std::ldexp(result.multipliers[row], whole.rows[row]);
  }
}

}  // namespace

Margin widest_margin(const MarginProgram& program, std::uint64_t budget, SimplexBasis* basis) {
  const Scaling scaling = scaling_of(program);
  if (program.rows.empty()) return {true, 1, scaling.centre};
  Margin result;
  with_glpk([&] { solve_scaled(program, scaling, budget, basis, result); });
  return result;
}

Margin widest_margin_exactly(const MarginProgram& program, Index free_columns,
                             std::uint64_t budget) {
  const Scaling scaling = scaling_of(program);
  if (program.rows.empty()) return {true, 1, scaling.centre};
  Margin result;
  with_glpk([&] { solve_exactly(program, scaling, free_columns, budget, result); });
  return result;
}

}  // namespace ltlpc::solver
