#include "ltlpc/runtime/verify.hpp"

#include <algorithm>

#include "decide/answer.hpp"
#include "decide/coverage.hpp"
#include "decide/loop/loop_numbers.hpp"
#include "ltlpc/compiler/loop.hpp"
#include "ltlpc/runtime/rule.hpp"
#include "ltlpc/runtime/wording.hpp"

// The public calls, which put decide's codes and numbers together with wording's sentences.
namespace ltlpc::runtime {
namespace {

/// How far the properties take each input of the plant.
compiler::InputReach reach_of(const compiler::Specification& spec,
                              std::span<const Assessment> assessments) {
  if (!compiler::is_rewired(spec)) return compiler::input_reach(spec, spec.properties);
  if (assessments.empty()) return {spec.rest(), spec.rest()};
  compiler::InputReach reach{assessments[0].loop.value().lowest, assessments[0].loop->highest};
  for (const Assessment& assessment : assessments) {
    reach = {reach.lower.cwiseMin(assessment.loop.value().lowest),
             reach.upper.cwiseMax(assessment.loop->highest)};
  }
  return reach;
}

}  // namespace

Assessment assess(const compiler::Specification& spec, const compiler::Property& property,
                  const Identified& plant, const VerifyOptions& options) {
  options.validate();
  Assessment assessment = answer(spec, property, plant, options);
  assessment.notes = wording::notes(spec, property, plant, assessment);
  if (auto& example = assessment.counterexample; example && example->distance > 0) {
    example->notes.push_back(wording::distance(*example));
  }
  return assessment;
}

Verification decide(const compiler::Specification& spec, Identified plant,
                    const VerifyOptions& options) {
  if (spec.needs_period()) return decide(timed(spec, *plant.records), plant, options);
  Verification result{.summary = plant.summary};
  for (const Finding& finding : plant.findings) {
    result.checks.push_back(wording::check(finding, wording::plant_finding(spec, plant, finding)));
  }
  for (const compiler::Property& property : spec.properties) {
    options.execution.report("deciding " + property.name,
                             static_cast<double>(result.properties.size()) /
                                 static_cast<double>(spec.properties.size()));
    result.properties.push_back(assess(spec, property, plant, options));
  }
  const compiler::InputReach reach = reach_of(spec, result.properties);
  for (const Finding& finding : range_findings(spec, reach, plant.summary)) {
    result.checks.push_back(
        wording::check(finding, wording::range_finding(spec, plant, finding, reach)));
  }
  for (std::size_t p = 0; p < spec.properties.size(); ++p) {
    const compiler::Property& property = spec.properties[p];
    for (const Finding& finding : result.properties[p].findings) {
      const Cause check = finding.check;
      if (check != Cause::horizon && check != Cause::refuted && check != Cause::model_error)
        continue;
      result.checks.push_back(
          wording::check(finding, wording::property_finding(spec, property, plant, finding)));
    }
  }
  // Stability is that of small moves, so it needs no range to have been tested.
  const auto trusts_model = [](const Assessment& assessment) {
    return std::ranges::none_of(assessment.findings, [](const Finding& finding) {
      return bars_holds(finding) && finding.check != Cause::input_range &&
             finding.check != Cause::vacuous;
    });
  };
  if (compiler::has_controller(spec) && !spec.properties.empty() &&
      std::ranges::all_of(result.properties, trusts_model))
    result.loop = loop_summary(spec, plant, options);
  result.posterior = std::move(plant);
  return result;
}

Verification verify(const compiler::Specification& spec, std::span<const Record> records,
                    const VerifyOptions& options) {
  options.validate();
  return decide(spec, infer(spec, records, options.execution), options);
}

}  // namespace ltlpc::runtime
