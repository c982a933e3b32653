#include <algorithm>

#include "ltlpc/compiler/lowering.hpp"
#include "ltlpc/compiler/physical_model.hpp"
#include "ltlpc/runtime/identified.hpp"

namespace ltlpc::runtime {
namespace {

/// The numbers that the maps of one block's sampled plants may take, and how many plants that is at
/// the least and the most.
constexpr Index map_entries = 4'000'000;
constexpr Index fewest_plants = 8;
constexpr Index most_plants = 128;

/// A picture or a design follows a learned plant this far, and no longer than nine in ten take.
constexpr double followed_to = 1e-3;
/// A physical plant's witness can be checked, so it has to be exact.
constexpr double physical_followed_to = 1e-7;
constexpr Index longest_followed = 100'000;
/// A horizon up to this is never cut.
constexpr Index always_followed = 2000;

Index usual_settling(const Identified::Block& block) {
  std::vector<Index> lengths;
  const bool is_physical = block.members.front().physical() != nullptr;
  for (const Member& member : block.members) {
    if (is_physical && std::ssize(lengths) == most_plants) break;
    lengths.push_back(member.settling(is_physical ? physical_followed_to : followed_to)
                          .value_or(longest_followed));
  }
  const auto place = lengths.begin() + std::ssize(lengths) * 9 / 10;
  std::ranges::nth_element(lengths, place);
  return std::min(*place, longest_followed);
}

/// A branch's state is ξ(t) = x(t-1), so its output is c·(A ξ + B v), and was c·ξ a sample ago.
/// States that the input cannot reach are left out.
compiler::Plant::Part part_of(const learned::Branch& branch, const Eigen::Vector2d& weights,
                              Index inputs) {
  const auto [A, B, C] = branch.realisation();
  const Eigen::Matrix3d spread = Eigen::Matrix3d::Identity() + A.cwiseAbs();
  const Eigen::Vector3d reach = spread * (spread * B.cwiseAbs());
  std::vector<Index> kept;
  for (Index k = 0; k < reach.size(); ++k) {
    if (reach[k] > 0) kept.push_back(k);
  }
  const auto delay = static_cast<Index>(branch.delay);
  const double late = branch.delay - static_cast<double>(delay);
  const Eigen::RowVector3d c = weights.transpose() * C;
  const Eigen::RowVector3d seen = (1 - late) * c * A + late * c;
  const Eigen::RowVectorXd input = Eigen::RowVectorXd::Unit(inputs, branch.input);
  return {A(kept, kept), Vector(B(kept)) * input, seen(kept), (1 - late) * c.dot(B) * input, delay};
}

}  // namespace

Index Member::outputs() const {
  if (physical() != nullptr) return physical()->model->outputs();
  return declared() != nullptr ? declared()->outputs : 1;
}

Index Member::parameters() const {
  if (physical() != nullptr) return physical()->model->linear_unknowns();
  return declared() != nullptr ? declared()->parameters() : learned()->parameters();
}

compiler::Plant Member::plant(const Vector& parameters) const {
  if (declared() != nullptr) return declared()->plant(parameters);
  if (physical() != nullptr) return physical()->model->plant(physical()->values, parameters);
  compiler::Plant sum{std::ssize(learned()->actuators), parameters.tail<1>()};
  for (const learned::Branch& branch : learned()->branches) {
    sum.parts.push_back(
        part_of(branch, parameters.segment<2>(2 * std::ssize(sum.parts)), sum.inputs));
  }
  return sum;
}

solver::AffineMap Member::response(const compiler::ResponseLayout& layout) const {
  if (declared() != nullptr) return declared()->response(layout);
  if (learned() != nullptr) return learned()->response(layout);
  // A plant that has grown past all bounds breaks any limit by then.
  bool is_cut = false;
  const auto at = [&](const Vector& linear) { return plant(linear).response(layout, &is_cut); };
  solver::AffineMap map{{}, at(Vector::Zero(parameters()))};
  map.linear.setZero(map.shift.size(), parameters());
  const compiler::PhysicalModel& model = *physical()->model;
  for (Index o = 0, k = 0; !model.has_theta() && o < model.outputs(); ++o) {
    if (!model.has_constant(o)) map.linear(layout.offset(o), k++) = 1;
  }
  for (Index k = 0; model.has_theta() && k < parameters(); ++k) {
    const Vector moved = at(Vector::Unit(parameters(), k));
    map.shift = moved.array().isNaN().select(moved, map.shift);
    map.linear.col(k) = moved.array().isNaN().select(0, moved - map.shift);
  }
  return map;
}

std::optional<Index> Member::settling(double tolerance) const {
  if (declared() != nullptr) return compiler::settling_length(*declared(), tolerance);
  if (physical() != nullptr) {
    // Unequal weights, so that no state's response cancels.
    return plant(Vector::LinSpaced(parameters(), 1, 2).cwiseSqrt())
        .settling(tolerance, longest_followed);
  }
  Index longest = 1;
  for (const learned::Branch& branch : learned()->branches) {
    if (!branch.settles()) return std::nullopt;
    longest = std::max(longest, branch.memory(tolerance));
  }
  return longest;
}

Rows Member::outputs(const Vector& parameters, const Rows& inputs, const Vector& rest,
                     const Vector& start) const {
  const Rows moves = inputs.rowwise() - rest.transpose();
  if (learned() != nullptr) return learned()->output(parameters, moves);
  return plant(parameters).outputs(moves, start);
}

Identified::Block Identified::Block::thinned(Index plants) const {
  if (plants >= std::ssize(members)) return *this;
  Block block{{members.begin(), members.begin() + plants},
              {components.begin(), components.begin() + plants}};
  for (Component& component : block.components) component.weight = 1 / static_cast<double>(plants);
  return block;
}

compiler::ResponseLayout Identified::layout(const compiler::Specification& spec,
                                            const compiler::Property& property) const {
  if (!is_sample()) {
    std::vector<const compiler::Model*> models;
    for (const Block& block : blocks) models.push_back(block.members.front().declared());
    return compiler::response_layout(spec, property, models);
  }
  Index settling = property.is_endless() ? 0 : always_followed;
  for (const Block& block : blocks) settling = std::max(settling, usual_settling(block));
  compiler::ResponseLayout result = compiler::response_layout(spec, property, settling);
  result.steps = property.is_convex() && !property.is_plain();
  return result;
}

solver::Distribution Identified::responses(const compiler::ResponseLayout& layout) const {
  solver::Distribution distribution;
  for (const Block& whole : blocks) {
    const Index each = layout.size() * std::max<Index>(whole.members.front().parameters(), 1);
    const Block block = whole.thinned(std::clamp(map_entries / each, fewest_plants, most_plants));
    std::vector<std::shared_ptr<const solver::AffineMap>> maps;
    for (const Member& member : block.members) {
      maps.push_back(std::make_shared<solver::AffineMap>(member.response(layout)));
    }
    solver::GaussianMixture& mixture = distribution.emplace_back();
    for (const Component& component : block.components) {
      mixture.components.push_back(
          {component.weight, component.parameters, maps[component.member]});
    }
  }
  return distribution;
}

}  // namespace ltlpc::runtime
