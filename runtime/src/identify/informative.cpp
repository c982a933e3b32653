#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "identify/dataset.hpp"
#include "identify/kernels.hpp"
#include "ltlpc/compiler/physical_model.hpp"
#include "ltlpc/runtime/identified.hpp"

namespace ltlpc::runtime {
namespace {

constexpr Index fewest_for_a_model = 20;
constexpr Index fewest_for_noise = 5;

/// The share of an input's moves that must be its own. A learned model needs more: its prior does
/// not expect two paths to cancel, so it takes a faint difference to have no effect.
constexpr double own_share = 1e-3;
constexpr double own_share_if_learned = 0.1;

/// Whether the admissible inputs reach along this direction by more than this share of their moves.
bool admits(const Dataset& data, const Vector& direction, double share = 1e-6) {
  const solver::Polytope& set = data.spec->input_set;
  return set.support(direction) + set.support(-direction) >
         share * direction.cwiseAbs().dot(data.input_scale);
}

std::string why_still(const Dataset& data, Index i) {
  const compiler::Input& input = data.spec->inputs[i];
  const SignalStatistics& values = data.inputs[i];
  if (data.movement(i) > 1e-13 * std::abs(values.mean) ||
      !admits(data, Vector::Unit(std::ssize(data.inputs), i))) {
    return {};
  }
  return fmt::format(
      "'{}' stays at {:g}, so nothing shows what it does. {}", input.name, values.mean,
      values.mean == input.rest ? "Record it moving away from rest, or leave it out"
                                : "If this is a step from rest, add records(start = rest)");
}

/// Inputs that moved in step show only their joint effect, and their own may be of any size.
std::string why_dependent(const Dataset& data) {
  const Index inputs = std::ssize(data.inputs);
  if (inputs == 1) return {};
  Vector origin = data.spec->rest();
  for (Index i = 0; i < inputs && !data.from_rest; ++i) origin[i] = data.inputs[i].mean;
  Rows gram = Rows::Zero(padded(inputs), padded(inputs));
  Rows block = Rows::Zero(256, padded(inputs));
  for (const Segment& segment : data.segments) {
    for (Index t = segment.first; t < segment.end; t += block.rows()) {
      const Index count = std::min(block.rows(), segment.end - t);
      block.topLeftCorner(count, inputs) =
          segment.record->inputs.middleRows(t, count).rowwise() - origin.transpose();
      add_gram(block, count, inputs, gram);
    }
  }
  const Vector power = gram.diagonal();
  const double share = data.spec->declares_dynamics() ? own_share : own_share_if_learned;
  for (Index i = 0; i < inputs; ++i) {
    if (power[i] > 0 && gram(i, i) < share * share * power[i]) {
      Vector unseen = Vector::Unit(inputs, i);
      unseen.head(i) = -back_substitute(gram.topRows(i + 1), 0, i);
      if (admits(data, unseen, share)) {
        return fmt::format(
            "'{}' moves in step with the inputs declared before it, so their "
            "effects cannot be told apart. Add a record in which they move "
            "separately, leave one out, or tie them with an assume",
            data.spec->inputs[i].name);
      }
    }
    eliminate(gram, i, i + 1);
  }
  return {};
}

/// The weight of a state that no input moves matters only to the properties' initial states.
std::string why_unreached(const compiler::Specification& spec) {
  if (!spec.model || spec.initial_set.dimension() == 0) return {};
  const compiler::Basis& basis = spec.model->basis;
  Vector reached = basis.B.cwiseAbs().rowwise().sum().cwiseSign();
  for (Vector before; before.size() == 0 || before != reached;) {
    before = reached;
    reached = (reached + basis.A.cwiseAbs() * reached).cwiseSign();
  }
  Index state = 0;
  if (reached.minCoeff(&state) > 0) return {};
  return fmt::format("no input moves state {}, so no record shows its weight. Declare a prior",
                     state + 1);
}

}  // namespace

bool can_learn_freely(const Dataset& data) {
  const auto enough = [&](const SignalStatistics& values) {
    return values.count >= fewest_for_a_model * std::ssize(data.inputs) && values.deviation > 0;
  };
  return !data.inputs.empty() && std::ssize(data.inputs) <= most_learned_inputs &&
         std::ranges::all_of(data.outputs, enough);
}

std::string why_uninformative(const Dataset& data) {
  const compiler::Specification& spec = *data.spec;
  const bool known_noise = spec.noise && spec.noise->variance;
  Index needed = known_noise ? 0 : fewest_for_noise;
  if (spec.physical) {
    needed += spec.physical->linear_unknowns() / std::ssize(spec.outputs) + 1;
  } else if (!spec.model) {
    needed = fewest_for_a_model * std::ssize(spec.inputs);
  } else if (!spec.prior) {
    needed += spec.model->parameters_per_output();
  }
  for (std::size_t o = 0; o < spec.outputs.size(); ++o) {
    const SignalStatistics& values = data.outputs[o];
    if (values.count < needed) {
      return fmt::format(
          "'{}' has {} usable measurements, and it takes at least {} to learn "
          "what the specification leaves unsaid. Record for longer, or "
          "declare the model, the prior and the noise",
          spec.outputs[o].name, values.count, needed);
    }
    if (!known_noise && values.deviation == 0) {
      return fmt::format(
          "'{}' stays at {:g}, so its noise cannot be learned. Check the "
          "sensor and the column, or declare noise white(variance = ...)",
          spec.outputs[o].name, values.mean);
    }
  }
  if (spec.has_prior()) return {};
  for (Index i = 0; i < std::ssize(spec.inputs); ++i) {
    if (std::string fault = why_still(data, i); !fault.empty()) return fault;
  }
  const std::string fault = why_unreached(spec);
  return fault.empty() ? why_dependent(data) : fault;
}

void require_informative(const Dataset& data) {
  if (const std::string fault = why_uninformative(data); !fault.empty()) {
    throw UninformativeRecords(
        data.segments.empty() ? data.spec->source.name : data.segments[0].record->name, fault);
  }
}

}  // namespace ltlpc::runtime
