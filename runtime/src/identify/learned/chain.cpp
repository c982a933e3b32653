#include "identify/learned/chain.hpp"

#include <algorithm>
#include <atomic>
#include <boost/random/discrete_distribution.hpp>
#include <boost/random/normal_distribution.hpp>
#include <boost/random/uniform_01.hpp>
#include <cmath>
#include <numeric>

#include "identify/kernels.hpp"
#include "identify/learned/draw.hpp"
#include "ltlpc/solver/sampling.hpp"
#include "ltlpc/solver/statistics.hpp"

namespace ltlpc::runtime::learned {
namespace {

constexpr Index plants_a_batch = 128;
constexpr Index batches = chains * batches_a_chain;
constexpr Index plants_a_chain = batches_a_chain * plants_a_batch;
/// The share of a chain that passes before its first plant is kept.
constexpr double burn_in = 0.1;
/// The steps between two plants, for one input. Each further input adds a third.
constexpr double usual_spacing = 20;

/// Where the chains differ by more than this on how often the swing is unusually large, they go on
/// for longer, and the first plants are thinned to one batch.
constexpr double usual_error = 0.004;
constexpr double unusually_large = 1.2;
constexpr double most_extension = 8;
/// The effort that they may take with the usual rows and one input. Even so they take this share
/// of the usual steps.
constexpr double usual_budget = 3e8;
constexpr double least_share = 0.3;

/// The chance that a step proposes each move. A death costs no pass over the rows, and many of them
/// make improbable branches enter more often and stay less long. In long records the other moves
/// are rarer, with the root of the rows.
constexpr double deaths = 0.5;
constexpr double usual_births = 0.2;
constexpr double usual_changes = 0.3;
constexpr double usual_rows = 1000;

/// The share of a family's births that fall near its suspects, and how many spreads near.
constexpr double suspected = 0.25;
constexpr double suspect_width = 1.5;

/// What all chains propose from.
struct Proposals {
  explicit Proposals(const Found& found);

  std::vector<Effect> families;
  std::vector<double> family_weights;
  std::span<const Effect> suspects;
  /// The numbers that move together, by their places in the Hessian, and a factor of their law.
  struct Group {
    std::vector<Index> places;
    Matrix factor;
  };
  std::vector<Group> groups;
  Index numbers = 0;
  double births = 0;
  double changes = 0;
  /// The share that is tried of the moves that change the noise, and so every whitened column.
  double noise_moves = 0;
  Index spacing = 0;
  double budget = 0;
};

Proposals::Proposals(const Found& found)
    : suspects(found.suspects), numbers(found.best.precision.rows()) {
  const Observations& seen = found.best.fit.seen();
  families = seen.prior.families();
  for (const Effect& family : families) {
    family_weights.push_back(std::sqrt(seen.prior.rate(family)) *
                             (family.kind == Kind::lag || family.kind == Kind::resonance ? 3 : 1));
  }
  const double effort = std::min(1.0, std::sqrt(usual_rows / static_cast<double>(seen.rows())));
  births = effort * usual_births;
  changes = effort * usual_changes;
  const auto effects =
      std::ranges::count_if(found.best.fit.hypothesis(), has_weights, &Effect::kind);
  noise_moves = std::sqrt(std::max(0.1, effort) / (2 * static_cast<double>(1 + effects)));
  spacing = std::lround(usual_spacing * (2 + static_cast<double>(seen.drives.size())) / 3);

  budget =
      usual_budget * std::pow(effort, -0.5) * (0.4 + 0.6 * static_cast<double>(seen.drives.size()));

  // One group for the noise, and one for each input's branches.
  groups.resize(1 + seen.drives.size());
  for (const Effect& effect : found.best.fit.hypothesis()) {
    if (effect.kind == Kind::size || effect.kind > Kind::oscillation) continue;
    Group& group = groups[is_driven(effect.kind) ? 1 + effect.input : 0];
    for (Index k = 0; k < std::ssize(seen.prior.axes(effect.kind)); ++k) {
      group.places.push_back(effect.place + k);
    }
  }
  std::erase_if(groups, [](const Group& group) { return group.places.empty(); });
  for (auto& [places, factor] : groups) {
    const Index size = std::ssize(places);
    Rows work = Rows::Zero(size, padded(size));
    work.leftCols(size) = found.best.precision(places, places);
    eliminate(work, 0, size);
    factor = inverse_factor(work, 0, size) * (2 / std::sqrt(static_cast<double>(size)));
  }
}

class Chain {
 public:
  /// What a chain keeps between runs: no columns, which are large.
  struct State {
    Hypothesis hypothesis;
    std::mt19937_64 random;
    double effort = 0;
  };

  Chain(const Proposals& proposals, const Fit& similar, State state)
      : proposals_(proposals),
        prior_(similar.seen().prior),
        fit_(similar.changed(std::move(state.hypothesis))),
        family_(proposals.family_weights),
        random_(state.random) {}

  [[nodiscard]] State state() const { return {fit_.hypothesis(), random_, effort_}; }

  void step() {
    const double move = uniform();
    if (move < deaths + proposals_.births) {
      jump(proposals_.families[family_(random_)], move >= deaths);
    } else if (move >= 1 - proposals_.changes) {
      uniform() < 0.35 && !proposals_.groups.empty() ? change_group() : change_one();
    }
  }

  [[nodiscard]] std::pair<Plant, solver::Gaussian> plant() { return plant_of(fit_, &random_); }

 private:
  double uniform() { return boost::random::uniform_01<>()(random_); }
  double normal() { return boost::random::normal_distribution<>()(random_); }
  std::size_t one_of(std::size_t count) { return random_() % count; }

  void consider(Hypothesis hypothesis, double log_odds) {
    if (!(log_odds > -never)) return;
    if (!same_noise(hypothesis, fit_.hypothesis()) && uniform() >= proposals_.noise_moves) return;
    Fit next = fit_.changed(std::move(hypothesis));
    effort_ += next.effort();
    if (std::log(uniform()) < log_odds + next.log_evidence() - fit_.log_evidence()) {
      fit_ = std::move(next);
    }
  }

  [[nodiscard]] std::vector<const Effect*> suspects_like(const Effect& family) const {
    std::vector<const Effect*> result;
    for (const Effect& suspect : proposals_.suspects) {
      if (suspect.is_like(family)) result.push_back(&suspect);
    }
    return result;
  }

  Effect newborn(const Effect& family) {
    const std::vector<const Effect*> near = suspects_like(family);
    if (near.empty() || uniform() >= suspected) return prior_.drawn(family, random_);
    Effect effect = *near[one_of(near.size())];
    for (std::size_t k = 0; k < prior_.axes(effect.kind).size(); ++k) {
      effect.shape[k] += suspect_width * effect.spread[k] * normal();
    }
    effect.place = -1;
    return effect;
  }

  /// A drift's death costs as much as its birth.
  [[nodiscard]] double deaths_of(const Effect& family) const {
    return has_weights(family.kind) ? deaths : proposals_.births;
  }

  /// The odds for the birth of an effect beside `others` of its family, but for the evidence.
  [[nodiscard]] double log_birth_odds(const Effect& effect, std::size_t others) const {
    const double log_prior = prior_.log_density(effect);
    if (log_prior == -never) return log_prior;
    const std::vector<const Effect*> near = suspects_like(effect);
    double proposed = near.empty() ? 1 : 1 - suspected;
    for (const Effect* suspect : near) {
      double exponent = -log_prior;
      for (std::size_t k = 0; k < prior_.axes(effect.kind).size(); ++k) {
        const double width = suspect_width * suspect->spread[k];
        exponent -= std::pow((effect.shape[k] - suspect->shape[k]) / width, 2) / 2 +
                    std::log(std::sqrt(full_turn) * width);
      }
      proposed += suspected / static_cast<double>(near.size()) * std::exp(exponent);
    }
    return std::log(prior_.rate(effect) / static_cast<double>(others + 1) * deaths_of(effect) /
                    (proposals_.births * proposed));
  }

  void jump(const Effect& family, bool birth) {
    const Hypothesis& now = fit_.hypothesis();
    std::vector<std::size_t> members;
    for (std::size_t e = 0; e < now.size(); ++e) {
      if (now[e].is_like(family)) members.push_back(e);
    }
    if (birth) {
      if (Prior::is_single(family.kind) && !members.empty()) return;
      const Effect effect = newborn(family);
      return consider(with(now, effect), log_birth_odds(effect, members.size()));
    }
    // Some input moves the output, however little the records show of that.
    const bool last =
        is_driven(family.kind) && std::ranges::count_if(now, is_driven, &Effect::kind) == 1;
    if (members.empty() || last || uniform() * deaths >= deaths_of(family)) return;
    const std::size_t place = members[one_of(members.size())];
    consider(without(now, place), -log_birth_odds(now[place], members.size() - 1));
  }

  void change(Hypothesis moved) {
    double log_odds = 0;
    for (std::size_t e = 0; e < moved.size(); ++e) {
      const Effect& before = fit_.hypothesis()[e];
      if (moved[e].shape == before.shape) continue;
      log_odds += prior_.log_density(moved[e]) - prior_.log_density(before);
    }
    consider(std::move(moved), log_odds);
  }

  /// Moves the effects that the search found along their Laplace ellipsoid.
  void change_group() {
    const auto& [places, factor] = proposals_.groups[one_of(proposals_.groups.size())];
    Vector jump = Vector::Zero(proposals_.numbers);
    const double scale = uniform() < 0.5 ? 0.4 : 1;
    for (Index k = 0; k < factor.cols(); ++k) jump(places) += scale * normal() * factor.col(k);
    Hypothesis moved = fit_.hypothesis();
    for (Effect& effect : moved) {
      for (Index k = 0; effect.place >= 0 && k < std::ssize(prior_.axes(effect.kind)); ++k) {
        effect.shape[k] += jump[effect.place + k];
      }
    }
    change(std::move(moved));
  }

  /// Moves one or all numbers of one effect, on a scale from its spread up to the prior's.
  void change_one() {
    Hypothesis moved = fit_.hypothesis();
    Effect& effect = moved[one_of(moved.size())];
    const std::span<const Axis> axes = prior_.axes(effect.kind);
    if (axes.empty()) return;
    const std::size_t only = uniform() < 0.8 ? one_of(axes.size()) : axes.size();
    const double boldness = effect.spread[0] > 0 ? std::pow(uniform(), 2) : std::sqrt(uniform());
    for (std::size_t k = 0; k < axes.size(); ++k) {
      if (only < axes.size() && k != only) continue;
      const double widest = std::min(2.0, (axes[k].high - axes[k].low) / 3);
      const double finest = effect.spread[k] > 0 ? effect.spread[k] : widest / 100;
      effect.shape[k] += finest * std::pow(widest / finest, boldness) * normal();
    }
    change(std::move(moved));
  }

  const Proposals& proposals_;
  const Prior& prior_;
  Fit fit_;
  boost::random::discrete_distribution<std::size_t> family_;
  std::mt19937_64 random_;
  double effort_ = 0;
};

/// Where a chain's plant k is kept.
std::size_t place_of(std::size_t chain, Index k) {
  // An odd multiplier permutes a batch, and this one keeps its first few plants far apart.
  const Index turn = k * 79 % plants_a_batch;
  return (turn * batches_a_chain + k / plants_a_batch) * chains + chain;
}

/// Fills each chain's first batch with plants from its whole length.
void thin_to_one_batch(Identified::Block& block) {
  for (std::size_t c = 0; c < chains; ++c) {
    for (Index k = 1; k < plants_a_batch; ++k) {
      const std::size_t kept = place_of(c, k * batches_a_chain);
      block.members[place_of(c, k)] = block.members[kept];
      block.components[place_of(c, k)].parameters = block.components[kept].parameters;
    }
  }
}

/// The standard error of the share of plants that swing unusually far.
double tail_error(const Identified::Block& block, double span) {
  Vector swings = Vector::Zero(std::ssize(block.members));
  for (Index k = 0; k < swings.size(); ++k) {
    const std::vector<Branch>& branches = block.members[k].learned()->branches;
    const std::array cuts{static_cast<Index>(span)};
    const Matrix sums = block_sums(branches, cuts).sums;
    Matrix responses = Matrix::Zero(sums.rows(), std::ssize(block.members[k].learned()->actuators));
    for (Index b = 0; b < std::ssize(branches); ++b) {
      responses.col(branches[b].input) += sums.middleCols(2 * b, 2).lazyProduct(
          block.components[k].parameters.mean.segment<2>(2 * b));
    }
    swings[k] = responses.allFinite() ? responses.cwiseAbs().sum() : never;
  }
  const double bar = unusually_large * solver::sample_quantiles(swings)[1];
  const Matrix large = (swings.array() > bar).cast<double>();
  return solver::replicate_mean(large.reshaped(batches, plants_a_batch).rowwise().mean()).error;
}

}  // namespace

Identified::Block sample(const Found& found, std::uint64_t seed, std::string_view task,
                         const solver::Execution& execution) {
  const Proposals proposals(found);
  constexpr Index count = chains * plants_a_chain;
  Identified::Block block{std::vector<Member>(count), std::vector<Identified::Component>(count)};
  const auto put = [&](std::size_t place, std::pair<Plant, solver::Gaussian> plant) {
    block.members[place] = std::move(plant.first);
    block.components[place] = {1.0 / count, place, std::move(plant.second)};
  };
  std::vector<Chain::State> all;
  for (Index c = 0; c < chains; ++c)
    all.push_back({found.best.fit.hypothesis(), std::mt19937_64(solver::subseed(seed, c))});
  // Plants before the first are not kept.
  const auto run = [&](double share, Index first, Index end) {
    const auto spacing = std::lround(share * static_cast<double>(proposals.spacing));
    block.tries = std::min(1.0, proposals.births * static_cast<double>(spacing)) * count;
    std::atomic<Index> done = 0;
    execution.for_each(chains, [&](std::size_t c) {
      Chain chain(proposals, found.best.fit, all[c]);
      for (Index k = first; k < end; ++k) {
        for (Index step = 0; step < spacing; ++step) chain.step();
        if (k < 0) continue;
        if (k % plants_a_batch == 0) execution.report(task, static_cast<double>(done++) / batches);
        put(place_of(c, k), chain.plant());
      }
      all[c] = chain.state();
    });
  };
  run(1.0, static_cast<Index>(-burn_in * plants_a_chain), 0);
  double effort = 0;
  for (const Chain::State& state : all) effort += state.effort;
  const double affordable = proposals.budget / (effort / burn_in);
  run(std::clamp(affordable, least_share, 1.0), 0, plants_a_chain);
  if (affordable >= 2) {
    const double span = prior::slowest_lag * found.best.fit.seen().prior.setting().longest;
    const double needed = std::pow(tail_error(block, span) / usual_error, 2);
    if (needed >= 2) {
      thin_to_one_batch(block);
      const double length = std::min({needed, affordable, most_extension});
      run((length - 1) * batches_a_chain / (batches_a_chain - 1), plants_a_batch, plants_a_chain);
    }
  }
  put(0, plant_of(found.best.fit, nullptr));
  return block;
}

}  // namespace ltlpc::runtime::learned
