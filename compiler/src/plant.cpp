#include "ltlpc/compiler/plant.hpp"

#include <fmt/format.h>

#include <limits>

#include "ltlpc/compiler/filter.hpp"
#include "ltlpc/compiler/model.hpp"
#include "ltlpc/solver/execution.hpp"

namespace ltlpc::compiler {
namespace {

constexpr Index rows_at_once = 1024;

bool reaches(const Plant::Part& part, Index output) {
  return part.states() > 0 && !part.C.row(output).isZero(0);
}

/// The limit leaves room for squares, which lengths and variances need.
void cut_overflow(Rows& rows, bool* is_cut) {
  constexpr double largest = 1e120;
  if ((rows.bottomRows(std::min<Index>(rows.rows(), 1)).array().abs() < largest).all()) return;
  Index kept = 0;
  while ((rows.row(kept).array().abs() < largest).all()) ++kept;
  if (is_cut == nullptr) {
    throw solver::LimitError(fmt::format(
        "the model overflows within {} samples, as it is unstable; shorten the horizon", kept));
  }
  *is_cut = true;
  rows.bottomRows(rows.rows() - kept).setZero();
}

}  // namespace

void Plant::add(const Plant& other, double factor, Index first_output) {
  offset.segment(first_output, other.offset.size()) += factor * other.offset;
  for (const Part& part : other.parts) {
    parts.push_back({part.A, part.B, Matrix::Zero(offset.size(), part.states()),
                     Matrix::Zero(offset.size(), inputs), part.delay});
    parts.back().C.middleRows(first_output, part.C.rows()) = factor * part.C;
    parts.back().D.middleRows(first_output, part.D.rows()) = factor * part.D;
  }
}

Vector Plant::response(const ResponseLayout& layout, bool* is_cut) const {
  const Index length = layout.length;
  Vector result = Vector::Zero(offset.size() * layout.per_output());
  const Matrix steady = layout.gains ? gains() : Matrix();
  for (Index o = 0; o < offset.size(); ++o) {
    auto impulse = Rows::Map(&result[layout.impulse(o, 0, 0)], length, inputs);
    for (const Part& part : parts) {
      if (part.delay < length) impulse.row(part.delay) += part.D.row(o);
      if (!reaches(part, o)) continue;
      // The rows C·A^t are the states of the transposed system.
      Rows rows(length, part.states());
      Filter({part.A.transpose(), Matrix(part.states(), 0)}, part.C.row(o))
          .run(Rows(length, 0), rows);
      cut_overflow(rows, is_cut);
      const Index late = std::max<Index>(length - part.delay - 1, 0);
      impulse.bottomRows(late).noalias() += rows.topRows(late) * part.B;
      if (layout.states > 0 && &part == &parts.front())
        Rows::Map(&result[layout.free(o, 0, 0)], length, layout.states) = rows;
    }
    for (Index k = 0; layout.steps && k < impulse.size(); ++k) {
      double* const step = &result[layout.step(o, 0, 0) + k];
      *step = impulse.data()[k] + (k < inputs ? 0 : step[-inputs]);
    }
    result[layout.offset(o)] = offset[o];
  }
  for (Index o = 0; o < steady.rows(); ++o)
    result.segment(layout.gain(o, 0), inputs) = steady.row(o);
  return result;
}

Matrix Plant::gains() const {
  Matrix sum = Matrix::Zero(offset.size(), inputs);
  for (const Part& part : parts) {
    sum += part.D;
    if (part.states() == 0) continue;
    if (const std::optional<Matrix> steady = steady_states({part.A, part.B})) {
      sum += part.C * *steady;
      continue;
    }
    for (Index o = 0; o < sum.rows(); ++o) {
      if (reaches(part, o)) sum.row(o).setConstant(std::numeric_limits<double>::quiet_NaN());
    }
  }
  return sum;
}

std::optional<Index> Plant::settling(double tolerance, std::optional<Index> longest) const {
  Index lag = 1;
  for (const Part& part : parts) {
    // What bounds the tail of Σ |C·A^t| bounds the responses to inputs and to states alike.
    const std::optional<Index> own =
        part.states() == 0 ? part.delay + 1
                           : settling_length({{part.A.transpose(), part.C.transpose()}, part.delay},
                                             tolerance, false, longest);
    if (!own) return std::nullopt;
    lag = std::max(lag, *own);
  }
  return lag;
}

Rows Plant::outputs(const Rows& moves, const Vector& start) const {
  Rows result = offset.transpose().replicate(moves.rows(), 1);
  for (const Part& part : parts) {
    Filter filter({part.A, part.B});
    if (start.size() > 0 && &part == &parts.front()) filter.restart(start);
    for (Index first = 0; first < moves.rows(); first += rows_at_once) {
      const Index count = std::min(rows_at_once, moves.rows() - first);
      const Index moved = std::clamp<Index>(first + count - part.delay, 0, count);
      Rows delayed = Rows::Zero(count, inputs);
      if (moved > 0)
        delayed.bottomRows(moved) = moves.middleRows(first + count - moved - part.delay, moved);
      Rows states(count, part.states());
      filter.run(delayed, states);
      result.middleRows(first, count) +=
          states.lazyProduct(part.C.transpose()) + delayed.lazyProduct(part.D.transpose());
    }
  }
  return result;
}

}  // namespace ltlpc::compiler
