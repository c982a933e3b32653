#include "ltlpc/compiler/model.hpp"

#include <fmt/format.h>

#include "limits.hpp"
#include "ltlpc/compiler/filter.hpp"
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

}  // namespace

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
  for (Index i = 0; i < inputs() && delay < own.length; ++i) {
    if (!feedthrough) map.linear(own.impulse(0, delay, i), states() + i) = 1;
    put_states(own.impulse(0, delay + 1, i), inputs(),
               decay(basis, basis.B.col(i), own.length - delay - 1));
    for (Index o = 0; o < outputs && feedthrough; ++o) {
      map.shift[own.impulse(o, delay, i)] = (*feedthrough)(o, i);
    }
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
