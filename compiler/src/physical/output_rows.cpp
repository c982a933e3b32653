#include "physical/output_rows.hpp"

#include "ltlpc/compiler/filter.hpp"
#include "physical/product.hpp"

namespace ltlpc::compiler {
namespace {

constexpr Index most_filtered = 48;

/// The rows c·A^t are the states of the transposed system.
Filter transposed(const Plant::Part& part) {
  return Filter({part.A.transpose(), Matrix(part.states(), 0)});
}

/// start(c, rows) fills a first block of rows, and advance(rows) makes the next of it.
void follow_blocks(const Plant::Part& part, const Matrix& C, Index length, Index block,
                   const RowVisitor& visit, const auto& start, const auto& advance) {
  Rows rows(std::min(block, length), part.states());
  Rows pulses(rows.rows(), part.B.cols());
  for (Index o = 0; o < C.rows(); ++o) {
    if (C.row(o).isZero(0)) continue;
    start(C.row(o), rows);
    for (Index time = 0;; time += block) {
      for (Index i = 0; i < pulses.cols(); ++i) pulses.col(i).noalias() = rows * part.B.col(i);
      const Index count = std::min(block, length - time);
      if (!visit(o, time, rows.topRows(count), pulses.topRows(count)) || time + count == length)
        break;
      advance(rows);
    }
  }
}

}  // namespace

void follow_rows(const Plant::Part& part, const Matrix& C, Index length, const RowVisitor& visit) {
  const Index states = part.states();
  if (states == 0 || length == 0) return;
  if (part.sparse && part.sparse->continuous) return follow_flow(part, C, length, visit);
  if (part.sparse) {
    Eigen::SparseMatrix<double> A(states, states);
    A.setFromTriplets(part.sparse->entries.begin(), part.sparse->entries.end());
    return follow_blocks(
        part, C, length, 1, visit, [](const Vector& c, Rows& rows) { rows = c.transpose(); },
        [&](Rows& rows) { rows.row(0) = Vector(A.transpose() * Vector(rows.row(0))); });
  }
  Filter filter = transposed(part);
  const auto run = [&](Rows& rows) { filter.run(Rows(rows.rows(), 0), rows); };
  const auto start = [&](const Vector& c, Rows& rows) {
    filter.restart(c);
    run(rows);
  };
  if (states <= most_filtered || length * C.rows() <= states)
    return follow_blocks(part, C, length, states <= most_filtered ? 1024 : 64, visit, start, run);
  // Several rows at a time from a power of A, which reads the matrix once for all of them.
  const Index block = length < 16 * states ? 8 : 16;
  Rows power = part.A;
  for (Index k = 1; k < block; k *= 2) power = Multiplier(power)(power);
  const Multiplier leap(power);
  follow_blocks(part, C, length, block, visit, start, [&](Rows& rows) { rows = leap(rows); });
}

}  // namespace ltlpc::compiler
