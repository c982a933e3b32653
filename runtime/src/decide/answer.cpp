#include "decide/answer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "decide/convex.hpp"
#include "decide/counterexample.hpp"
#include "decide/coverage.hpp"
#include "decide/drawn.hpp"
#include "decide/history.hpp"
#include "decide/loop/loop_numbers.hpp"
#include "decide/loop/loop_records.hpp"
#include "decide/promise.hpp"
#include "decide/sampled_mass.hpp"
#include "ltlpc/compiler/loop.hpp"

namespace ltlpc::runtime {
namespace {

constexpr solver::Mass withheld{NAN, NAN, NAN, false, false};

/// A misfit bears on every property, and anything less on those that see its output.
std::vector<Finding> findings_on(const compiler::Specification& spec,
                                 const compiler::Property& property, const Identified& plant) {
  std::vector<Finding> findings;
  bool sees_response = false;
  for (Index o = 0; o < std::ssize(spec.outputs); ++o) {
    sees_response = sees_response || depends_on_response(property, o);
  }
  if (sees_response)
    findings = range_findings(spec, compiler::input_reach(spec, {&property, 1}), plant.summary);
  for (const Finding& finding : plant.findings) {
    if (finding.status == Status::misfit || !finding.output ||
        depends_on_response(property, *finding.output)) {
      findings.push_back(finding);
    }
  }
  if (!plant.records->empty()) findings.push_back(horizon_finding(spec, property, plant.summary));
  return findings;
}

/// In a loop every output bears on every property, and the inputs go as far as it takes them.
void add_loop_findings(const compiler::Specification& spec, const Identified& plant,
                       Assessment& assessment) {
  const LoopShares& loop = assessment.loop.value();
  for (const Finding& finding : range_findings(spec, {loop.lowest, loop.highest}, plant.summary))
    assessment.findings.push_back(finding);
  assessment.findings.append_range(plant.findings);
}

/// Rows that break a property contradict the model, unless that expects a violation too.
Finding record_finding(const std::optional<Refutation>& refutation, Verdict expected) {
  if (!refutation) return {Cause::refuted};
  return {.check = Cause::refuted,
          .status = expected == Verdict::violated ? Status::warning : Status::misfit,
          .size = refutation->excess,
          .reference = refutation->noise,
          .rows = refutation->rows};
}

/// A model that fits far better contradicts the declared one if it reaches another verdict.
Finding rival_finding(Verdict rival, Verdict declared) {
  if (rival == declared) return {Cause::model_error};
  const bool opposed =
      rival == Verdict::violated || (rival == Verdict::holds && declared == Verdict::violated);
  return {Cause::model_error, opposed ? Status::misfit : Status::warning};
}

/// Notes the premises that no probable plant meets, and says whether the whole property's is one.
bool examine_premises(const Question& question, const VerifyOptions& options, Sampling& sampling) {
  // Fewer plants where each is large, to keep their responses within 80 MB.
  const Index count = std::clamp<Index>(10'000'000 / question.layout.size(), 2, 128);
  std::vector<Vector> responses;
  for (const solver::Draw& draw :
       solver::draw(question.responses, options.execution.seed, 0, count)) {
    responses.push_back(draw.point(question.responses));
  }
  const std::uint64_t budget = options.budget / 20;
  sampling.unmet_premises = compiler::unmet_premises(question.spec, question.property,
                                                     question.layout, responses, budget);
  return compiler::is_vacuous(question.spec, question.property, question.layout, responses, budget);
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
  Assessment result;
  result.name = property.name;
  const bool in_loop = compiler::needs_loop(spec, property);
  if (!in_loop) result.findings = findings_on(spec, property, plant);
  Numbers numbers;
  std::optional<solver::Draw> violator;
  if (in_loop) {
    numbers = loop_numbers(spec, property, plant, options, result);
    add_loop_findings(spec, plant, result);
  } else if (plant.is_sample()) {
    numbers = drawn_numbers(spec, property, plant, options, result.sampling);
  } else if (const Question question{spec, property, plant};
             auto integrated = convex_numbers(question, options)) {
    numbers = std::move(*integrated);
  } else {
    SampledMass sampled = sampled_mass(question, options);
    numbers.mass = sampled.mass;
    violator = std::move(sampled.violator);
    result.sampling = std::move(sampled.sampling);
    if (property.is_convex()) add_drawn_margins(question, options.execution, numbers);
  }
  if (!in_loop && !property.is_convex() &&
      examine_premises({spec, property, plant}, options, result.sampling)) {
    result.findings.push_back({Cause::vacuous, Status::warning});
  }

  const Verdict expected = verdict_of(numbers.mass, options.confidence);
  const std::uint64_t seed = options.execution.seed;
  const compiler::Specification& seen = in_loop ? spec.seen() : spec;
  const LoopRecords closed = in_loop ? loop_records(spec, property, plant, seed) : LoopRecords{};
  const Rows rests = in_loop ? closed.rests : rest_levels(spec, plant, seed);
  Refuter refuter(seen, in_loop ? closed.logged : plant, rests, options.execution,
                  closed.noise_gains);
  result.refutation = refuter(property);
  if (!plant.records->empty())
    result.findings.push_back(record_finding(result.refutation, expected));
  Assessment rival;
  if (plant.rival) {
    VerifyOptions plain = options;
    plain.counterexamples = false;
    // Initial states are the declared model's own, so no other can speak for them.
    if (spec.initial_set.dimension() == 0) rival = answer(spec, property, *plant.rival, plain);
    result.findings.push_back(rival_finding(rival.verdict, expected));
  }

  const Ruling ruling = rule(numbers, result.findings, options.confidence);
  result.verdict = ruling.verdict;
  result.reason = ruling.reason;
  static_cast<Numbers&>(result) = ruling.supported ? std::move(numbers) : Numbers{withheld};
  if (!ruling.supported) return result;
  result.rest_levels = rests.row(0);
  if (result.margin) make_promises(seen, property, plant.rival ? &rival : nullptr, refuter, result);
  if (options.counterexamples) {
    result.counterexample = in_loop ? loop_counterexample(spec, property, plant, options)
                            : plant.is_sample() && !plant.is_learned()
                                ? first_breaker(spec, property, plant, options)
                                : find_counterexample({spec, property, plant}, violator, options);
  }
  return result;
}

}  // namespace ltlpc::runtime
