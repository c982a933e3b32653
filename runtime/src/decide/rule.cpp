#include "ltlpc/runtime/rule.hpp"

#include <algorithm>

namespace ltlpc::runtime {
namespace {

/// What the records show directly comes first, and the other checks in their own order.
int precedence(const Finding& finding) {
  return finding.check == Cause::refuted ? -1 : static_cast<int>(finding.check);
}

}  // namespace

std::optional<std::array<double, 3>> Numbers::margin_of(std::size_t node) const {
  if (margins.empty()) return margin;
  const auto own = std::ranges::find(margins, node, &ComparisonMargin::node);
  return own == margins.end() ? std::nullopt : std::optional(own->quantiles);
}

Verdict verdict_of(const solver::Mass& mass, double confidence) {
  if (mass.inside - 3 * mass.error > confidence) return Verdict::holds;
  if (mass.outside - 3 * mass.error > confidence) return Verdict::violated;
  return Verdict::undecided;
}

bool bars_holds(const Finding& finding) {
  using enum Cause;
  if (finding.status != Status::warning) return finding.status == Status::misfit;
  if (finding.check == input_range) return finding.size > finding.reference;
  // An end at 0 is a law of nature, as a rule, and the records can only seem to pass it.
  if (finding.check == parameter_range) return finding.reference > 3 && finding.size != 0;
  return finding.check == fit || finding.check == model_error || finding.check == vacuous;
}

Ruling rule(const Numbers& numbers, std::span<const Finding> findings, double confidence) {
  const Verdict verdict = verdict_of(numbers.mass, confidence);
  std::vector<Finding> failed(findings.begin(), findings.end());
  std::erase_if(failed, [](const Finding& finding) { return finding.status == Status::ok; });
  std::ranges::sort(failed, {}, precedence);
  for (const Finding& finding : failed) {
    if (finding.status == Status::misfit) return {Verdict::misfit, finding.check, false};
  }
  for (const Finding& finding : failed) {
    if (verdict == Verdict::violated || !bars_holds(finding)) continue;
    if (failed.front().check == Cause::refuted) return {Verdict::misfit, Cause::refuted, false};
    return {Verdict::undecided, finding.check, false};
  }
  if (verdict != Verdict::undecided) return {verdict, std::nullopt, true};
  // More data is no cure where the error alone stands in the way, or the plants that a curve or a
  // limit leaves on neither side.
  const solver::Mass& mass = numbers.mass;
  const double larger = std::max(mass.inside, mass.outside);
  const double smaller = std::min(mass.inside, mass.outside);
  if (!mass.converged && (mass.bound || larger + mass.error > confidence)) {
    return {verdict, Cause::budget, mass.error < 1};
  }
  const bool open = larger <= confidence && 1 - smaller - 3 * mass.error > confidence + 1e-9;
  return {verdict, open ? numbers.neither : Cause::more_data, true};
}

}  // namespace ltlpc::runtime
