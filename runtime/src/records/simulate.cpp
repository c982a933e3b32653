#include "ltlpc/runtime/simulate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/random/normal_distribution.hpp>
#include <random>

#include "ltlpc/compiler/closed_loop.hpp"
#include "ltlpc/grammar/spelling.hpp"
#include "ltlpc/solver/execution.hpp"

namespace ltlpc::runtime {
namespace {

using compiler::Loop;

/// Boost's normal draws, unlike the standard library's, are the same on every platform.
void add_noise(Rows& outputs, const compiler::Specification& spec, const SimulateOptions& options) {
  if (!options.noise_seed || !spec.noise || !spec.noise->variance) return;
  std::mt19937_64 random(*options.noise_seed);
  boost::random::normal_distribution<double> normal;
  const Vector deviation = spec.noise->variance->cwiseSqrt();
  for (Index t = 0; t < outputs.rows(); ++t) {
    for (Index o = 0; o < outputs.cols(); ++o) outputs(t, o) += deviation[o] * normal(random);
  }
}

[[noreturn]] void overflows() {
  throw solver::LimitError(
      "the simulated output overflows; the model is unstable, or its numbers are too large");
}

Record run_loop(const compiler::Specification& spec, const compiler::Plant& plant, const Rows& free,
                const SimulateOptions& options) {
  const Loop& loop = *spec.loop;
  loop.require_tuned();
  if (loop.is_closed() && options.initial_state.size() > 0)
    throw std::invalid_argument("a loop starts where it has settled; give no initial state");
  const compiler::ClosedLoop closed(spec, loop.controller, plant);
  if (loop.is_closed() && closed.overrun(Vector::Zero(free.cols())) > 0) {
    throw grammar::SourceError(spec.source, loop.spans.front(),
                               "with the free signals at rest, the loop cannot settle inside its "
                               "limits, so it has no start; check the rest values and ranges");
  }
  const Index rows = free.rows();
  const Index outputs = plant.offset.size();
  Record record{Rows(rows, plant.inputs), Rows::Zero(rows, outputs)};
  record.setpoints.resize(rows, std::ssize(spec.setpoints));
  if (rows == 0) return record;
  add_noise(record.outputs, spec, options);
  compiler::Trace trace = closed.follow(
      {free.rowwise() - loop.seen.rest().transpose(), record.outputs, options.initial_state, true},
      {.most = rows});
  if (trace.diverged) overflows();
  trace.swings.rowwise() += closed.rest().transpose();
  record.outputs = trace.swings.leftCols(outputs);
  for (Index k = 0; k < std::ssize(loop.controlled); ++k) {
    const compiler::Input& input = spec.inputs[loop.controlled[k]];
    record.inputs.col(loop.controlled[k]) =
        trace.swings.col(outputs + k).cwiseMax(input.lower).cwiseMin(input.upper);
  }
  for (Index f = 0; f < free.cols(); ++f) {
    const auto [kind, signal] = loop.entries[f];
    if (kind == Loop::Entry::Kind::input) record.inputs.col(signal) = free.col(f);
    if (kind == Loop::Entry::Kind::setpoint) record.setpoints.col(signal) = free.col(f);
  }
  return record;
}

}  // namespace

Record simulate(const compiler::Specification& spec, const Vector& theta, Rows inputs,
                const SimulateOptions& options) {
  const compiler::Plant plant = spec.plant("`simulate`", theta);
  const Index free = std::ssize(spec.seen().inputs);
  if (inputs.cols() != free || !inputs.allFinite()) {
    throw std::invalid_argument(
        fmt::format("the inputs must be {} of finite numbers", grammar::counted(free, "column")));
  }
  const Vector& start = options.initial_state;
  const Index states = plant.parts.empty() ? 0 : plant.parts.front().states();
  if ((start.size() != 0 && start.size() != states) || !start.allFinite()) {
    throw std::invalid_argument(
        fmt::format("the initial state must be {}", grammar::counted(states, "finite number")));
  }
  Record record;
  if (compiler::is_rewired(spec)) {
    record = run_loop(spec, plant, inputs, options);
  } else {
    record.outputs = plant.outputs(inputs.rowwise() - spec.rest().transpose(), start);
    record.inputs = std::move(inputs);
    add_noise(record.outputs, spec, options);
  }
  if (!record.outputs.allFinite()) overflows();
  record.name = "<simulation>";
  record.period = spec.records.sample_period();
  return record;
}

}  // namespace ltlpc::runtime
