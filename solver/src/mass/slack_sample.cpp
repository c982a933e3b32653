#include "mass/slack_sample.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "ltlpc/solver/sampling.hpp"
#include "ltlpc/solver/statistics.hpp"
#include "mass/localise.hpp"
#include "mass/proposal.hpp"

namespace ltlpc::solver {
namespace {

/// Choices with this much weight together are left out.
constexpr double ignored_weight = 3e-5;
/// Kinks beyond this many deviations are ignored, and so are changes by this share of the spread.
constexpr double kink_reach = 5;
constexpr double tolerance = 5e-3;
constexpr std::size_t choice_budget = 1024;
/// Packed bodies of up to this many numbers in all stay in memory.
constexpr std::size_t resident_numbers = 1 << 24;
/// Each layer's points fall into this many runs, themselves even, whose scatter overstates the
/// error.
constexpr Index runs = 16;
constexpr Index chunk = 2048;

double share_at_least(std::span<const double> values, double x) {
  return static_cast<double>(count_at_least(values, x)) / static_cast<double>(values.size());
}

}  // namespace

SlackSample::SlackSample(const Part& part, std::uint64_t seed) : part_(&part), seed_(seed) {
  std::vector<Choice> choices = part.choices(choice_budget, seed);
  double total = 0;
  for (const Choice& choice : choices) total += choice.weight;
  const double least = total * (1 - ignored_weight);
  while (total - choices.back().weight > least) {
    total -= choices.back().weight;
    choices.pop_back();
  }
  for (Choice& choice : choices) {
    choice.weight /= total;
    layers_.push_back({std::move(choice)});
  }
}

void SlackSample::grow(std::size_t index, Index points, const Execution& execution) {
  Layer& layer = layers_[index];
  const auto have = static_cast<Index>(layer.values[0].size());
  const auto share =
      static_cast<std::size_t>(0.7 * layer.choice.weight * static_cast<double>(points));
  const Index wanted = std::max(tile, static_cast<Index>(std::bit_ceil(share)));
  if (wanted <= have) return;
  if (!layer.body) {
    Body body =
        localise(part_->body(layer.choice, Keep::slacks), {kink_reach, tolerance, Keep::slacks});
    // Turning the axes costs as much as some hundred points, and pays only for more.
    if (layer.choice.weight > 2e-3) body = body.in_basis(main_axes(body));
    layer.body.emplace(body.rows(), body.pieces());
    layer.work_of_point = 2 * static_cast<double>((body.size() + 50) * (body.dimension() + 4));
  }
  for (auto& values : layer.values) values.resize(wanted);
  execution.for_each((wanted - have + chunk - 1) / chunk, [&](std::size_t i) {
    const Index first = have + static_cast<Index>(i) * chunk;
    sample_slacks(*layer.body, {subseed(seed_, index), first, std::min(chunk, wanted - first)},
                  &layer.values[0][first], &layer.values[1][first]);
  });
  if (layer.body->slopes.size() * (index + 1) * 8 > resident_numbers) layer.body.reset();
}

double SlackSample::grow(Index points, const Execution& execution) {
  execution.for_each(layers_.size(), [&](std::size_t i) { grow(i, points, execution); });
  double work = 0;
  for (const Layer& layer : layers_) {
    work += layer.work_of_point * static_cast<double>(layer.values[0].size());
  }
  return work;
}

double SlackSample::reaches(Quantity quantity, double x) const {
  double chance = 0;
  for (const Layer& layer : layers_) {
    chance +=
        layer.choice.weight * share_at_least(layer.values[static_cast<std::size_t>(quantity)], x);
  }
  return chance;
}

double SlackSample::error(Quantity quantity, double x) const {
  double variance = 0;
  for (const Layer& layer : layers_) {
    const std::span values = layer.values[static_cast<std::size_t>(quantity)];
    const std::size_t length = values.size() / runs;
    Vector shares(runs);
    for (Index run = 0; run < runs; ++run) {
      shares[run] = layer.choice.weight * share_at_least(values.subspan(run * length, length), x);
    }
    variance += std::pow(replicate_mean(shares).error, 2);
  }
  return std::sqrt(variance);
}

}  // namespace ltlpc::solver
