#include "identify/declared/regressors.hpp"

#include <algorithm>

#include "identify/kernels.hpp"

namespace ltlpc::runtime {
namespace {

constexpr Index lead_in_rows = 1024;

Vector mean_inputs(const Dataset& data) {
  Vector mean(std::ssize(data.inputs));
  for (Index i = 0; i < mean.size(); ++i) mean[i] = data.inputs[i].mean;
  return mean;
}

}  // namespace

Centre centre_of(const Dataset& data, const Structure& structure, Index output) {
  const compiler::Model& model = structure.model;
  const Vector rest = data.spec->rest();
  Centre centre{rest, model.offset ? (*model.offset)[0] : data.outputs[output].mean,
                Vector::Zero(structure.weights())};
  if (model.offset || data.from_rest || !structure.memory) return centre;
  centre.inputs = mean_inputs(data);
  const Vector level = centre.inputs - rest;
  centre.columns.head(model.states()) = structure.steady * level;
  if (!model.feedthrough) centre.columns.segment(model.states(), level.size()) = level;
  return centre;
}

Regressors::Regressors(const Dataset& data, const Structure& structure, Index output)
    : data_(data),
      structure_(structure),
      output_(output),
      centre_(centre_of(data, structure, output)),
      forced_(structure.model.basis),
      free_(forced_),
      inputs_(block_rows, structure.model.inputs()),
      known_(Vector::Constant(block_rows, centre_.output)),
      rows_(Rows::Zero(block_rows, padded(structure.columns()))) {}

void Regressors::restart(const Segment& segment) {
  // An unknown start is the steady state under the mean input, plus the free responses.
  const Vector mean = mean_inputs(data_);
  forced_.restart(structure_.steady *
                  ((segment.at_rest ? data_.spec->rest() : mean) - centre_.inputs));
  // The start's prior widens when the first input lies unusually far from the mean.
  const Vector distance = segment.record->inputs.row(segment.begin).transpose() - mean;
  free_.restart(structure_.start *
                std::max(1.0, distance.cwiseAbs().cwiseQuotient(data_.input_scale).maxCoeff()));
}

void Regressors::fill_forced(const Segment& segment, Index time, Index count) {
  const compiler::Model& model = structure_.model;
  const Index weights = structure_.weights();
  if (!model.offset) rows_.col(weights - 1).head(count).setOnes();
  for (Index i = 0; i < model.inputs(); ++i) {
    read_input(data_, segment, i, time - model.delay, centre_.inputs[i],
               inputs_.col(i).head(count));
  }
  forced_.run(inputs_.topRows(count), rows_.topLeftCorner(count, model.states()));
  if (!model.feedthrough) {
    rows_.block(0, model.states(), count, model.inputs()) = inputs_.topRows(count);
  } else if (!model.feedthrough->isZero(0)) {
    const Vector D = model.feedthrough->row(0);
    known_.head(count) = (inputs_.topRows(count) * D).array() +
                         (centre_.output + D.dot(centre_.inputs - data_.spec->rest()));
  }
  rows_.col(weights).head(count) =
      segment.record->outputs.col(output_).segment(time, count) - known_.head(count);
}

bool Regressors::fill_free(const Segment& segment, Index time, Index count) {
  inputs_.setZero();
  // They begin when the first recorded input gets through the delay, unless rows before are used.
  const Index origin = std::min(segment.begin + structure_.model.delay, segment.first);
  const Index early = std::clamp<Index>(origin - time, 0, count);
  auto responses = rows_.block(0, structure_.weights() + 1, count, structure_.states());
  responses.topRows(early).setZero();
  free_.run(inputs_.topRows(count - early), responses.bottomRows(count - early));
  return early == count ||
         (responses.bottomRows<1>().transpose().array().abs() > 1e-13 * structure_.scale.array())
             .any();
}

void Regressors::run(const Stretch& stretch, const std::function<void(const Block&)>& visit) {
  const Segment& segment = data_.segments[stretch.segment];
  const Index visible = std::max(segment.first, stretch.from - lead_in_rows);
  const std::optional<Index> memory = structure_.memory;
  Index time = memory ? std::max(segment.begin, visible - *memory) : segment.begin;
  restart(segment);
  bool starting = !segment.at_rest && time == segment.begin;
  auto free_columns = rows_.middleCols(structure_.weights() + 1, structure_.states());
  if (!starting) free_columns.setZero();
  while (time < stretch.to) {
    const Index stop = time < visible ? visible : time < stretch.from ? stretch.from : stretch.to;
    const Index count = std::min(block_rows, stop - time);
    fill_forced(segment, time, count);
    const bool alive = starting && fill_free(segment, time, count);
    if (time >= visible)
      visit({rows_, known_.head(count), count, time, starting, time < stretch.from});
    if (starting && !alive) free_columns.setZero();
    starting = alive;
    time += count;
  }
}

}  // namespace ltlpc::runtime
