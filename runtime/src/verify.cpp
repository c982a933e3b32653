#include "ltlpc/runtime/verify.hpp"

#include "decide/answer.hpp"
#include "decide/coverage.hpp"
#include "ltlpc/runtime/wording.hpp"

// The public calls, which put decide's codes and numbers together with wording's sentences.
namespace ltlpc::runtime {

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
  for (const Finding& finding : range_findings(spec, spec.properties, plant.summary)) {
    result.checks.push_back(wording::check(finding, wording::range_finding(spec, plant, finding)));
  }
  for (const compiler::Property& property : spec.properties) {
    for (const Finding& finding :
         result.properties.emplace_back(assess(spec, property, plant, options)).findings) {
      const Cause check = finding.check;
      if (check != Cause::horizon && check != Cause::refuted && check != Cause::model_error)
        continue;
      result.checks.push_back(
          wording::check(finding, wording::property_finding(spec, property, plant, finding)));
    }
  }
  result.posterior = std::move(plant);
  return result;
}

Verification verify(const compiler::Specification& spec, std::span<const Record> records,
                    const VerifyOptions& options) {
  options.validate();
  return decide(spec, infer(spec, records, options.execution), options);
}

}  // namespace ltlpc::runtime
