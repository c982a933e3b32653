#include "decide/convex.hpp"

#include <set>

#include "ltlpc/compiler/lowering.hpp"

namespace ltlpc::runtime {
namespace {

constexpr double convex_error = 1e-4;
/// More comparisons than this share one margin, since nobody reads so many.
constexpr std::size_t most_comparisons = 6;

solver::SupportSet bounds_of(solver::SupportSet set, std::size_t comparison) {
  for (solver::SupportSet::Chain& chain : set.chains) {
    std::erase_if(chain.bounds, [&](const auto& bound) { return bound.label != comparison; });
  }
  std::erase_if(set.chains, [](const auto& chain) { return chain.bounds.empty(); });
  return set;
}

}  // namespace

Numbers convex_numbers(const Question& question, const VerifyOptions& options) {
  const solver::Execution& execution = options.execution;
  const solver::SupportSet set = compiler::lower(question.spec, question.property, question.layout);
  Numbers numbers{
      solver::mass(set, question.responses, options.error.value_or(convex_error), execution)};
  if (set.chains.empty()) return numbers;
  const solver::Slack slack = solver::slack(set, question.responses, options.confidence, execution);
  numbers.margin = slack.quantiles;
  numbers.input_scale = slack.scale;

  std::set<std::size_t> comparisons;
  for (const solver::SupportSet::Chain& chain : set.chains) {
    for (const solver::SupportSet::Bound& bound : chain.bounds) comparisons.insert(bound.label);
  }
  if (comparisons.size() > most_comparisons) return numbers;
  for (const std::size_t node : comparisons) {
    numbers.margins.push_back(
        {node, comparisons.size() == 1
                   ? slack.quantiles
                   : solver::slack_quantiles(bounds_of(set, node), question.responses, execution)});
  }
  return numbers;
}

}  // namespace ltlpc::runtime
