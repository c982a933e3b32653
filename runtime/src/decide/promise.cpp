#include "decide/promise.hpp"

#include <algorithm>
#include <cmath>

namespace ltlpc::runtime {
namespace {

/// By how much a comparison can be made tighter; NaN if it has no margin.
double spare(const Assessment& assessment, std::size_t node) {
  const auto margin = assessment.margin_of(node);
  const bool barred = std::ranges::any_of(assessment.findings, bars_holds);
  return margin && !barred ? margin->front() : std::nan("");
}

}  // namespace

void make_promises(const compiler::Specification& spec, const compiler::Property& property,
                   const Assessment* rival, Refuter& refuter, Assessment& assessment) {
  compiler::Property promised = property;
  const auto drop = [&](const auto& is_dropped) {
    std::erase_if(promised.convex, is_dropped);
    for (compiler::Scenario& scenario : promised.scenarios)
      std::erase_if(scenario.convex, is_dropped);
  };
  drop([&](const compiler::Obligation& duty) {
    const double own = spare(assessment, duty.node);
    const double other = rival != nullptr ? spare(*rival, duty.node) : own;
    promised.nodes[duty.node].comparison.limit =
        property.nodes[duty.node].comparison.limit - std::min(own, other);
    return !std::isfinite(own + other);
  });
  // A bound is promised only if verifying it would not end in a refutation.
  while (const std::optional<Refutation> broken = refuter(promised)) {
    if (!assessment.broken_promise) assessment.broken_promise = broken;
    drop([&](const compiler::Obligation& duty) { return duty.node == broken->node; });
  }
  for (compiler::Quantity& quantity : compiler::quantities(spec, promised)) {
    std::erase_if(quantity.limits, [](const auto& limit) { return limit.times.empty(); });
    if (!quantity.limits.empty()) assessment.promises.push_back(std::move(quantity));
  }
}

}  // namespace ltlpc::runtime
