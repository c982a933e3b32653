#include "decide/convex.hpp"

#include <algorithm>
#include <set>

#include "decide/tail_mass.hpp"
#include "ltlpc/compiler/lowering.hpp"
#include "ltlpc/compiler/margins.hpp"
#include "ltlpc/solver/sampling.hpp"
#include "ltlpc/solver/statistics.hpp"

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

std::optional<Numbers> convex_numbers(const Question& question, const VerifyOptions& options) {
  const solver::Execution& execution = options.execution;
  const auto lowered = compiler::support_set(question.spec, question.property, question.layout);
  if (!lowered) {
    const auto mass = question.property.is_convex() ? tail_mass(question, options) : std::nullopt;
    if (!mass) return std::nullopt;
    Numbers numbers{*mass};
    add_drawn_margins(question, execution, numbers);
    return numbers;
  }
  const solver::SupportSet& set = *lowered;
  Numbers numbers{
      solver::mass(set, question.responses, options.error.value_or(convex_error), execution)};
  if (set.chains.empty()) return numbers;
  const solver::Slack slack =
      compiler::has_plain_set(question.spec, question.property)
          ? solver::slack(set, question.responses, options.confidence, execution)
          : solver::Slack{solver::slack_quantiles(set, question.responses, execution)};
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

Matrix drawn_slacks(const compiler::Margins& margins, const solver::Distribution& responses,
                    const solver::Execution& execution) {
  constexpr std::uint64_t budget = 2'000'000'000;
  std::vector<solver::Draw> draws = solver::draw(responses, execution.seed, 0, 4096);
  const Vector first = draws.front().point(responses);
  const std::uint64_t cost =
      margins.summary(first).work + first.size() * draws.front().parameters.front().size();
  draws.resize(std::clamp<std::size_t>(budget / cost, 64, draws.size()));
  Matrix slacks(draws.size(), margins.nodes().size());
  execution.for_each(draws.size(), [&](std::size_t i) {
    slacks.row(static_cast<Index>(i)) = margins(draws[i].point(responses));
  });
  return slacks;
}

void add_drawn_margins(const Question& question, const solver::Execution& execution,
                       Numbers& numbers) {
  const compiler::Margins margins(question.spec, question.property, question.layout);
  if (margins.nodes().empty()) return;
  const Matrix slacks = drawn_slacks(margins, question.responses, execution);
  numbers.margin = solver::sample_quantiles(slacks.rowwise().minCoeff());
  for (Index k = 0; k < slacks.cols() && margins.nodes().size() <= most_comparisons; ++k) {
    numbers.margins.push_back({margins.nodes()[k], solver::sample_quantiles(slacks.col(k))});
  }
}

}  // namespace ltlpc::runtime
