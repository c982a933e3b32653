#include "identify/declared/mixture.hpp"

#include <algorithm>
#include <array>
#include <boost/math/distributions/chi_squared.hpp>
#include <cmath>
#include <map>
#include <utility>

#include "ltlpc/solver/orthogonal.hpp"
#include "ltlpc/solver/statistics.hpp"

namespace ltlpc::runtime {
namespace {

using Component = Identified::Component;

/// Gauss-Hermite nodes, through which an unknown noise variance is integrated out.
struct Node {
  double z;
  double weight;

  [[nodiscard]] double probability() const { return solver::normal_tail(-z); }
};
constexpr std::array<Node, 5> variance_nodes{{{0, 8.0 / 15},
                                              {1.3556261799742659, 0.2220759220056126},
                                              {-1.3556261799742659, 0.2220759220056126},
                                              {2.8569700138728056, 0.0112574113277207},
                                              {-2.8569700138728056, 0.0112574113277207}}};

/// Settings that are alike enough to become one Gaussian.
struct Group {
  std::vector<Component> leaves;
  double weight = 0;
  double freedom = 0;
};

/// An unknown variance makes a group's law Student's, which is a few Gaussians where its weight
/// warrants them.
void add_components(const Group& group, double weight, std::vector<Component>& components) {
  const solver::Gaussian law = merged(group.leaves);
  const double freedom = group.freedom;
  const auto add = [&](double share, double variance) {
    components.push_back({weight * share, 0, {law.mean, law.factor * std::sqrt(variance)}});
  };
  if (freedom == 0) return add(1, 1);
  if (weight < 0.002 * freedom && (weight < 0.2 || freedom > 1e4)) {
    return add(1, freedom / (freedom - 2));
  }
  for (const Node& node : variance_nodes) {
    add(node.weight, freedom / quantile(boost::math::chi_squared(freedom), node.probability()));
  }
}

/// The setting at this quantile of the noise variance, from settings evenly spaced in its
/// logarithm.
Setting at_quantile(std::span<const Setting> settings, double probability) {
  if (settings.size() == 1) return settings.front();
  const double total = log_total(settings);
  std::size_t k = 0;
  const auto weight = [&] { return std::exp(settings[k].log_weight - total); };
  for (; k + 1 < settings.size() && probability > weight(); ++k) probability -= weight();
  const double factor = std::pow(settings[1].variance / settings[0].variance,
                                 std::min(1.0, probability / weight()) - 0.5);
  return {.size = settings[k].size / std::sqrt(factor), .variance = settings[k].variance * factor};
}

PriorConflict conflict_of(const Regression& regression, const Update& update) {
  const double freedom = regression.count() - static_cast<double>(update.rank);
  const double variance = regression.known_variance().value_or(
      update.least_squares / std::max(1.0, freedom) + regression.least_variance());
  const double rounding = 10 * regression.count() * regression.least_variance();
  return {std::max(0.0, update.surprise - update.least_squares - rounding) / variance, update.rank};
}

}  // namespace

solver::Gaussian merged(std::span<const Component> components) {
  const solver::Gaussian& first = components.front().parameters;
  if (components.size() == 1) return first;
  double total = 0;
  Index columns = 0;
  Vector shift = Vector::Zero(first.mean.size());
  for (const Component& component : components) {
    total += component.weight;
    columns += component.parameters.factor.cols() + 1;
    shift += component.weight * (component.parameters.mean - first.mean);
  }
  const Vector mean = first.mean + shift / total;
  Matrix stack(mean.size(), columns);
  Index column = 0;
  for (const auto& [weight, member, law] : components) {
    auto own = stack.middleCols(column, law.factor.cols() + 1);
    own << law.factor, law.mean - mean;
    own *= std::sqrt(weight / total);
    column += own.cols();
  }
  const Index rank = std::min(columns, mean.size());
  for (Index k = 0; k < rank; ++k) solver::Reflection(stack.row(k), k).turn(stack);
  return {mean, stack.leftCols(rank).triangularView<Eigen::Lower>()};
}

std::vector<Component> scaled_components(std::span<const Weighed> colours) {
  std::map<std::pair<double, long>, Group> groups;
  double total = 0;
  for (const Weighed& colour : colours) {
    for (const Setting& setting : colour.settings) {
      const double weight = std::exp(setting.log_weight - colours.front().log_weight);
      if (!(weight > 1e-6)) continue;
      // Sizes within a factor of ten.
      Group& group = groups[{setting.decay, std::lround(std::log10(setting.size) + 0.1)}];
      group.leaves.push_back({weight, 0, scaled_posterior(colour.regression, setting)});
      group.weight += weight;
      group.freedom = setting.freedom;
      total += weight;
    }
  }
  std::vector<Component> components;
  for (const auto& [key, group] : groups) add_components(group, group.weight / total, components);
  std::ranges::stable_sort(components, std::greater{}, &Component::weight);
  return components;
}

std::vector<Component> declared_components(const solver::Gaussian& prior,
                                           std::span<const std::vector<Weighed>> searches,
                                           std::vector<PriorConflict>& conflicts) {
  const bool known = searches.front().front().settings.size() == 1;
  const Index each = prior.mean.size() / std::ssize(searches);
  std::vector<Component> components;
  // Tied outputs take their variances at one quantile, which spreads the result slightly more.
  for (const Node& node : std::span(variance_nodes).first(known ? 1 : variance_nodes.size())) {
    solver::Gaussian belief = prior;
    for (Index o = 0; o < std::ssize(searches); ++o) {
      std::vector<Component> colours;
      for (const Weighed& colour : searches[o]) {
        Update update = condition(
            colour.regression, at_quantile(colour.settings, node.probability()), belief, o * each);
        if (components.empty() && colours.empty()) {
          conflicts.push_back(conflict_of(colour.regression, update));
        }
        colours.push_back({std::exp(colour.log_weight - searches[o].front().log_weight), 0,
                           std::move(update.belief)});
      }
      belief = merged(colours);
    }
    components.push_back({known ? 1 : node.weight, 0, std::move(belief)});
  }
  return components;
}

}  // namespace ltlpc::runtime
