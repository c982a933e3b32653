#include "identify/regressors.hpp"

#include <algorithm>

#include "identify/kernels.hpp"

namespace ltlpc::runtime {
namespace {

constexpr Index lot_rows = 1 << 17;
constexpr Index lead_in_rows = 1024;

Vector mean_inputs(const Dataset& data) {
  Vector mean(std::ssize(data.inputs));
  for (Index i = 0; i < mean.size(); ++i) mean[i] = data.inputs[i].mean;
  return mean;
}

}  // namespace

std::vector<std::vector<Stretch>> lots(const Dataset& data, const Structure& structure) {
  // A stretch within a segment finds its state by running over the model's memory first.
  const std::optional<Index> memory = structure.memory();
  const Index longest = memory ? std::max(lot_rows, 8 * *memory) : data.longest_segment;
  std::vector<std::vector<Stretch>> result;
  Index filled = lot_rows;
  for (std::size_t s = 0; s < data.segments.size(); ++s) {
    const Segment& segment = data.segments[s];
    for (Index from = segment.first; from < segment.end; from += longest) {
      if (filled >= lot_rows) {
        result.emplace_back();
        filled = 0;
      }
      result.back().push_back({s, from, std::min(from + longest, segment.end)});
      filled += result.back().back().to - from;
    }
  }
  return result;
}

Centre centre_of(const Dataset& data, const Structure& structure, Index output) {
  const Vector rest = data.spec->rest();
  Centre centre{rest, structure.known_offset.value_or(data.outputs[output].mean),
                Vector::Zero(structure.weights())};
  if (structure.known_offset || data.from_rest || !structure.memory()) return centre;
  centre.inputs = mean_inputs(data);
  Index state = 0;
  Index direct = structure.states();
  for (const Branch& branch : structure.branches) {
    const Vector level = (centre.inputs - rest).segment(branch.first_input, branch.inputs());
    centre.columns.segment(state, branch.states()) = branch.steady * level;
    state += branch.states();
    for (Index i = 0; branch.feedthrough && i < level.size(); ++i) {
      centre.columns[direct++] = level[i];
    }
  }
  return centre;
}

void read_input(const Dataset& data, const Segment& segment, Index input, Index time, double origin,
                Eigen::Ref<Vector, 0, Eigen::InnerStride<>> values) {
  const auto recorded = segment.record->inputs.col(input);
  const double before = segment.at_rest ? data.spec->inputs[input].rest : recorded[segment.begin];
  const Index early = std::clamp<Index>(segment.begin - time, 0, values.size());
  values.head(early).setConstant(before - origin);
  const Index late = values.size() - early;
  if (late == 0) return;
  const auto source = recorded.segment(time + early, late);
  if (values.innerStride() == 1 && source.innerStride() == 1) {
    // Known to be contiguous, the copy takes vector instructions.
    Vector::Map(&values[early], late) = Vector::Map(source.data(), late).array() - origin;
  } else {
    values.tail(late) = source.array() - origin;
  }
}

Regressors::Regressors(const Dataset& data, const Structure& structure, Index output)
    : data_(data),
      structure_(structure),
      output_(output),
      centre_(centre_of(data, structure, output)),
      inputs_(block_rows, structure.branches.front().inputs()),
      known_(Vector::Constant(block_rows, centre_.output)),
      rows_(Rows::Zero(block_rows, padded(structure.columns()))) {
  for (const Branch& branch : structure.branches) forced_.emplace_back(branch.basis);
  free_ = forced_;
}

void Regressors::restart(const Segment& segment) {
  // An unknown start is the steady state under the mean input, plus the free responses.
  const Vector level = (segment.at_rest ? data_.spec->rest() : mean_inputs(data_)) - centre_.inputs;
  for (std::size_t b = 0; b < forced_.size(); ++b) {
    const Branch& branch = structure_.branches[b];
    forced_[b].restart(branch.steady * level.segment(branch.first_input, branch.inputs()));
    // The start's prior widens when the first input lies unusually far from the mean.
    double reach = 1;
    for (Index i = branch.first_input; i < branch.first_input + branch.inputs(); ++i) {
      const double distance = segment.record->inputs(segment.begin, i) - data_.inputs[i].mean;
      reach = std::max(reach, std::abs(distance) / data_.input_scale[i]);
    }
    free_[b].restart(branch.start * reach);
  }
}

void Regressors::fill_forced(const Segment& segment, Index time, Index count) {
  const Index weights = structure_.weights();
  if (!structure_.known_offset) rows_.col(weights - 1).head(count).setOnes();
  Index state = 0;
  Index direct = structure_.states();
  for (std::size_t b = 0; b < forced_.size(); ++b) {
    const Branch& branch = structure_.branches[b];
    for (Index i = 0; i < branch.inputs(); ++i) {
      const Index input = branch.first_input + i;
      read_input(data_, segment, input, time - branch.delay, centre_.inputs[input],
                 inputs_.col(i).head(count));
    }
    forced_[b].run(inputs_.topRows(count), rows_.block(0, state, count, branch.states()));
    state += branch.states();
    if (branch.feedthrough) {
      rows_.block(0, direct, count, branch.inputs()) = inputs_.topRows(count);
      direct += branch.inputs();
    }
  }
  if (const Vector& D = structure_.known_feedthrough; D.size() > 0) {
    known_.head(count) = (inputs_.topRows(count) * D).array() +
                         (centre_.output + D.dot(centre_.inputs - data_.spec->rest()));
  }
  rows_.col(weights).head(count) =
      segment.record->outputs.col(output_).segment(time, count) - known_.head(count);
}

bool Regressors::fill_free(const Segment& segment, Index time, Index count) {
  inputs_.setZero();
  Index column = structure_.weights() + 1;
  bool alive = false;
  for (std::size_t b = 0; b < free_.size(); ++b) {
    const Branch& branch = structure_.branches[b];
    // They begin when the first recorded input gets through the delay, unless rows before are used.
    const Index origin = std::min(segment.begin + branch.delay, segment.first);
    const Index early = std::clamp<Index>(origin - time, 0, count);
    auto responses = rows_.block(0, column, count, branch.states());
    responses.topRows(early).setZero();
    free_[b].run(inputs_.topRows(count - early), responses.bottomRows(count - early));
    alive =
        alive || early == count ||
        (responses.bottomRows<1>().transpose().array().abs() > 1e-13 * branch.scale.array()).any();
    column += branch.states();
  }
  return alive;
}

void Regressors::run(const Stretch& stretch, const std::function<void(const Block&)>& visit) {
  const Segment& segment = data_.segments[stretch.segment];
  const Index visible = std::max(segment.first, stretch.from - lead_in_rows);
  const std::optional<Index> memory = structure_.memory();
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
