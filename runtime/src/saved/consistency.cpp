#include "saved/consistency.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace ltlpc::runtime {
namespace {

void require(bool sound, const char* part) {
  if (!sound) throw std::invalid_argument(std::string(part) + " does not fit the rest");
}

bool is_among(std::optional<Index> index, const auto& list) {
  return !index || (0 <= *index && *index < std::ssize(list));
}

bool is_sound(const learned::Branch& branch, const compiler::Specification& spec) {
  return learned::Branch::Kind::lag <= branch.kind &&
         branch.kind <= learned::Branch::Kind::direct && is_among(branch.input, spec.inputs) &&
         branch.delay >= 0 && branch.delay < 1e9 && branch.time_constant >= 0 &&
         branch.second_lag >= 0 && branch.second_lag < 1e12 &&
         (branch.time_constant < 1e12 || branch.time_constant == learned::never) &&
         branch.period > 0 && std::isfinite(branch.gain);
}

void require_block(const compiler::Specification& spec, const Identified::Block& block,
                   const Identified& whole) {
  const Index count = std::ssize(block.members);
  require(!block.components.empty(), "a block");
  if (whole.is_sample()) {
    require(count == std::ssize(block.components) &&
                count == std::ssize(whole.blocks.front().members) &&
                (count % (learned::chains * learned::batches_a_chain) == 0 ||
                 (count == 1 && !whole.is_learned() && spec.parameters.empty())),
            "a sample");
  }
  for (const Member& member : block.members) {
    const learned::Plant* const own = member.learned();
    require((own != nullptr) == whole.is_learned(), "a plant");
    if (const PhysicalPlant* physical = member.physical()) {
      require(
          physical->values.size() == std::ssize(spec.parameters) && physical->values.allFinite(),
          "a plant");
    }
    if (own == nullptr) continue;
    require(own->actuators.size() == spec.inputs.size() && !own->runs.empty() &&
                !own->branches.empty() &&
                std::ranges::all_of(own->branches,
                                    [&](auto& branch) { return is_sound(branch, spec); }),
            "a plant");
  }
  double total = 0;
  for (const Identified::Component& component : block.components) total += component.weight;
  require(std::abs(total - 1) < 1e-6, "a weight");
  for (const Identified::Component& component : block.components) {
    const auto& [mean, factor] = component.parameters;
    const auto place = static_cast<std::size_t>(&component - block.components.data());
    require(component.member == (whole.is_sample() ? place : 0) && component.weight >= 0 &&
                mean.size() == block.members[component.member].parameters() &&
                factor.rows() == mean.size() && mean.allFinite() && factor.allFinite(),
            "a component");
  }
}

}  // namespace

void require_consistent(const compiler::Specification& spec, const Identified& plant) {
  const auto& records = *plant.records;
  const auto is_recorded = [&](const RowSpan& rows) {
    return rows.record < records.size() && 0 <= rows.first && rows.first <= rows.last;
  };
  Index outputs = 0;
  for (const Identified::Block& block : plant.blocks) {
    require(!block.members.empty(), "a block");
    outputs += block.members.front().outputs();
  }
  require(outputs == std::ssize(spec.outputs) && outputs == std::ssize(plant.noise),
          "the posterior");
  for (const Identified::Block& block : plant.blocks) require_block(spec, block, plant);
  for (const Finding& finding : plant.findings) {
    require(Cause::dynamics <= finding.check && finding.check < Cause::input_range &&
                Status::ok <= finding.status && finding.status <= Status::misfit &&
                is_among(finding.output, spec.outputs) && is_among(finding.input, spec.inputs) &&
                is_among(finding.parameter, spec.parameters) &&
                (!finding.rows || is_recorded(*finding.rows)),
            "a finding");
  }
  const Summary& summary = plant.summary;
  require(summary.outputs.size() == spec.outputs.size() &&
              summary.inputs.size() == spec.inputs.size() &&
              summary.parameters.size() == (plant.is_learned() ? 0 : spec.parameters.size()),
          "the summary");
  for (const OutputSummary& output : summary.outputs) {
    require(output.paths.size() == spec.inputs.size() &&
                output.levels.size() == (plant.is_learned() ? std::ssize(records) : 0) &&
                std::ranges::all_of(output.set_aside, is_recorded),
            "the summary");
    for (const PathSummary& path : output.paths) {
      for (const PathSummary::Mode& mode : path.modes)
        require(is_sound(mode.branch, spec), "a mode");
    }
  }
}

}  // namespace ltlpc::runtime
