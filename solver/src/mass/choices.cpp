#include "mass/choices.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>

#include "ltlpc/solver/sampling.hpp"
#include "ltlpc/solver/statistics.hpp"

namespace ltlpc::solver {
namespace {

using Weights = std::vector<std::vector<double>>;

/// The `count` heaviest choices. Each begins with one of the heaviest among the earlier blocks.
std::vector<Choice> heaviest(const Weights& weights, std::size_t count) {
  std::vector<Choice> result(1);
  for (const std::vector<double>& block : weights) {
    struct Extension {
      double weight;
      std::size_t choice, component;
    };
    std::vector<Extension> extensions;
    for (std::size_t i = 0; i < result.size(); ++i) {
      for (std::size_t k = 0; k < block.size(); ++k) {
        if (block[k] > 0) extensions.push_back({result[i].weight * block[k], i, k});
      }
    }
    if (extensions.size() > 1) {
      std::ranges::stable_sort(extensions, std::greater{}, &Extension::weight);
    }
    extensions.resize(std::min(count, extensions.size()));
    std::vector<Choice> longer;
    for (const auto& [weight, choice, component] : extensions) {
      longer.push_back({weight, result[choice].components});
      longer.back().components.push_back(component);
    }
    result = std::move(longer);
  }
  return result;
}

/// Draws each block half by weight and half evenly, since a light component can carry all the risk.
/// The weights returned are importance weights.
std::map<std::vector<std::size_t>, double> draw(const Weights& weights, std::size_t count,
                                                std::uint64_t seed) {
  const auto chance = [&](std::size_t b, double weight) {
    return (weight + 1 / static_cast<double>(weights[b].size())) / 2;
  };
  Weights cumulative = weights;
  for (std::size_t b = 0; b < weights.size(); ++b) {
    std::transform_inclusive_scan(weights[b].begin(), weights[b].end(), cumulative[b].begin(),
                                  std::plus{}, [&](double weight) { return chance(b, weight); });
  }
  const Matrix uniforms =
      Sobol(static_cast<Index>(weights.size()), seed).uniforms(0, static_cast<Index>(count));
  std::map<std::vector<std::size_t>, double> result;
  for (const auto& point : uniforms.colwise()) {
    std::vector<std::size_t> components;
    double weight = 1 / static_cast<double>(count);
    for (std::size_t b = 0; b < weights.size(); ++b) {
      const std::size_t k = pick(cumulative[b], point[static_cast<Index>(b)]);
      components.push_back(k);
      weight *= weights[b][k] / chance(b, weights[b][k]);
    }
    if (weight > 0) result[components] += weight;
  }
  return result;
}

}  // namespace

std::vector<Choice> choose(const Weights& weights, std::size_t budget, std::uint64_t seed) {
  double all = 1;
  double longest = 0;
  for (const std::vector<double>& block : weights) {
    all *= static_cast<double>(block.size());
    longest = std::max(longest, static_cast<double>(block.size()));
  }
  if (all <= std::max(longest, 2 * static_cast<double>(budget))) {
    return heaviest(weights, static_cast<std::size_t>(all));
  }
  std::vector<Choice> result = heaviest(weights, budget);
  auto light = draw(weights, budget, seed);
  double rest = 1;
  for (const Choice& choice : result) {
    light.erase(choice.components);
    rest -= choice.weight;
  }
  double found = 0;
  for (const auto& entry : light) found += entry.second;
  // The light choices' total weight is known, unless rounding has swallowed it.
  const double correction = rest > 1e-9 ? rest / found : 1;
  for (const auto& [components, weight] : light) {
    result.push_back({weight * correction, components, true});
  }
  std::ranges::stable_sort(result, std::greater{}, &Choice::weight);
  return result;
}

}  // namespace ltlpc::solver
