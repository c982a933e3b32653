#include "ltlpc/runtime/assessment.hpp"

#include <fmt/format.h>

#include "ltlpc/compiler/lowering.hpp"

namespace ltlpc::runtime {
namespace {

Verdict verdict_of(const solver::Mass& mass, double confidence) {
  if (mass.inside - 3 * mass.error > confidence) return Verdict::holds;
  if (mass.outside - 3 * mass.error > confidence) return Verdict::violated;
  return Verdict::undecided;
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

Assessment assess(const compiler::Specification& spec, const compiler::Property& property,
                  const Posterior& posterior, const VerifyOptions& options) {
  options.validate();
  if (!property.is_convex()) {
    throw grammar::SourceError(spec.source, property.nodes[property.choices.front().node].span,
                               "this makes the formula not convex");
  }
  const compiler::ResponseLayout layout = posterior.layout(spec, property);
  const solver::SupportSet set = compiler::lower(spec, property, layout);
  const solver::Distribution responses = posterior.responses(layout);
  Assessment assessment{.name = property.name};
  assessment.mass = solver::mass(set, responses, options.error.value_or(1e-4), options.execution);
  assessment.verdict = verdict_of(assessment.mass, options.confidence);
  if (!set.chains.empty()) {
    const solver::Slack slack =
        solver::slack(set, responses, options.confidence, options.execution);
    assessment.margin = slack.quantiles;
    assessment.input_scale = slack.scale;
  }
  return assessment;
}

}  // namespace ltlpc::runtime
