#include "decide/answer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "decide/convex.hpp"
#include "decide/counterexample.hpp"
#include "decide/coverage.hpp"
#include "decide/sampled_mass.hpp"

namespace ltlpc::runtime {
namespace {

constexpr double unknown = std::numeric_limits<double>::quiet_NaN();
constexpr solver::Mass withheld{unknown, unknown, unknown, false, false};

/// A misfit bears on every property, and anything less on those that see its output.
std::vector<Finding> findings_on(const compiler::Specification& spec,
                                 const compiler::Property& property, const Identified& plant) {
  std::vector<Finding> findings = range_findings(spec, plant.summary);
  for (const Finding& finding : plant.findings) {
    if (finding.status == Status::misfit || !finding.output ||
        depends_on_response(property, *finding.output)) {
      findings.push_back(finding);
    }
  }
  if (!plant.records->empty()) findings.push_back(horizon_finding(spec, property, plant.summary));
  return findings;
}

std::vector<std::string> unmet_premises(const Question& question, const VerifyOptions& options) {
  // Fewer plants where each is large, to keep their responses within 80 MB.
  const Index count = std::clamp<Index>(10'000'000 / question.layout.size(), 2, 128);
  std::vector<Vector> responses;
  for (const solver::Draw& draw :
       solver::draw(question.responses, options.execution.seed, 0, count)) {
    responses.push_back(draw.point(question.responses));
  }
  return compiler::unmet_premises(question.spec, question.property, question.layout, responses,
                                  options.budget / 20);
}

}  // namespace

void VerifyOptions::validate() const {
  if (!(confidence >= 0.5 && confidence < 1)) {
    throw std::invalid_argument(
        fmt::format("the confidence must be at least 0.5 and below 1, such as 0.95 for 95%, not {}",
                    confidence));
  }
  if (error && !(*error > 0 && *error < 1)) {
    throw std::invalid_argument(
        fmt::format("the error must lie between 0 and 1, such as 1e-4, not {}", *error));
  }
}

Assessment answer(const compiler::Specification& spec, const compiler::Property& property,
                  const Identified& plant, const VerifyOptions& options) {
  const Question question{spec, property, plant};
  Numbers numbers;
  SampledMass sampled;
  if (property.is_convex()) {
    numbers = convex_numbers(question, options);
  } else {
    sampled = sampled_mass(question, options);
    sampled.sampling.unmet_premises = unmet_premises(question, options);
    numbers.mass = sampled.mass;
  }
  std::vector<Finding> findings = findings_on(spec, property, plant);
  const Ruling ruling = rule(numbers, findings, options.confidence);
  return {ruling.supported ? std::move(numbers) : Numbers{withheld},
          property.name,
          ruling.verdict,
          ruling.reason,
          std::move(findings),
          std::move(sampled.sampling),
          ruling.supported && options.counterexamples
              ? find_counterexample(question, sampled.violator, options)
              : std::nullopt};
}

}  // namespace ltlpc::runtime
