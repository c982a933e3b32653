#include "design/knowledge.hpp"

#include <algorithm>

#include "design/loop_boundary.hpp"
#include "ltlpc/compiler/loop.hpp"

namespace ltlpc::runtime {
namespace {

/// Whether the prior's mean plant holds, or fails by less than about one deviation of the margin;
/// or whether any plant within the parameters' ranges holds.
bool may_well_hold(const compiler::Specification& spec, const compiler::Property& property,
                   const Assessment& assessment) {
  if (!spec.prior || spec.physical) return assessment.mass.inside > 0;
  const compiler::Decision decision = compiler::check(spec, property, spec.prior->mean);
  if (decision.verdict != Verdict::violated) return true;
  return decision.margin && assessment.margin &&
         -*decision.margin < (assessment.margin->back() - assessment.margin->front()) / 3.3;
}

}  // namespace

bool reads_level(const compiler::Comparison& comparison) {
  return std::ranges::count(comparison.terms, compiler::Term::Kind::offset, &compiler::Term::kind) >
         0;
}

bool Knowledge::misfit() const {
  return verification &&
         std::ranges::contains(verification->properties, Verdict::misfit, &Assessment::verdict);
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
  if (!records.empty() || !spec.has_prior()) return knowledge;
  knowledge.verification = verify(spec, {}, options);
  const bool learns_level =
      spec.physical && knowledge.verification->posterior.blocks[0].members[0].parameters() > 0;
  for (std::size_t p = 0; p < spec.properties.size(); ++p) {
    const compiler::Property& property = spec.properties[p];
    const Assessment& assessment = knowledge.verification->properties[p];
    if (assessment.verdict == Verdict::violated && may_well_hold(spec, property, assessment))
      knowledge.vague = true;
    if (learns_level &&
        (compiler::has_controller(spec) ||
         std::ranges::any_of(property.nodes, reads_level, &compiler::Node::comparison)))
      knowledge.level_unknown = true;
  }
  return knowledge;
}

Questions::Questions(const compiler::Specification& declared, const Verification& verification,
                     std::uint64_t seed)
    : spec(declared),
      whitened(spec, verification.posterior),
      feed(probable_feed(spec, verification.posterior, seed)) {
  if (whitened.dimension() == 0) return;
  std::vector<double> chances;
  for (const Assessment& assessment : verification.properties) {
    const solver::Mass& mass = assessment.mass;
    chances.push_back(assessment.supported() && assessment.reason != Cause::saturation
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
