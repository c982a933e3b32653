#include "polyhedra/cdd.hpp"

#include <memory>
#include <mutex>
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

}  // namespace

ExactGenerators generators(const RationalRows& inequalities, Index dimension) {
  const auto turn = take_turn();
  // The last row is 0 ≤ 1, without which cddlib leaves out the apex of a cone.
  const Index count = std::ssize(inequalities);
  const Table input(dd_CreateMatrix(count + 1, dimension + 1), dd_FreeMatrix);
  input->representation = dd_Inequality;
  input->numbtype = dd_Rational;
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
  if (error != dd_NoError) throw std::runtime_error("cddlib failed on a polyhedron");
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

}  // namespace ltlpc::solver::cdd
