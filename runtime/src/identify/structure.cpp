#include "identify/structure.hpp"

#include <algorithm>
#include <limits>

namespace ltlpc::runtime {
namespace {

Index shortest_delay(const std::vector<Branch>& branches) {
  return std::ranges::min_element(branches, {}, &Branch::delay)->delay;
}

Vector state_deviations(const Branch& branch, double decay) {
  return (branch.depth * std::log(decay)).array().exp() / branch.scale.array();
}

}  // namespace

Index Structure::states() const {
  Index count = 0;
  for (const Branch& branch : branches) count += branch.states();
  return count;
}

Index Structure::weights() const {
  Index count = states() + (known_offset ? 0 : 1);
  for (const Branch& branch : branches) count += branch.feedthrough ? branch.inputs() : 0;
  return count;
}

std::optional<Index> Structure::memory() const {
  Index longest = 0;
  for (const Branch& branch : branches) {
    if (!branch.memory) return std::nullopt;
    longest = std::max(longest, *branch.memory + branch.delay);
  }
  return longest;
}

Vector Structure::weight_deviations(double decay, const Vector& input_scale) const {
  Vector deviations = Vector::Constant(weights(), std::numeric_limits<double>::infinity());
  Index state = 0;
  Index direct = states();
  for (const Branch& branch : branches) {
    deviations.segment(state, branch.states()) = state_deviations(branch, decay);
    state += branch.states();
    for (Index i = 0; branch.feedthrough && i < branch.inputs(); ++i) {
      deviations[direct++] = 1 / input_scale[branch.first_input + i];
    }
  }
  return deviations;
}

Vector Structure::start_deviations(double decay) const {
  Vector deviations(states());
  Index state = 0;
  for (const Branch& branch : branches) {
    deviations.segment(state, branch.states()) = branch.spread * state_deviations(branch, decay);
    state += branch.states();
  }
  return deviations;
}

compiler::Model Structure::model() const {
  compiler::Model model{.delay = shortest_delay(branches)};
  Index size = 0;
  for (const Branch& branch : branches) size += branch.states() + branch.delay - model.delay;
  auto& [A, B, name] = model.basis;
  A.setZero(size, size);
  B.setZero(size, inputs());
  Index first = 0;
  for (const Branch& branch : branches) {
    const Index line = branch.delay - model.delay;
    const Index states = branch.states();
    A.block(first + line, first + line, states, states) = branch.basis.A;
    if (line == 0) {
      B.block(first, branch.first_input, states, branch.inputs()) = branch.basis.B;
    } else {
      B(first, branch.first_input) = 1;
      A.block(first, first, line, line).diagonal(-1).setOnes();
      A.block(first + line, first + line - 1, states, 1) = branch.basis.B;
    }
    name += (name.empty() ? "" : " beside ") + branch.basis.name;
    first += line + states;
  }
  if (std::ranges::none_of(branches, &Branch::feedthrough)) {
    model.feedthrough = Matrix::Zero(1, inputs());
    if (known_feedthrough.size() > 0) *model.feedthrough = known_feedthrough.transpose();
  }
  if (known_offset) model.offset = Vector::Constant(1, *known_offset);
  return model;
}

std::vector<Index> Structure::places() const {
  std::vector<Index> places;
  Index next = 0;
  for (const Branch& branch : branches) {
    next += branch.delay - shortest_delay(branches);
    for (Index k = 0; k < branch.states(); ++k) places.push_back(next++);
  }
  for (const Branch& branch : branches) {
    for (Index i = 0; branch.feedthrough && i < branch.inputs(); ++i) {
      places.push_back(next + branch.first_input + i);
    }
  }
  if (std::ranges::any_of(branches, &Branch::feedthrough)) next += inputs();
  if (!known_offset) places.push_back(next);
  return places;
}

Structure structure_of(const compiler::Model& model, const Dataset& data) {
  Structure structure{{general_branch(model.basis, data.input_scale, data.longest_segment)}};
  structure.branches[0].delay = model.delay;
  structure.branches[0].feedthrough = !model.feedthrough;
  if (model.feedthrough && !model.feedthrough->isZero(0)) {
    structure.known_feedthrough = model.feedthrough->row(0);
  }
  if (model.offset) structure.known_offset = (*model.offset)[0];
  return structure;
}

}  // namespace ltlpc::runtime
