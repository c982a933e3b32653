#include "design/knowledge.hpp"

#include <algorithm>

#include "inference/dataset.hpp"

namespace ltlpc::runtime {

bool Knowledge::misfit() const {
  return verification &&
         std::ranges::count(verification->checks, Check::Status::misfit, &Check::status) > 0;
}

Knowledge learn(const compiler::Specification& spec, std::span<const Record> records,
                const VerifyOptions& options) {
  Knowledge knowledge;
  if (!records.empty()) knowledge.obstacle = why_uninformative(make_dataset(spec, records));
  if (!knowledge.obstacle.empty()) records = {};
  if (!records.empty() || spec.prior) knowledge.verification = verify(spec, records, options);
  return knowledge;
}

Questions::Questions(const compiler::Specification& spec, const Verification& verification,
                     std::uint64_t seed)
    : belief(spec, verification.posterior) {
  if (belief.dimension() == 0) return;
  std::vector<double> chances;
  for (const Assessment& assessment : verification.properties) {
    chances.push_back(std::max(1e-12, std::min(assessment.mass.inside, assessment.mass.outside)));
  }
  for (std::size_t p = 0; p < chances.size(); ++p) {
    if (chances[p] < 1e-5 * std::ranges::max(chances)) continue;
    open.push_back(
        {p, chances[p], Region(spec, spec.properties[p], belief, solver::subseed(seed, p))});
  }
}

}  // namespace ltlpc::runtime
