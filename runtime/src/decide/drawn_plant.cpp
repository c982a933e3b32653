#include "decide/drawn_plant.hpp"

#include <algorithm>
#include <bit>
#include <boost/random/linear_congruential.hpp>
#include <boost/random/normal_distribution.hpp>
#include <cmath>

#include "decide/drawn_tally.hpp"
#include "ltlpc/compiler/lowering.hpp"
#include "ltlpc/solver/sampling.hpp"
#include "ltlpc/solver/statistics.hpp"

namespace ltlpc::runtime {
namespace {

using Gains = std::array<double, 2>;

/// With more curved outputs than this, all take their least gain together, or all their greatest.
constexpr std::size_t most_curved = 3;
/// A plant has settled when this much is left of its response. One that needs more lags than the
/// longest layout is followed only for a while, to see whether it fails by then.
constexpr double settled_share = 1e-6;
constexpr Index longest_learned_layout = 1 << 17;
constexpr Index longest_declared_layout = 1 << 19;
constexpr Index cut_layout = 1 << 12;
/// A horizon up to this takes less work to follow than to cut.
constexpr Index short_layout = 256;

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

/// The standard normal numbers of one plant of a mixture: each block's, and then one for each block
/// that picks its component.
Vector mixture_normals(const Identified& posterior, Index number, std::uint64_t seed) {
  Index size = 0;
  for (const Identified::Block& block : posterior.blocks) size += 1 + block.members[0].parameters();
  return solver::Sobol(size, solver::subseed(seed, number % tally_lanes))
      .normals(number / tally_lanes, 1);
}

const Identified::Component& picked(const Identified::Block& block, double normal) {
  double left = solver::normal_tail(normal);
  return *std::find_if(block.components.begin(), block.components.end() - 1,
                       [&](const auto& component) { return (left -= component.weight) < 0; });
}

Index longest_layout_of(const DrawnPlant& drawn) {
  return drawn.outputs.empty() ? longest_declared_layout : longest_learned_layout;
}

/// When the outputs that a property sees have settled, if that is within the longest layout.
std::optional<Index> settling_of(const DrawnPlant& drawn, const compiler::Specification& spec,
                                 const compiler::Property& property,
                                 const std::optional<compiler::Plant>& first, Index horizon) {
  const Index longest_layout = longest_layout_of(drawn);
  Index lag = first ? compiler::settling_seen(spec, property, *first, settled_share,
                                              std::min(horizon, longest_layout))
                          .value_or(compiler::forever)
                    : 1;
  for (Index o = 0; o < std::ssize(drawn.outputs); ++o) {
    if (depends_on_response(property, o))
      lag = std::max(lag, drawn.members[o]->settling(settled_share).value_or(compiler::forever));
  }
  return lag <= longest_layout ? std::optional(lag) : std::nullopt;
}

}  // namespace

DrawnPlant::DrawnPlant(const Identified& posterior, Index number, Index draws, std::uint64_t seed) {
  const Vector sobol = posterior.is_sample() ? Vector() : mixture_normals(posterior, number, seed);
  Index used = 0;
  for (const Identified::Block& block : posterior.blocks) {
    const auto& [weight, member, law] =
        posterior.is_sample() ? block.components[number]
                              : picked(block, sobol[sobol.size() - 1 - std::ssize(members)]);
    members.push_back(&block.members[member]);
    if (const learned::Plant* own = members.back()->learned()) outputs.push_back(own);
    boost::random::rand48 random(solver::subseed(solver::subseed(seed, block.stream), number));
    Matrix& own = parameters.emplace_back(law.mean.replicate(1, draws));
    for (Index draw = 0; draw < draws; draw += 2) {
      for (const auto direction : law.factor.colwise()) {
        const double z = draw == 0 && sobol.size() > 0
                             ? sobol[used++]
                             : boost::random::normal_distribution<>()(random);
        own.col(draw) += z * direction;
        if (draw + 1 < draws) own.col(draw + 1) -= z * direction;
      }
    }
  }
}

compiler::Plant DrawnPlant::plant(Index draw) const {
  compiler::Plant whole = members[0]->plant(parameters[0].col(draw));
  for (std::size_t b = 1; b < members.size(); ++b) {
    const Index before = whole.offset.size();
    compiler::Plant wider{whole.inputs, Vector::Zero(before + members[b]->outputs())};
    wider.add(whole);
    wider.add(members[b]->plant(parameters[b].col(draw)), 1, before);
    whole = std::move(wider);
  }
  return whole;
}

std::vector<std::vector<DrawnPlant::Face>> DrawnPlant::runs(
    const compiler::Specification& spec, const compiler::Property* property) const {
  const Index count = std::ssize(spec.outputs);
  if (outputs.empty()) return {{{Vector::Ones(count), Vector::Zero(count)}}};
  const bool changes =
      property == nullptr || std::ranges::any_of(property->nodes, [](const compiler::Node& node) {
        return std::ranges::any_of(node.comparison.terms, &compiler::Term::lag);
      });
  std::vector<std::pair<Index, Gains>> curved;
  std::size_t groups = 1;
  for (Index o = 0; o < count; ++o) {
    groups = std::max(groups, outputs[o]->runs.size());
    const Gains gains = gains_of(spec, *outputs[o], changes);
    if (gains[0] < gains[1] && (property == nullptr || depends_on_response(*property, o)))
      curved.emplace_back(o, gains);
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

DrawnPlant::Followed DrawnPlant::follow(const compiler::Specification& spec,
                                        const compiler::Property& property) const {
  const std::optional<compiler::Plant> first =
      outputs.empty() ? std::optional(plant(0)) : std::nullopt;
  const Index horizon = property.is_endless() ? compiler::forever : property.horizon + 1;
  const std::optional<Index> settling =
      horizon <= short_layout ? horizon : settling_of(*this, spec, property, first, horizon);
  const Index longest_layout = longest_layout_of(*this);
  Followed result{.is_cut = !settling && horizon > longest_layout};
  const Index length = result.is_cut ? cut_layout
                                     : static_cast<Index>(std::bit_ceil<std::uint64_t>(
                                           std::max<Index>(settling.value_or(longest_layout), 64)));
  const compiler::ResponseLayout& layout = result.layout =
      compiler::response_layout(spec, property, std::min(length, horizon));
  Matrix& responses = result.responses = Matrix(layout.size(), parameters.front().cols());
  for (Index draw = 0; draw < responses.cols() && first; ++draw) {
    responses.col(draw) = (draw == 0 ? *first : plant(draw)).response(layout, &result.is_cut);
  }
  for (Index o = 0; o < std::ssize(outputs); ++o) {
    const solver::AffineMap map = outputs[o]->response(layout);
    for (Index draw = 0; draw < responses.cols(); ++draw) {
      responses.col(draw).segment(o * layout.per_output(), layout.per_output()) =
          map(parameters[o].col(draw));
    }
    if (layout.gains && !std::ranges::all_of(outputs[o]->branches, &learned::Branch::settles)) {
      responses.middleRows(layout.gain(o, 0), layout.inputs).setConstant(NAN);
    }
  }
  return result;
}

std::uint64_t DrawnPlant::work(const compiler::ResponseLayout& layout) const {
  return outputs.empty() ? 10'000 + 10 * layout.size() : 0;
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
