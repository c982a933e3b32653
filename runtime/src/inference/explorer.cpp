#include "inference/explorer.hpp"

#include <algorithm>
#include <cmath>

namespace ltlpc::runtime {

Explorer::Explorer(const Task& task, Colour colour, const Candidate& first)
    : task_(&task), colour_(std::move(colour)) {
  weigh({first});
}

std::shared_ptr<const Regression> Explorer::regression(const Candidate& candidate) const {
  if (best_regression_ && candidate == best_) return best_regression_;
  return std::make_shared<Regression>(task_->data, task_->space.structure(candidate), task_->output,
                                      colour_, task_->execution);
}

Candidate Explorer::weigh(std::vector<Candidate> candidates) {
  std::vector<Candidate> fresh;
  for (const Candidate& candidate : candidates) {
    if (trials_.try_emplace(candidate).second) fresh.push_back(candidate);
  }
  std::vector<std::shared_ptr<const Regression>> regressions(fresh.size());
  task_->execution.for_each(fresh.size(), [&](std::size_t i) {
    regressions[i] = regression(fresh[i]);
    Trial& trial = trials_.at(fresh[i]);
    trial.settings = task_->prior ? declared_settings(*regressions[i], *task_->prior)
                                  : learned_settings(*regressions[i]);
    const double log_prior = task_->space.log_prior(fresh[i]) + colour_.log_prior;
    for (Setting& setting : trial.settings) setting.log_weight += log_prior;
    trial.log_weight = log_total(trial.settings);
  });
  for (std::size_t i = 0; i < fresh.size(); ++i) {
    if (best_regression_ && !(trials_.at(fresh[i]).log_weight > log_weight())) continue;
    best_ = fresh[i];
    best_regression_ = regressions[i];
  }
  return *std::ranges::max_element(candidates, {},
                                   [&](const Candidate& c) { return trials_.at(c).log_weight; });
}

void Explorer::climb(Candidate from) {
  bool strides = false;
  while (true) {
    std::vector<Candidate> around = task_->space.neighbours(from, strides);
    around.insert(around.begin(), from);
    Candidate next = weigh(std::move(around));
    if (next == from && strides) return;
    strides = next == from;
    from = std::move(next);
  }
}

void Explorer::survey() {
  for (std::size_t way = 0; way < task_->space.ways(); ++way) {
    for (const bool complex : {false, true}) climb(weigh(task_->space.cover(best_, way, complex)));
  }
}

void Explorer::try_resonance(double angle) {
  std::vector<Candidate> candidates = task_->space.resonances(best_, angle);
  if (candidates.empty()) return;
  const Candidate found = weigh(std::move(candidates));
  if (found == best_) climb(found);
}

void Explorer::flood(double threshold, int most_expansions) {
  for (int expansion = 0; expansion < most_expansions; ++expansion) {
    const auto next = std::ranges::max_element(trials_, {}, [](const auto& entry) {
      return std::pair(!entry.second.expanded, entry.second.log_weight);
    });
    if (next->second.expanded || next->second.log_weight < threshold) return;
    next->second.expanded = true;
    std::vector<Candidate> around = task_->space.neighbours(next->first, false);
    if (!around.empty()) weigh(std::move(around));
  }
}

Fit Explorer::fit() const {
  const Regression& best = *best_regression_;
  const Setting& setting = heaviest(trials_.at(best_).settings);
  const Vector weights = task_->prior ? condition(best, setting, *task_->prior, 0).belief.mean
                                      : learned_posterior(best, setting).mean;
  return best.fit(weights, setting.start_deviations(best.structure()));
}

}  // namespace ltlpc::runtime
