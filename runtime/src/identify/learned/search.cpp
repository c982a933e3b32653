#include "identify/learned/search.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "identify/learned/candidates.hpp"
#include "identify/learned/revise.hpp"

namespace ltlpc::runtime::learned {
namespace {

/// A change must gain this much in score. The chain weighs all that is closer.
constexpr double worthwhile = 0.5;
/// A candidate that starts further below than this is not polished.
constexpr double hopeless = 25;
/// The same for a change that polishing can hardly improve.
constexpr double futile = 3;
constexpr std::size_t polished_candidates = 3;
/// Effects for one output, and as many more for each input.
constexpr Index most_effects = 8;
/// The noise's autoregression grows and shrinks by two, up to this order.
constexpr Index longest_noise = 8;
/// Readings on the edge of wildness could go in and out for ever.
constexpr int most_revisions = 8;
constexpr int most_reopenings = 2;
/// Among dead times of more rows than this, some one links any glitch to a move of the input.
constexpr double long_delay = 16;

bool has_branch(const Hypothesis& hypothesis) {
  return std::ranges::any_of(hypothesis, is_driven, &Effect::kind);
}

class Search {
 public:
  Search(Observations& seen, const solver::Execution& execution, Hypothesis start)
      : seen_(seen), execution_(execution), candidates_(seen), best_(seen, std::move(start)) {}

  Found run() {
    const Index room = most_effects * (1 + std::ssize(seen_.drives));
    best_ = with_best_noise(polish(best_).fit);
    if (has_branch(best_.hypothesis())) settle();
    for (Index turn = 0; turn < 2 * room; ++turn) {
      const bool full =
          std::ranges::count_if(best_.hypothesis(), has_weights, &Effect::kind) >= room;
      const bool moved = reconsider_lags() || (!full && add()) || reconsider_modes() ||
                         set_wild_aside() || reconsider_noise() || lengthen_noise(0) ||
                         shorten_noise() || reopen();
      settle();
      while (drop()) settle();
      if (!moved) break;
    }
    // Departures and the branches that they are taken at settle together.
    for (int round = 0; round < 2 && is_departure(best_.hypothesis().back().kind); ++round)
      settle();
    Polished last = polish(best_);
    suspects_.append_range(last.fit.hypothesis());
    suspects_.append_range(rivals_);
    return {std::move(last), std::move(suspects_)};
  }

 private:
  void settle() { best_ = polish(relinearised(seen_, best_), nullptr, 3).fit; }

  /// Takes a fit that scores better, or that gives the hypothesis its first branch.
  bool accept(const Fit& fit) {
    const bool first = has_branch(fit.hypothesis()) && !has_branch(best_.hypothesis());
    if (!first && !(score(fit) > score(best_) + worthwhile)) return false;
    best_ = fit;
    return true;
  }

  /// The fit with the best new effect of each of a few families, polished, and that effect. The
  /// best comes first.
  std::vector<std::pair<Fit, Effect>> longer(const Fit& fit, bool branches_only) const {
    std::vector<Effect> effects = candidates_(fit);
    std::erase_if(effects,
                  [&](const Effect& own) { return branches_only && !is_driven(own.kind); });
    std::vector<std::pair<double, std::size_t>> ranks(effects.size());
    execution_.for_each(ranks.size(), [&](std::size_t k) {
      ranks[k] = {score(fit.changed(with(fit.hypothesis(), effects[k]))), k};
    });
    std::ranges::sort(ranks, std::greater{});
    std::vector<std::pair<Fit, Effect>> chosen;
    std::size_t undriven = 0;
    for (const auto& [value, k] : ranks) {
      if (chosen.size() == polished_candidates) break;
      if (value < score(fit) - hopeless && !chosen.empty()) break;
      const auto alike = [&](const auto& other) { return other.second.is_like(effects[k]); };
      if (std::ranges::any_of(chosen, alike)) continue;
      // A branch gains most by polishing, so cheap effects that do nothing must leave it a place.
      if (!is_driven(effects[k].kind) && ++undriven >= polished_candidates) continue;
      chosen.emplace_back(fit, effects[k]);
    }
    execution_.for_each(chosen.size(), [&](std::size_t k) {
      auto& [own, effect] = chosen[k];
      own = fit.changed(with(fit.hypothesis(), effect));
      // An effect with no shape has shown at once what it can gain.
      if (seen_.prior.axes(effect.kind).empty() && score(own) < score(fit) - futile) return;
      own = polish(std::move(own), &effect).fit;
      effect = *--std::ranges::upper_bound(own.hypothesis(), effect.kind, {}, &Effect::kind);
    });
    std::ranges::stable_sort(chosen, std::greater{},
                             [](const auto& own) { return score(own.first); });
    return chosen;
  }

  /// Adds the best new effect. It may take the place of an older one.
  bool add() {
    const bool first = !has_branch(best_.hypothesis());
    const std::vector<std::pair<Fit, Effect>> chosen = longer(best_, first);
    suspects_.clear();
    for (const auto& [fit, effect] : chosen) suspects_.push_back(effect);
    const auto& [top, newest] = chosen.front();
    // A glitch or a richer noise may be the plainer account of what the new effect would explain.
    const double gain = score(top) - score(best_);
    if (!first && gain > worthwhile) {
      const bool unprompted = !is_driven(newest.kind) || std::expm1(newest.shape[2]) > long_delay;
      if ((unprompted && set_wild_aside()) || lengthen_noise(gain)) return true;
    }
    if (accept(top)) return true;
    const std::optional<Fit> swapped = shortened(top, &newest);
    return swapped && accept(*swapped);
  }

  /// The best that dropping one effect, other than `kept`, makes of a fit.
  std::optional<Fit> shortened(const Fit& fit, const Effect* kept) const {
    std::optional<Fit> best;
    const Effect* dropped = nullptr;
    for (std::size_t e = 0; e < fit.hypothesis().size(); ++e) {
      const Effect& effect = fit.hypothesis()[e];
      Hypothesis rest = without(fit.hypothesis(), e);
      if ((!has_weights(effect.kind) && effect.kind != Kind::smooth) || !has_branch(rest)) continue;
      if (kept != nullptr && effect.is_like(*kept) && effect.shape == kept->shape) continue;
      Fit shorter = fit.changed(std::move(rest));
      if (best && score(shorter) <= score(*best)) continue;
      best = std::move(shorter);
      dropped = &effect;
    }
    // Only a branch's part can be taken over by what is left.
    if (!best ||
        (kept == nullptr && !is_driven(dropped->kind) && score(*best) < score(fit) - hopeless))
      return best;
    return polish(*best, dropped).fit;
  }

  bool drop() {
    const std::optional<Fit> shorter = shortened(best_, nullptr);
    return shorter && accept(*shorter);
  }

  /// Noise that wanders far can stand in for a whole path, and then hides it. So branches are also
  /// added as if the noise were white, afresh and to those found, before the noise is fitted again.
  bool reopen() {
    constexpr double wanders_far = 4;
    // A path that made a share s of this many independent swings would have gained s times half of
    // it, and been found.
    constexpr double many_swings = 500;
    constexpr std::size_t last_lists = 3;
    const auto count = static_cast<double>(seen_.count);
    if (seen_.prior.setting().white || reopenings_++ >= most_reopenings) return false;
    const Vector left = seen_.used.select(seen_.values - explained(best_, Kind::direct), 0);
    const double wander = left.squaredNorm() / best_.variance();
    if (wander < wanders_far * count || wander * best_.filter().power(0) > many_swings)
      return false;
    const Hypothesis& before = best_.hypothesis();
    const auto size = std::ranges::find(before, Kind::size, &Effect::kind);
    const auto branches_end = std::ranges::upper_bound(before, Kind::direct, {}, &Effect::kind);
    std::optional<Fit> best;
    for (const auto kept_end : {size + 1, branches_end}) {
      Fit white(seen_, {size, kept_end});
      std::size_t turns = seen_.drives.size() + 1;
      if (kept_end == branches_end) turns = std::min(turns, last_lists);
      while (turns-- > 0) {
        white = longer(white, true).front().first;
        Hypothesis coloured = white.hypothesis();
        coloured.insert(coloured.begin(), before.begin(), size);
        // Only the last few lists can have a branch for each input that needs one.
        if (turns >= last_lists) continue;
        Fit fit = with_best_noise(polish(Fit(seen_, std::move(coloured))).fit);
        for (auto less = shortened(fit, nullptr); less && score(*less) > score(fit);) {
          less = shortened(fit = *less, nullptr);
        }
        if (!best || score(fit) > score(*best)) best = std::move(fit);
      }
    }
    std::ranges::copy_if(best->hypothesis(), std::back_inserter(rivals_), is_driven, &Effect::kind);
    return accept(*best);
  }

  /// Two lags lie just past the most damping that a resonance has, and a tone just past the least,
  /// where polishing cannot reach.
  bool reconsider_modes() {
    constexpr double well_damped = 0.6;
    constexpr double same_period = 0.03;
    for (std::size_t e = 0; e < best_.hypothesis().size(); ++e) {
      const Effect& mode = best_.hypothesis()[e];
      if (mode.kind != Kind::resonance) continue;
      const double damping = std::exp(mode.shape[1]);
      Hypothesis rest = without(best_.hypothesis(), e);
      Effect other{Kind::tone, 0, {mode.shape[0]}};
      if (damping > well_damped) {
        const double time = seen_.prior.branch(mode).time_constant;
        other = {
            Kind::lag, mode.input, {std::log(1.5 * time), std::log1p(time / 2), mode.shape[2]}};
      } else if (damping < prior::damping[0]) {
        // A pair of them can cancel each other's response to the input.
        std::erase_if(rest, [&](const Effect& twin) {
          return twin.kind == mode.kind && std::abs(twin.shape[0] - mode.shape[0]) < same_period;
        });
      } else {
        continue;
      }
      other = seen_.prior.clamped(other);
      rest = with(rest, other);
      if (seen_.prior.rate(other) == 0 || !has_branch(rest)) continue;
      if (accept(with_best_noise(polish(best_.changed(rest), &other).fit))) return true;
    }
    return false;
  }

  /// A lag's second weight can stand in for a second lag that is about as slow, though not for its
  /// start. Polishing does not lead from the one to the other.
  bool reconsider_lags() {
    constexpr double large_share = 0.3;
    const Vector weights = best_.weights();
    // Lags come first among the weights.
    for (Index column = 0, e = 0; e < std::ssize(best_.hypothesis()); ++e) {
      Hypothesis other = best_.hypothesis();
      Effect& lag = other[e];
      if (lag.kind != Kind::lag) continue;
      const double share = -prior::pole_slack * weights[column + 1] / weights[column];
      column += 2;
      if (!(share > large_share) || lag.shape[1] > lag.shape[0] - 1) continue;
      lag.shape[1] =
          std::log(std::exp(lag.shape[1]) + std::min(share, 0.98) * std::exp(lag.shape[0]));
      lag = seen_.prior.clamped(lag);
      const Fit fit = best_.changed(other);
      if (score(fit) > score(best_) - futile && accept(polish(fit, &lag).fit)) return true;
    }
    return false;
  }

  bool reconsider_noise() { return accept(with_best_noise(best_)); }

  bool set_wild_aside() {
    if (revisions_ == most_revisions || !set_aside(seen_, best_, bar_)) return false;
    ++revisions_;
    best_ = polish(Fit(seen_, best_.hypothesis())).fit;
    return true;
  }

  [[nodiscard]] Index noise_order() const {
    return std::ranges::count(best_.hypothesis(), Kind::partial, &Effect::kind);
  }

  /// Takes a hypothesis with other noise, if it gains more than `least`.
  bool change_noise(const Hypothesis& other, double least) {
    const Fit fit = polish(best_.changed(other), &other.front()).fit;
    return score(fit) > score(best_) + least && accept(fit);
  }

  /// Tries a longer autoregression, if the innovations promise that it gains more than `least`.
  bool lengthen_noise(double least) {
    const Index order = noise_order();
    if (seen_.prior.setting().white || order == longest_noise) return false;
    const Eigen::VectorXf errors = best_.innovations();
    double promised = 0;
    for (Index lag = seen_.spacing; lag <= (order + 2) * seen_.spacing; lag += seen_.spacing) {
      const Index kept = std::max<Index>(0, errors.size() - lag);
      const double correlation = errors.head(kept).dot(errors.tail(kept)) / errors.squaredNorm();
      promised += static_cast<double>(seen_.count) * correlation * correlation / 2;
    }
    const Hypothesis longer = with(with(best_.hypothesis(), {Kind::partial}), {Kind::partial});
    return promised > least + 3 && change_noise(longer, least);
  }

  bool shorten_noise() {
    Hypothesis shorter = best_.hypothesis();
    if (noise_order() == 0) return false;
    const auto size = std::ranges::find(shorter, Kind::size, &Effect::kind);
    shorter.erase(size - 2, size);
    return change_noise(shorter, 0);
  }

  Observations& seen_;
  const solver::Execution& execution_;
  Candidates candidates_;
  Fit best_;
  /// What the last turn tried, and what the search under white noise found.
  std::vector<Effect> suspects_;
  std::vector<Effect> rivals_;
  int reopenings_ = 0;
  double bar_ = never;
  int revisions_ = 0;
};

}  // namespace

Guess::Guess(const Fit& fit) : hypothesis(fit.hypothesis()), noise(fit.seen().noise) {
  std::erase_if(hypothesis, [](const Effect& effect) { return is_departure(effect.kind); });
}

Found search(Observations& seen, const solver::Execution& execution, const Guess& guess) {
  const Prior& prior = seen.prior;
  Hypothesis start;
  for (const Effect& effect : guess.hypothesis) {
    if (prior.rate(effect) > 0) start.push_back(prior.clamped(effect));
  }
  if (start.empty()) {
    start = {{Kind::size, 0, {prior.axes(Kind::size)[0].usual_low + 1}}};
    if (!prior.setting().white) start = with(start, {Kind::noise, 0, {2.5, 0}});
  } else {
    seen.noise = guess.noise;
  }
  return Search(seen, execution, std::move(start)).run();
}

}  // namespace ltlpc::runtime::learned
