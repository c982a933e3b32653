#include "decide/drawn_plant.hpp"

#include <algorithm>
#include <bit>
#include <boost/random/linear_congruential.hpp>
#include <boost/random/normal_distribution.hpp>
#include <cmath>
#include <map>

#include "decide/coverage.hpp"
#include "ltlpc/compiler/lowering.hpp"
#include "ltlpc/solver/sampling.hpp"

namespace ltlpc::runtime {
namespace {

using Gains = std::array<double, 2>;

/// With more curved outputs than this, all take their least gain together, or all their greatest.
constexpr std::size_t most_curved = 3;
/// A plant has settled when this much is left of its response. One that needs more lags than the
/// longest layout is followed only for a while, to see whether it fails by then.
constexpr double settled_share = 1e-6;
constexpr Index longest_layout = 1 << 17;
constexpr Index cut_layout = 1 << 12;

/// The least and the greatest of curve(v) / v between two points; or of its slope, for changes.
Gains gains_of(const learned::Curve& curve, double from, double to, bool changes) {
  if (changes || curve.is_straight()) return curve.slopes();
  constexpr int points = 9;
  Gains gains{learned::never, -learned::never};
  for (int k = 0; k < points; ++k) {
    const double v = std::lerp(from, to, k / (points - 1.0));
    if (v != 0) gains = {std::min(gains[0], curve(v) / v), std::max(gains[1], curve(v) / v)};
  }
  return gains[0] <= gains[1] ? gains : Gains{1, 1};
}

Gains gains_of(const compiler::Specification& spec, const learned::Plant& plant, bool changes) {
  Gains inner{learned::never, -learned::never};
  for (const learned::Branch& branch : plant.branches) {
    const compiler::Input& input = spec.inputs[branch.input];
    const Gains own = gains_of(plant.actuators[branch.input], input.lower - input.rest,
                               input.upper - input.rest, changes);
    inner = {std::min(inner[0], own[0]), std::max(inner[1], own[1])};
  }
  const Gains outer = gains_of(plant.sensor, plant.sensor.low, plant.sensor.high, changes);
  const auto [least, greatest] = std::minmax(
      {inner[0] * outer[0], inner[0] * outer[1], inner[1] * outer[0], inner[1] * outer[1]});
  return {least, greatest};
}

}  // namespace

DrawnPlant::DrawnPlant(const Identified& posterior, Index number, Index draws, std::uint64_t seed) {
  for (const Identified::Block& block : posterior.blocks) {
    outputs.push_back(block.members[number].learned());
    const auto& [mean, factor] = block.components[number].parameters;
    boost::random::rand48 random(solver::subseed(solver::subseed(seed, block.stream), number));
    Matrix& own = parameters.emplace_back(mean.replicate(1, draws));
    for (Index draw = 0; draw < draws; draw += 2) {
      for (const auto direction : factor.colwise()) {
        const double z = boost::random::normal_distribution<>()(random);
        own.col(draw) += z * direction;
        if (draw + 1 < draws) own.col(draw + 1) -= z * direction;
      }
    }
  }
}

std::vector<std::vector<DrawnPlant::Face>> DrawnPlant::runs(
    const compiler::Specification& spec, const compiler::Property& property) const {
  const bool changes = std::ranges::any_of(property.nodes, [](const compiler::Node& node) {
    return std::ranges::any_of(node.comparison.terms, &compiler::Term::lag);
  });
  const Index count = std::ssize(outputs);
  std::vector<std::pair<Index, Gains>> curved;
  std::size_t groups = 1;
  for (Index o = 0; o < count; ++o) {
    groups = std::max(groups, outputs[o]->runs.size());
    const Gains gains = gains_of(spec, *outputs[o], changes);
    if (gains[0] < gains[1] && depends_on_response(property, o)) curved.emplace_back(o, gains);
  }
  const bool together = curved.size() > most_curved;
  std::vector<std::vector<Face>> result(groups);
  for (std::size_t r = 0; r < groups; ++r) {
    Face straight{Vector(count), Vector(count)};
    for (Index o = 0; o < count; ++o) {
      const learned::Plant::Run& run = outputs[o]->runs[r % outputs[o]->runs.size()];
      straight.gains[o] = run.gain;
      straight.levels[o] = run.level;
    }
    for (std::size_t corner = 0; corner < (together ? 2 : 1U << curved.size()); ++corner) {
      Face& face = result[r].emplace_back(straight);
      for (std::size_t k = 0; k < curved.size(); ++k) {
        face.gains[curved[k].first] *= curved[k].second[together ? corner : corner >> k & 1];
      }
    }
  }
  return result;
}

Matrix DrawnPlant::responses(const compiler::ResponseLayout& layout) const {
  Matrix result(layout.size(), parameters.front().cols());
  for (Index o = 0; o < layout.outputs; ++o) {
    const solver::AffineMap map = outputs[o]->response(layout);
    for (Index draw = 0; draw < result.cols(); ++draw) {
      result.col(draw).segment(o * layout.per_output(), layout.per_output()) =
          map(parameters[o].col(draw));
    }
    if (layout.gains && !std::ranges::all_of(outputs[o]->branches, &learned::Branch::settles)) {
      result.middleRows(layout.gain(o, 0), layout.inputs).setConstant(NAN);
    }
  }
  return result;
}

DrawnLayouts::DrawnLayouts(const compiler::Specification& spec, const compiler::Property& property,
                           const Identified& posterior) {
  std::vector<const Identified::Block*> seen;
  for (Index o = 0; o < std::ssize(posterior.blocks); ++o) {
    if (depends_on_response(property, o)) seen.push_back(&posterior.blocks[o]);
  }
  const bool ends_in_reach = !property.is_endless() && property.horizon < longest_layout;
  std::map<Index, std::size_t> places;
  for (std::size_t k = 0; k < posterior.blocks.front().members.size(); ++k) {
    Index settling = 1;
    for (const Identified::Block* block : seen) {
      settling =
          std::max(settling, block->members[k].settling(settled_share).value_or(compiler::forever));
    }
    const bool in_reach = settling <= longest_layout;
    is_cut.push_back(!in_reach && !ends_in_reach);
    Index length = is_cut.back() ? cut_layout
                                 : static_cast<Index>(std::bit_ceil<std::uint64_t>(
                                       std::clamp<Index>(settling, 64, longest_layout)));
    if (!property.is_endless()) length = std::min(length, property.horizon + 1);
    const auto [place, is_new] = places.try_emplace(length, layouts.size());
    if (is_new) layouts.push_back(compiler::response_layout(spec, property, length));
    of_plant.push_back(place->second);
  }
}

Vector on_face(Vector response, const compiler::ResponseLayout& layout,
               const DrawnPlant::Face& face) {
  for (Index o = 0; o < layout.outputs; ++o) {
    const double offset = response[layout.offset(o)];
    response.segment(o * layout.per_output(), layout.per_output()) *= face.gains[o];
    response[layout.offset(o)] = offset + face.levels[o];
  }
  return response;
}

}  // namespace ltlpc::runtime
