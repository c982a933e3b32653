#include "ltlpc/compiler/model.hpp"

#include <fmt/format.h>

#include <limits>

#include "limits.hpp"
#include "ltlpc/compiler/filter.hpp"
#include "ltlpc/compiler/plant.hpp"
#include "ltlpc/solver/equations.hpp"
#include "ltlpc/solver/execution.hpp"

namespace ltlpc::compiler {
namespace {

/// The states A^t·start, one time a row.
Rows decay(const Basis& basis, const Vector& start, Index length) {
  Rows states(length, basis.A.rows());
  Filter(basis, start).run(Rows::Zero(length, basis.B.cols()), states);
  return states;
}

void check_size(const Model& model, const ResponseLayout& layout) {
  const double entries =
      static_cast<double>(layout.size()) * static_cast<double>(model.parameters());
  if (entries > max_response_entries) {
    throw solver::LimitError(fmt::format(
        "a response of {} samples for {} parameters has {:.3g} numbers, past the limit of {}; "
        "shorten the horizon or lower the order",
        layout.length, model.parameters(), entries, max_response_entries));
  }
}

/// The states under a unit step, from those one sample after a pulse. Past half way they are taken
/// from the steady state, so that what is left to go keeps its sign.
Rows step_states(const Basis& basis, Rows states, const std::optional<Matrix>& steady,
                 Index input) {
  for (Index t = 1; t < states.rows(); ++t) states.row(t) += states.row(t - 1);
  if (!steady) return states;
  const Rows left = decay(basis, basis.A * steady->col(input), states.rows());
  return (left.array().abs() < states.array().abs())
      .select((-left).rowwise() + steady->col(input).transpose(), states);
}

}  // namespace

std::optional<Matrix> steady_states(const Basis& basis) {
  if (!is_stable(basis)) return std::nullopt;
  return solver::solve(Matrix::Identity(basis.A.rows(), basis.A.rows()) - basis.A, basis.B);
}

Plant Model::plant(const Vector& theta) const {
  const auto rows = Rows::Map(theta.data(), outputs, parameters_per_output());
  const Matrix D = feedthrough ? *feedthrough : Matrix(rows.middleCols(states(), inputs()));
  return {inputs(),
          offset ? *offset : Vector(rows.rightCols(1)),
          {{basis.A, basis.B, rows.leftCols(states()), D, delay}}};
}

Model Model::for_output(Index output) const {
  Model single = *this;
  single.outputs = 1;
  if (feedthrough) single.feedthrough = feedthrough->row(output);
  if (offset) single.offset = offset->segment(output, 1);
  return single;
}

solver::AffineMap Model::response(const ResponseLayout& layout) const {
  ResponseLayout own = layout;
  own.outputs = outputs;
  check_size(*this, own);
  const Index width = parameters_per_output();
  solver::AffineMap map{Matrix::Zero(own.size(), parameters()), Vector::Zero(own.size())};

  const auto put_states = [&](Index first, Index stride, const Rows& values) {
    map.linear(Eigen::seqN(first, values.rows(), stride), Eigen::seqN(0, states())) = values;
  };
  const auto add_feedthrough = [&](Index place, Index input) {
    if (!feedthrough) map.linear(place, states() + input) = 1;
    for (Index o = 0; o < outputs && feedthrough; ++o)
      map.shift[place + o * own.per_output()] += (*feedthrough)(o, input);
  };
  const std::optional<Matrix> steady = own.gains ? steady_states(basis) : std::nullopt;
  for (Index i = 0; i < inputs() && delay < own.length; ++i) {
    const Rows pulse = decay(basis, basis.B.col(i), own.length - delay - 1);
    put_states(own.impulse(0, delay + 1, i), inputs(), pulse);
    add_feedthrough(own.impulse(0, delay, i), i);
    if (!own.steps) continue;
    put_states(own.step(0, delay + 1, i), inputs(), step_states(basis, pulse, steady, i));
    for (Index lag = delay; lag < own.length; ++lag) add_feedthrough(own.step(0, lag, i), i);
  }
  for (Index i = 0; i < inputs() && own.gains; ++i) {
    if (steady) put_states(own.gain(0, i), 1, steady->col(i).transpose());
    for (Index o = 0; o < outputs && !steady; ++o)
      map.shift[own.gain(o, i)] = std::numeric_limits<double>::quiet_NaN();
    add_feedthrough(own.gain(0, i), i);
  }
  for (Index k = 0; k < own.states; ++k) {
    put_states(own.free(0, 0, k), own.states, decay(basis, Vector::Unit(states(), k), own.length));
  }
  if (!offset) map.linear(own.offset(0), width - 1) = 1;
  for (Index o = 0; o < outputs && offset; ++o) map.shift[own.offset(o)] = (*offset)[o];

  // Leaves room for squares, which lengths and variances need.
  const auto first = map.linear.topLeftCorner(own.per_output(), width);
  if (!(first.array().abs() < 1e150).all()) {
    throw solver::LimitError(
        fmt::format("the model overflows within {} samples, as it is unstable; shorten the horizon "
                    "or correct A",
                    own.length));
  }
  for (Index o = 1; o < outputs; ++o) {
    map.linear.block(o * own.per_output(), o * width, own.per_output(), width) = first;
  }
  return map;
}

}  // namespace ltlpc::compiler
