#include "polyhedra/cdd.hpp"

#include <algorithm>
#include <memory>
#include <mutex>
#include <numeric>
#include <stdexcept>

#define GMPRATIONAL
// clang-format off
#include <cddlib/setoper.h>
#include <cddlib/cdd.h>
// clang-format on

namespace ltlpc::solver::cdd {
namespace {

using Table = std::unique_ptr<dd_MatrixType, decltype(&dd_FreeMatrix)>;

std::unique_lock<std::mutex> take_turn() {
  static std::mutex mutex;
  static std::once_flag ready;
  std::call_once(ready, dd_set_global_constants);
  return std::unique_lock(mutex);
}

void check(dd_ErrorType error) {
  if (error != dd_NoError) throw std::runtime_error("cddlib failed on a polyhedron");
}

Table make_table(Index rows, Index dimension, dd_RepresentationType representation) {
  Table table(dd_CreateMatrix(rows, dimension + 1), dd_FreeMatrix);
  table->representation = representation;
  table->numbtype = dd_Rational;
  return table;
}

}  // namespace

ExactGenerators generators(const RationalRows& inequalities, Index dimension) {
  const auto turn = take_turn();
  // The last row is 0 ≤ 1, without which cddlib leaves out the apex of a cone.
  const Index count = std::ssize(inequalities);
  const Table input = make_table(count + 1, dimension, dd_Inequality);
  for (Index i = 0; i < count; ++i) {
    mpq_set(input->matrix[i][0], inequalities[i][dimension].get_mpq_t());
    for (Index k = 0; k < dimension; ++k) {
      mpq_neg(input->matrix[i][k + 1], inequalities[i][k].get_mpq_t());
    }
  }
  mpq_set_si(input->matrix[count][0], 1, 1);

  dd_ErrorType error = dd_NoError;
  const std::unique_ptr<dd_PolyhedraType, decltype(&dd_FreePolyhedra)> polyhedron(
      dd_DDMatrix2Poly(input.get(), &error), dd_FreePolyhedra);
  check(error);
  const Table output(dd_CopyGenerators(polyhedron.get()), dd_FreeMatrix);

  ExactGenerators result;
  for (Index i = 0; i < output->rowsize; ++i) {
    RationalRow row;
    for (Index k = 0; k < dimension; ++k) row.emplace_back(output->matrix[i][k + 1]);
    const bool is_line = set_member(i + 1, output->linset) != 0;
    const bool is_vertex = mpq_sgn(output->matrix[i][0]) != 0;
    (is_line ? result.lines : is_vertex ? result.vertices : result.rays).push_back(std::move(row));
  }
  return result.vertices.empty() ? ExactGenerators{} : result;
}

std::vector<Index> extreme_points(const RationalRows& points, Index dimension) {
  std::vector<Index> kept(points.size());
  std::iota(kept.begin(), kept.end(), 0);
  if (kept.size() <= 1) return kept;

  const auto turn = take_turn();
  Table table = make_table(std::ssize(points), dimension, dd_Generator);
  for (Index i = 0; i < table->rowsize; ++i) {
    mpq_set_si(table->matrix[i][0], 1, 1);
    for (Index k = 0; k < dimension; ++k) {
      mpq_set(table->matrix[i][k + 1], points[i][k].get_mpq_t());
    }
  }
  const Table certificate = make_table(1, dimension + 1, dd_Generator);
  for (Index i = table->rowsize; i >= 1 && kept.size() > 1; --i) {
    dd_ErrorType error = dd_NoError;
    const bool inside = dd_Redundant(table.get(), i, certificate->matrix[0], &error) != 0;
    check(error);
    if (!inside) continue;
    dd_MatrixPtr shorter = table.release();
    dd_MatrixRowRemove(&shorter, i);
    table.reset(shorter);
    kept.erase(kept.begin() + i - 1);
  }
  return kept;
}

}  // namespace ltlpc::solver::cdd
