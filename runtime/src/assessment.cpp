#include "ltlpc/runtime/assessment.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "counterexample.hpp"
#include "ltlpc/compiler/lowering.hpp"
#include "sampled_mass.hpp"

namespace ltlpc::runtime {
namespace {

void assess_convex(const Question& question, const VerifyOptions& options, Assessment& assessment) {
  const solver::SupportSet set = compiler::lower(question.spec, question.property, question.layout);
  assessment.mass =
      solver::mass(set, question.responses, options.error.value_or(1e-4), options.execution);
  if (set.chains.empty()) return;
  const solver::Slack slack =
      solver::slack(set, question.responses, options.confidence, options.execution);
  assessment.margin = slack.quantiles;
  assessment.input_scale = slack.scale;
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

Verdict verdict_of(const solver::Mass& mass, double confidence) {
  if (mass.inside - 3 * mass.error > confidence) return Verdict::holds;
  if (mass.outside - 3 * mass.error > confidence) return Verdict::violated;
  return Verdict::undecided;
}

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

Assessment assess(const compiler::Specification& spec, const compiler::Property& property,
                  const Posterior& posterior, const VerifyOptions& options) {
  options.validate();
  const compiler::ResponseLayout layout = posterior.layout(spec, property);
  const Question question{spec, property, layout, posterior.responses(layout)};
  Assessment assessment{.name = property.name};
  std::optional<solver::Draw> violator;
  if (property.is_convex()) {
    assess_convex(question, options, assessment);
  } else {
    SampledMass sampled = sampled_mass(question, options);
    assessment.mass = sampled.mass;
    assessment.notes = std::move(sampled.notes);
    violator = std::move(sampled.violator);
    std::ranges::move(unmet_premises(question, options), std::back_inserter(assessment.notes));
  }
  assessment.verdict = verdict_of(assessment.mass, options.confidence);
  if (options.counterexamples) {
    assessment.counterexample = find_counterexample(question, posterior, violator, options);
  }
  return assessment;
}

}  // namespace ltlpc::runtime
