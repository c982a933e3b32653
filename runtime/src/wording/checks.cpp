#include <fmt/format.h>

#include "ltlpc/compiler/margins.hpp"
#include "ltlpc/grammar/spelling.hpp"
#include "ltlpc/runtime/wording.hpp"

namespace ltlpc::wording {

using runtime::Cause;
using runtime::Finding;
using runtime::Status;

std::string range_finding(const compiler::Specification& spec, const runtime::Identified& plant,
                          const Finding& finding, const compiler::InputReach& reach) {
  const compiler::Input& input = spec.inputs[finding.input.value()];
  const runtime::TestedRange& tested = plant.summary.inputs[finding.input.value()];
  if (finding.status == Status::ok) {
    return fmt::format("'{}' was tested over its range.", input.name);
  }
  return fmt::format(
      "'{}' may range over [{:.4g}, {:.4g}] but was tested over [{:.4g}, {:.4g}]. {}", input.name,
      reach.lower[*finding.input], reach.upper[*finding.input], tested.lower, tested.upper,
      runtime::bars_holds(finding) ? "That is too far beyond it for a property to hold."
                                   : "Beyond that, the verdict takes the plant to stay linear.");
}

std::string property_finding(const compiler::Specification& spec,
                             const compiler::Property& property, const runtime::Identified& plant,
                             const Finding& finding) {
  const bool ok = finding.status == Status::ok;
  if (finding.check == Cause::refuted) {
    if (ok) return fmt::format("No rows of the records are seen to break '{}'.", property.name);
    return fmt::format("'{}' is broken in {}.", property.name, rows(plant, finding.rows.value()));
  }
  if (finding.check == Cause::model_error) {
    return fmt::format("A freely learned model fits far better, and {} on '{}'.",
                       ok ? "agrees" : "does not agree", property.name);
  }
  if (ok) return fmt::format("'{}' looks far enough ahead.", property.name);
  return fmt::format(
      "'{}' looks {}{} ahead, and {:.0f}% of the largest swing of '{}' builds up later. "
      "Lengthen it if it is meant to hold for good.",
      property.name, property.clock(property.horizon),
      property.clock.unit.empty() ? " samples" : "", 100 * finding.size,
      spec.outputs[finding.output.value()].name);
}

std::vector<std::string> concerns(std::span<const runtime::Check> checks) {
  std::vector<std::string> lines;
  for (const Status status : {Status::misfit, Status::warning}) {
    for (const runtime::Check& check : checks) {
      if (check.status != status) continue;
      lines.push_back(fmt::format("{}: {}", code(status), grammar::printable(check.detail)));
    }
  }
  return lines;
}

}  // namespace ltlpc::wording
