#include "design/knowledge.hpp"

#include <algorithm>

namespace ltlpc::runtime {
namespace {

/// Whether the prior's mean plant holds, or fails by less than about one deviation of the margin.
bool mean_nearly_holds(const compiler::Specification& spec, const compiler::Property& property,
                       const Assessment& assessment) {
  const compiler::Decision decision = compiler::check(spec, property, spec.prior->mean);
  if (decision.verdict != Verdict::violated) return true;
  return decision.margin && assessment.margin &&
         -*decision.margin < (assessment.margin->back() - assessment.margin->front()) / 3.3;
}

}  // namespace

bool Knowledge::misfit() const {
  return verification &&
         std::ranges::count(verification->properties, Verdict::misfit, &Assessment::verdict) > 0;
}

Knowledge learn(const compiler::Specification& spec, std::span<const Record> records,
                const VerifyOptions& options, const Identified* saved) {
  Knowledge knowledge;
  try {
    if (!records.empty())
      knowledge.verification =
          saved != nullptr ? decide(spec, *saved, options) : verify(spec, records, options);
  } catch (const UninformativeRecords& poor) {
    knowledge.obstacle = poor.obstacle();
    records = {};
  }
  if (records.empty() && spec.has_prior()) knowledge.verification = verify(spec, {}, options);
  for (std::size_t p = 0; records.empty() && spec.prior && p < spec.properties.size(); ++p) {
    const Assessment& assessment = knowledge.verification->properties[p];
    knowledge.vague = knowledge.vague || (assessment.verdict == Verdict::violated &&
                                          mean_nearly_holds(spec, spec.properties[p], assessment));
  }
  return knowledge;
}

Questions::Questions(const compiler::Specification& spec, const Verification& verification,
                     std::uint64_t seed)
    : whitened(spec, verification.posterior) {
  if (whitened.dimension() == 0) return;
  std::vector<double> chances;
  for (const Assessment& assessment : verification.properties) {
    const solver::Mass& mass = assessment.mass;
    chances.push_back(assessment.supported()
                          ? std::max({1e-12, std::min(mass.inside, mass.outside), mass.error})
                          : 0.5);
  }
  for (std::size_t p = 0; p < chances.size(); ++p) {
    if (chances[p] < 1e-5 * std::ranges::max(chances)) continue;
    open.push_back(
        {p, chances[p], Region(spec, spec.properties[p], whitened, solver::subseed(seed, p))});
  }
}

}  // namespace ltlpc::runtime
