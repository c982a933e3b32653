#include <fmt/format.h>

#include "ltlpc/runtime/wording.hpp"

namespace ltlpc::wording {

using runtime::Finding;
using runtime::Status;

std::string range_finding(const compiler::Specification& spec, const runtime::Identified& plant,
                          const Finding& finding) {
  const compiler::Input& input = spec.inputs[finding.input.value()];
  const runtime::TestedRange& tested = plant.summary.inputs[finding.input.value()];
  if (finding.status == Status::ok) {
    return fmt::format("'{}' was tested over its range.", input.name);
  }
  return fmt::format(
      "'{}' may range over [{:g}, {:g}] but was tested over [{:.4g}, {:.4g}]. Beyond that, the "
      "verdict takes the plant to stay linear.",
      input.name, input.lower, input.upper, tested.lower, tested.upper);
}

std::string property_finding(const compiler::Specification& spec,
                             const compiler::Property& property, const runtime::Identified&,
                             const Finding& finding) {
  if (finding.status == Status::ok) {
    return fmt::format("'{}' looks far enough ahead.", property.name);
  }
  return fmt::format(
      "'{}' looks {} samples ahead, and {:.0f}% of the largest swing of '{}' builds up later. "
      "Lengthen it if it is meant to hold for good.",
      property.name, property.horizon, 100 * finding.size,
      spec.outputs[finding.output.value()].name);
}

}  // namespace ltlpc::wording
