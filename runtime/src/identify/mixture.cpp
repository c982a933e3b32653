#include "identify/mixture.hpp"

#include <Eigen/QR>
#include <algorithm>
#include <array>
#include <boost/math/distributions/chi_squared.hpp>
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>
#include <tuple>
#include <utility>

namespace ltlpc::runtime {
namespace {

using Component = Posterior::Component;

/// Gauss-Hermite nodes, through which an unknown noise variance is integrated out.
struct Node {
  double z;
  double weight;

  [[nodiscard]] double probability() const { return std::erfc(-z / std::numbers::sqrt2) / 2; }
};
constexpr std::array<Node, 5> variance_nodes{{{0, 8.0 / 15},
                                              {1.3556261799742659, 0.2220759220056126},
                                              {-1.3556261799742659, 0.2220759220056126},
                                              {2.8569700138728056, 0.0112574113277207},
                                              {-2.8569700138728056, 0.0112574113277207}}};

/// Settings of one candidate that are alike enough to become one Gaussian.
struct Group {
  struct Leaf {
    std::size_t explorer;
    Setting setting;
    double weight;
  };
  Candidate candidate;
  std::vector<Leaf> leaves;
  double weight = 0;
};

/// In order of candidate, with weights that sum to 1.
std::vector<Group> grouped(std::span<const Explorer> explorers) {
  std::map<std::tuple<Candidate, double, long>, Group> groups;
  double total = 0;
  for (std::size_t e = 0; e < explorers.size(); ++e) {
    for (const auto& [candidate, trial] : explorers[e].trials()) {
      for (const Setting& setting : trial.settings) {
        const double weight = std::exp(setting.log_weight - explorers.front().log_weight());
        if (!(weight > 1e-6)) continue;
        // Sizes within a factor of ten.
        const long band = std::lround(std::log10(setting.size) + 0.1);
        Group& group = groups[{candidate, setting.decay, band}];
        group.candidate = candidate;
        group.leaves.push_back({e, setting, weight});
        group.weight += weight;
        total += weight;
      }
    }
  }
  std::vector<Group> result;
  for (auto& [key, group] : groups) result.emplace_back(std::move(group)).weight /= total;
  return result;
}

/// At most `most_groups` of them. Heavy ones stay as they are; the light ones are sampled evenly,
/// so that their share of the weight is kept (Fearnhead and Clifford's resampling).
std::vector<Group> thinned(std::vector<Group> groups, std::size_t most_groups) {
  if (groups.size() <= most_groups) return groups;
  std::vector<double> weights;
  for (const Group& group : groups) weights.push_back(group.weight);
  std::ranges::sort(weights);
  std::vector<double> lighter(weights.size());
  std::partial_sum(weights.begin(), weights.end(), lighter.begin());
  std::size_t places = most_groups;
  std::size_t last = weights.size() - 1;
  while (places > 1 && weights[last] * static_cast<double>(places) >= lighter[last])
    --places, --last;
  const double share = lighter[last] / static_cast<double>(places);
  std::vector<Group> kept;
  double owed = share / 2;
  for (Group& group : groups) {
    if (group.weight < share) {
      owed += std::exchange(group.weight, share);
      if (owed < share) continue;
      owed -= share;
    }
    kept.push_back(std::move(group));
  }
  return kept;
}

/// The groups that make up the posterior. The slowest member sets the length of the response for a
/// `G` with no end, so one that is slower than the rest needs some weight, and slow ones are few.
std::vector<Group> chosen(const Task& task, std::span<const Explorer> explorers) {
  constexpr double most_groups = 64;
  std::vector<Group> groups = grouped(explorers);
  if (std::ranges::none_of(task.data.spec->properties, &compiler::Property::is_endless)) {
    return thinned(std::move(groups), most_groups);
  }
  std::map<double, double, std::greater<>> weights;
  for (const Group& group : groups) weights[ModelSpace::slowness(group.candidate)] += group.weight;
  auto slowest = weights.begin();
  for (double dropped = slowest->second; dropped < 1e-3; dropped += slowest->second) ++slowest;
  std::erase_if(groups,
                [&](const Group& g) { return ModelSpace::slowness(g.candidate) > slowest->first; });
  return thinned(std::move(groups), static_cast<std::size_t>(
                                        std::clamp(2e4 / (1 + slowest->first), 16.0, most_groups)));
}

/// A group's law over its structure's weights. An unknown variance makes it Student's, which is a
/// few Gaussians where its weight warrants them.
std::vector<Component> group_components(const Group& group, const auto& regression_under) {
  std::vector<Component> leaves;
  for (const Group::Leaf& leaf : group.leaves) {
    leaves.push_back(
        {leaf.weight, 0, learned_posterior(regression_under(leaf.explorer), leaf.setting)});
  }
  const solver::Gaussian law = merged(leaves);
  const double freedom = group.leaves.front().setting.freedom;
  if (freedom == 0) return {{group.weight, 0, law}};
  if (group.weight < 0.002 * freedom && (group.weight < 0.2 || freedom > 1e4)) {
    return {{group.weight, 0, {law.mean, law.factor * std::sqrt(freedom / (freedom - 2))}}};
  }
  std::vector<Component> components;
  for (const Node& node : variance_nodes) {
    const double chi_square = quantile(boost::math::chi_squared(freedom), node.probability());
    components.push_back(
        {group.weight * node.weight, 0, {law.mean, law.factor * std::sqrt(freedom / chi_square)}});
  }
  return components;
}

/// The components of one candidate's groups, over the parameters of its model.
std::vector<Component> member_components(std::span<const Group> groups,
                                         std::span<const Explorer> explorers, Index parameters) {
  std::vector<std::shared_ptr<const Regression>> regressions(explorers.size());
  std::vector<Index> places;
  const auto regression_under = [&](std::size_t e) -> const Regression& {
    if (!regressions[e]) regressions[e] = explorers[e].regression(groups.front().candidate);
    if (places.empty()) places = regressions[e]->structure().places();
    return *regressions[e];
  };
  std::vector<Component> components;
  for (const Group& group : groups) {
    for (const Component& part : group_components(group, regression_under)) {
      solver::Gaussian law{Vector::Zero(parameters),
                           Matrix::Zero(parameters, part.parameters.factor.cols())};
      law.mean(places) = part.parameters.mean;
      law.factor(places, Eigen::all) = part.parameters.factor;
      components.push_back({part.weight, 0, std::move(law)});
    }
  }
  return components;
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
  Matrix stack(columns, mean.size());
  Index row = 0;
  for (const auto& [weight, member, law] : components) {
    auto rows = stack.middleRows(row, law.factor.cols() + 1);
    rows.topRows(law.factor.cols()) = law.factor.transpose();
    rows.bottomRows<1>() = law.mean - mean;
    rows *= std::sqrt(weight / total);
    row += rows.rows();
  }
  const Eigen::HouseholderQR<Eigen::Ref<Matrix>> qr(stack);
  const Matrix upper = stack.topRows(std::min(columns, mean.size())).triangularView<Eigen::Upper>();
  return {mean, upper.transpose()};
}

Posterior::Block learned_block(const Task& task, std::span<const Explorer> explorers) {
  const std::vector<Group> groups = chosen(task, explorers);
  Posterior::Block block;
  std::vector<std::span<const Group>> members;
  for (auto first = groups.begin(); first != groups.end();) {
    const auto end = std::find_if(first, groups.end(),
                                  [&](const Group& g) { return g.candidate != first->candidate; });
    block.members.push_back(task.space.structure(first->candidate).model());
    members.emplace_back(std::exchange(first, end), end);
  }
  std::vector<std::vector<Component>> parts(members.size());
  task.execution.for_each(members.size(), [&](std::size_t m) {
    parts[m] = member_components(members[m], explorers, block.members[m].parameters());
  });
  double total = 0;
  for (std::size_t m = 0; m < parts.size(); ++m) {
    for (Component& component : parts[m]) {
      component.member = m;
      total += component.weight;
      block.components.push_back(std::move(component));
    }
  }
  for (Component& component : block.components) component.weight /= total;
  std::ranges::stable_sort(block.components, std::greater{}, &Component::weight);
  return block;
}

std::vector<Component> declared_components(const solver::Gaussian& prior,
                                           std::span<const std::vector<Explorer>> searches,
                                           std::vector<PriorConflict>& conflicts) {
  const auto settings = [](const Explorer& e) -> auto& { return e.trials().at(e.best()).settings; };
  const bool known = settings(searches.front().front()).size() == 1;
  const Index each = prior.mean.size() / std::ssize(searches);
  std::vector<Component> components;
  // Tied outputs take their variances at one quantile, which spreads the result slightly more.
  for (const Node& node : std::span(variance_nodes).first(known ? 1 : variance_nodes.size())) {
    solver::Gaussian belief = prior;
    for (Index o = 0; o < std::ssize(searches); ++o) {
      std::vector<Component> colours;
      for (const Explorer& explorer : searches[o]) {
        const auto regression = explorer.regression(explorer.best());
        Update update = condition(*regression, at_quantile(settings(explorer), node.probability()),
                                  belief, o * each);
        if (components.empty() && colours.empty()) {
          conflicts.push_back(conflict_of(*regression, update));
        }
        colours.push_back({std::exp(explorer.log_weight() - searches[o].front().log_weight()), 0,
                           std::move(update.belief)});
      }
      belief = merged(colours);
    }
    components.push_back({known ? 1 : node.weight, 0, std::move(belief)});
  }
  return components;
}

}  // namespace ltlpc::runtime
