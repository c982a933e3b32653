#include "ltlpc/runtime/rule.hpp"

#include <algorithm>

namespace ltlpc::runtime {
namespace {

/// Whether these numbers would be wrong, or mere prior, if the warning is right.
bool undermines(const Finding& warning, const Numbers& numbers, Verdict verdict) {
  if (warning.check == Cause::no_response) {
    // A violation that a smaller input would avoid is the work of a response that was never seen.
    return verdict == Verdict::violated && numbers.input_scale.value_or(0) > 0;
  }
  return verdict != Verdict::violated && bars_holds(warning);
}

}  // namespace

Verdict verdict_of(const solver::Mass& mass, double confidence) {
  if (mass.inside - 3 * mass.error > confidence) return Verdict::holds;
  if (mass.outside - 3 * mass.error > confidence) return Verdict::violated;
  return Verdict::undecided;
}

bool bars_holds(const Finding& finding) {
  if (finding.status != Status::warning) return finding.status == Status::misfit;
  return finding.check == Cause::fit || finding.check == Cause::excitation;
}

Ruling rule(const Numbers& numbers, std::span<const Finding> findings, double confidence) {
  const Verdict verdict = verdict_of(numbers.mass, confidence);
  for (const Finding& finding : findings) {
    if (finding.status == Status::misfit) return {Verdict::misfit, finding.check, false};
  }
  for (const Finding& finding : findings) {
    if (finding.status == Status::warning && undermines(finding, numbers, verdict)) {
      return {Verdict::undecided, finding.check, false};
    }
  }
  if (verdict != Verdict::undecided) return {verdict, std::nullopt, true};
  // More work, and no more data, is what it takes if the error alone stands in the way.
  const solver::Mass& mass = numbers.mass;
  const bool short_of_work =
      !mass.converged && std::max(mass.inside, mass.outside) + mass.error > confidence;
  return {verdict, short_of_work ? Cause::budget : Cause::more_data, mass.error < 1};
}

}  // namespace ltlpc::runtime
