#include "identify/declared/structure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "ltlpc/compiler/filter.hpp"
#include "ltlpc/solver/execution.hpp"

namespace ltlpc::runtime {
namespace {

/// Sums over the free response A^t·start.
struct Ringing {
  /// Of squares and of absolute values, over the rows asked for.
  Vector energy;
  Vector area;
  /// Over all time, if there is a memory.
  Vector total;
  std::optional<Index> memory;
};

Ringing ring(const compiler::Basis& basis, const Vector& start, Index rows) {
  const Index states = start.size();
  Ringing ringing{Vector::Zero(states), Vector::Zero(states), Vector::Zero(states)};
  compiler::Filter filter(basis, start);
  const Rows silence = Rows::Zero(64, basis.B.cols());
  Rows block(silence.rows(), states);
  // A record cannot tell a plant that rings a hundred times longer from one that never settles.
  const Index patience = std::max(rows, std::min<Index>(100 * rows, 1 << 18));
  for (Index t = 0; t < patience && ringing.total.allFinite(); t += block.rows()) {
    filter.run(silence, block);
    const auto seen = block.topRows(std::clamp<Index>(rows - t, 0, block.rows()));
    ringing.energy += seen.colwise().squaredNorm();
    ringing.area += seen.cwiseAbs().colwise().sum();
    ringing.total += block.colwise().sum();
    if ((block.bottomRows<1>().transpose().array().abs() <= 1e-17 * ringing.area.array()).all()) {
      ringing.memory = t + block.rows();
      break;
    }
  }
  return ringing;
}

/// Exponential growth leaves the early rows below the rounding error of the late ones.
void require_moderate_growth(const compiler::Basis& basis, const Vector& start, Index rows,
                             const Ringing& whole) {
  if (whole.memory && whole.energy.allFinite()) return;
  const double early = ring(basis, start, rows / 2 + start.size()).energy.sum();
  if (std::isfinite(early) && whole.energy.sum() <= 1e7 * early) return;
  throw solver::LimitError(
      fmt::format("the model is unstable, and over a record of {} rows its states overflow the "
                  "precision of a fit. Use shorter records, or a stable model",
                  rows));
}

/// The states of a Laguerre, FIR or Kautz basis form a series for each input, and later ones matter
/// less. A long series is squeezed into the depth of ten states.
Vector series_depth(const compiler::Basis& basis) {
  const Index states = basis.A.rows();
  const Index order = states / std::max<Index>(basis.B.cols(), 1);
  const Index width = basis.name.starts_with("kautz") ? 2 : 1;
  const bool series =
      width == 2 || basis.name.starts_with("laguerre") || basis.name.starts_with("fir");
  Vector depth = Vector::Zero(states);
  for (Index k = 0; series && k < states; ++k) {
    const Index section = k % order / width;
    depth[k] = static_cast<double>(section) * std::min(1.0, 10.0 / static_cast<double>(order));
  }
  return depth;
}

}  // namespace

Structure::Structure(compiler::Model declared, const Dataset& data)
    : model(std::move(declared)),
      scale(Vector::Zero(states())),
      depth(series_depth(model.basis)),
      start(Vector::Zero(states())),
      memory(model.delay),
      steady(states(), model.inputs()) {
  const compiler::Basis& basis = model.basis;
  const Index rows = std::max(data.longest_segment, states());
  const auto listen = [&](const Vector& from) {
    Ringing ringing = ring(basis, from, rows);
    require_moderate_growth(basis, from, rows, ringing);
    if (!ringing.memory) memory.reset();
    if (memory) memory = std::max(*memory, model.delay + *ringing.memory);
    return ringing;
  };
  for (Index i = 0; i < model.inputs(); ++i) {
    const Vector push = basis.B.col(i) * data.input_scale[i];
    const Ringing ringing = listen(push);
    scale += ringing.energy;
    steady.col(i) = ringing.total / data.input_scale[i];
    // Unequal shares, so that inputs with opposite effects on a mode do not cancel.
    start += push * std::pow(2.0, 1.0 / static_cast<double>(i + 1));
  }
  // A state that no input reaches can still start away from 0.
  start = (scale.array() > 0).select(start / 2, 1);
  scale = (scale.array() > 0).select(scale.cwiseSqrt(), 1);
  spread = std::max(1.0, (listen(start).area.array() / scale.array()).maxCoeff());
  if (!memory) steady.setZero();
}

Vector Structure::weight_deviations(double decay, const Vector& input_scale) const {
  Vector deviations = Vector::Constant(weights(), std::numeric_limits<double>::infinity());
  deviations.head(states()) = start_deviations(decay) / spread;
  if (!model.feedthrough) deviations.segment(states(), model.inputs()) = input_scale.cwiseInverse();
  return deviations;
}

Vector Structure::start_deviations(double decay) const {
  return spread * (depth * std::log(decay)).array().exp() / scale.array();
}

}  // namespace ltlpc::runtime
