#include "ltlpc/runtime/simulate.hpp"

#include <fmt/format.h>

#include <boost/random/normal_distribution.hpp>
#include <random>

#include "ltlpc/compiler/filter.hpp"
#include "ltlpc/grammar/spelling.hpp"
#include "ltlpc/solver/execution.hpp"

namespace ltlpc::runtime {
namespace {

/// Boost's normal draws, unlike the standard library's, are the same on every platform.
void add_noise(Rows& outputs, const Vector& variance, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  boost::random::normal_distribution<double> normal;
  const Vector deviation = variance.cwiseSqrt();
  for (Index t = 0; t < outputs.rows(); ++t) {
    for (Index o = 0; o < outputs.cols(); ++o) outputs(t, o) += deviation[o] * normal(random);
  }
}

}  // namespace

Rows noise_free(const compiler::Model& model, const Vector& theta, const Rows& inputs,
                const Vector& rest, const Vector& start) {
  const auto parameters = Rows::Map(theta.data(), model.outputs, model.parameters_per_output());
  const Matrix C = parameters.leftCols(model.states());
  const Matrix D = model.feedthrough
                       ? *model.feedthrough
                       : Matrix(parameters.middleCols(model.states(), model.inputs()));
  const Vector offset = model.offset ? *model.offset : Vector(parameters.rightCols(1));

  constexpr Index block = 1024;
  compiler::Filter filter(model.basis, start.size() > 0 ? start : Vector::Zero(model.states()));
  Rows outputs(inputs.rows(), model.outputs);
  for (Index first = 0; first < inputs.rows(); first += block) {
    const Index count = std::min(block, inputs.rows() - first);
    Rows delayed = Rows::Zero(count, model.inputs());
    for (Index t = std::max(first, model.delay); t < first + count; ++t) {
      delayed.row(t - first) = inputs.row(t - model.delay) - rest.transpose();
    }
    Rows states(count, model.states());
    filter.run(delayed, states);
    outputs.middleRows(first, count) =
        (states.lazyProduct(C.transpose()) + delayed.lazyProduct(D.transpose())).rowwise() +
        offset.transpose();
  }
  return outputs;
}

Record simulate(const compiler::Specification& spec, const Vector& theta, Rows inputs,
                const SimulateOptions& options) {
  const compiler::Model& model = spec.declared_model("`simulate`", theta);
  if (inputs.cols() != model.inputs() || !inputs.allFinite()) {
    throw std::invalid_argument(fmt::format("the inputs must be {} of finite numbers",
                                            grammar::counted(model.inputs(), "column")));
  }
  const Vector& start = options.initial_state;
  if ((start.size() != 0 && start.size() != model.states()) || !start.allFinite()) {
    throw std::invalid_argument(fmt::format("the initial state must be {}",
                                            grammar::counted(model.states(), "finite number")));
  }
  Rows outputs = noise_free(model, theta, inputs, spec.rest(), start);
  if (options.noise_seed && spec.noise && spec.noise->variance) {
    add_noise(outputs, *spec.noise->variance, *options.noise_seed);
  }
  if (!outputs.allFinite()) {
    throw solver::LimitError(
        "the simulated output overflows; the model is unstable, or its numbers are too large");
  }
  return {std::move(inputs), std::move(outputs), "<simulation>", {}, spec.records.period};
}

}  // namespace ltlpc::runtime
