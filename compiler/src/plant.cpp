#include "ltlpc/compiler/plant.hpp"

#include <fmt/format.h>

#include <limits>

#include "limits.hpp"
#include "ltlpc/compiler/filter.hpp"
#include "ltlpc/compiler/model.hpp"
#include "ltlpc/solver/execution.hpp"
#include "physical/output_rows.hpp"

namespace ltlpc::compiler {
namespace {

constexpr Index rows_at_once = 1024;

bool reaches(const Plant::Part& part, Index output) {
  return part.states() > 0 && !part.C.row(output).isZero(0);
}

/// How many rows come before they overflow. The limit leaves room for squares, which lengths and
/// variances need.
Index finite_rows(const Eigen::Ref<const Rows>& rows) {
  Index count = rows.rows();
  while (count > 0 && !(rows.row(count - 1).array().abs() < 1e120).all()) --count;
  return count;
}

[[noreturn]] void refuse_sparse(std::string_view what) {
  throw solver::LimitError(fmt::format(
      "{} needs a model within the limit of {} states; bound the formula, as in G[0,1000]", what,
      max_states));
}

/// Adds a part's outputs as the sum of its responses.
void add_by_rows(const Plant::Part& part, const Rows& moves, const Vector& start, Rows& outputs) {
  const Index length = moves.rows();
  const Matrix columns = moves;
  Matrix sum = Matrix::Zero(length, outputs.cols());
  const auto add = [&](Index output, Index lag, const Vector& weights) {
    const Index count = std::max<Index>(length - part.delay - lag, 0);
    sum.col(output).tail(count).noalias() += columns.topRows(count) * weights;
  };
  for (Index o = 0; o < sum.cols(); ++o) add(o, 0, part.D.row(o));
  follow_rows(part, part.C, length, [&](Index o, Index time, const auto& rows, const auto& pulses) {
    if (start.size() > 0) sum.col(o).segment(time, rows.rows()) += rows * start;
    for (Index t = 0; t < rows.rows(); ++t) add(o, time + t + 1, pulses.row(t));
    return true;
  });
  outputs += sum;
}

}  // namespace

void Plant::add(const Plant& other, double factor, Index first_output) {
  offset.segment(first_output, other.offset.size()) += factor * other.offset;
  for (const Part& part : other.parts) {
    parts.push_back({part.A, part.B, Matrix::Zero(offset.size(), part.states()),
                     Matrix::Zero(offset.size(), inputs), part.delay, part.sparse});
    parts.back().C.middleRows(first_output, part.C.rows()) = factor * part.C;
    parts.back().D.middleRows(first_output, part.D.rows()) = factor * part.D;
  }
}

Vector watched_response(const Plant& plant, const ResponseLayout& layout, bool* is_cut,
                        const RowVisitor& watch) {
  const Index length = layout.length;
  const Index inputs = plant.inputs;
  Vector result = Vector::Zero(plant.offset.size() * layout.per_output());
  const auto impulse = [&](Index o) {
    return Rows::Map(&result[layout.impulse(o, 0, 0)], length, inputs);
  };
  for (const Plant::Part& part : plant.parts) {
    for (Index o = 0; o < part.D.rows() && part.delay < length; ++o)
      impulse(o).row(part.delay) += part.D.row(o);
    follow_rows(
        part, part.C, length, [&](Index o, Index time, const auto& rows, const auto& pulses) {
          const Index count = finite_rows(rows);
          const Index lag = std::min(time + part.delay + 1, length);
          const Index shown = std::min(count, length - lag);
          impulse(o).middleRows(lag, shown) += pulses.topRows(shown);
          if (&part == &plant.parts.front()) watch(o, time, rows.topRows(count), pulses);
          if (count == rows.rows()) return true;
          if (is_cut == nullptr) {
            throw solver::LimitError(fmt::format(
                "the model overflows within {} samples, as it is unstable; shorten the horizon",
                time + count));
          }
          *is_cut = true;
          return false;
        });
  }
  const Matrix steady = layout.gains ? plant.gains() : Matrix();
  for (Index o = 0; o < plant.offset.size(); ++o) {
    for (Index k = 0; layout.steps && k < length * inputs; ++k) {
      double* const step = &result[layout.step(o, 0, 0) + k];
      *step = impulse(o).data()[k] + (k < inputs ? 0 : step[-inputs]);
    }
    if (layout.gains) result.segment(layout.gain(o, 0), inputs) = steady.row(o);
    result[layout.offset(o)] = plant.offset[o];
  }
  return result;
}

Vector Plant::response(const ResponseLayout& layout, bool* is_cut) const {
  Rows free = Rows::Zero(offset.size() * layout.length, layout.states);
  Vector result = watched_response(
      *this, layout, is_cut, [&](Index o, Index time, const auto& rows, const auto&) {
        if (layout.states > 0) free.middleRows(o * layout.length + time, rows.rows()) = rows;
        return true;
      });
  for (Index o = 0; o < offset.size(); ++o) {
    Rows::Map(&result[layout.free(o, 0, 0)], layout.length, layout.states) =
        free.middleRows(o * layout.length, layout.length);
  }
  return result;
}

Matrix Plant::gains() const {
  Matrix sum = Matrix::Zero(offset.size(), inputs);
  for (const Part& part : parts) {
    sum += part.D;
    if (part.states() == 0) continue;
    if (part.sparse) refuse_sparse("`final`");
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
    if (part.sparse && longest) return std::nullopt;
    if (part.sparse) refuse_sparse("a `G` with no end");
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
    if (part.sparse) {
      add_by_rows(part, moves, &part == &parts.front() ? start : Vector(), result);
      continue;
    }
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
