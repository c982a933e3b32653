#include "ltlpc/runtime/identified.hpp"

#include "ltlpc/compiler/lowering.hpp"

namespace ltlpc::runtime {

compiler::ResponseLayout Identified::layout(const compiler::Specification& spec,
                                            const compiler::Property& property) const {
  std::vector<const compiler::Model*> models;
  for (const Block& block : blocks) {
    for (const compiler::Model& member : block.members) models.push_back(&member);
  }
  return compiler::response_layout(spec, property, models);
}

solver::Distribution Identified::responses(const compiler::ResponseLayout& layout) const {
  solver::Distribution distribution;
  for (const Block& block : blocks) {
    std::vector<std::shared_ptr<const solver::AffineMap>> maps;
    for (const compiler::Model& member : block.members) {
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
