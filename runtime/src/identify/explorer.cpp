#include "identify/explorer.hpp"

#include <algorithm>
#include <limits>
#include <mutex>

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
  // Only the heaviest regression is kept, since each holds a matrix for every segment. Of equals
  // the first wins, whichever thread ends first.
  std::mutex mutex;
  std::optional<std::pair<double, std::ptrdiff_t>> record;
  if (best_regression_) record = {log_weight(), 1};
  std::shared_ptr<const Regression> winner;
  task_->execution.for_each(fresh.size(), [&](std::size_t i) {
    auto own = regression(fresh[i]);
    Trial& trial = trials_.at(fresh[i]);
    trial.settings = task_->prior ? declared_settings(*own, *task_->prior) : learned_settings(*own);
    const double log_prior = task_->space.log_prior(fresh[i]) + colour_.log_prior;
    for (Setting& setting : trial.settings) setting.log_weight += log_prior;
    trial.log_weight = log_total(trial.settings);
    const std::pair rank(trial.log_weight, -static_cast<std::ptrdiff_t>(i));
    const std::scoped_lock lock(mutex);
    if (record && !(rank > *record)) return;
    record = rank;
    winner = std::move(own);
  });
  if (winner) {
    best_ = fresh[-record->second];
    best_regression_ = std::move(winner);
  }
  return *std::ranges::max_element(candidates, {},
                                   [&](const Candidate& c) { return trials_.at(c).log_weight; });
}

void Explorer::climb_one_way(Candidate from, std::size_t way) {
  bool strides = false;
  while (true) {
    std::vector<Candidate> around = task_->space.neighbours(from, way, strides);
    around.insert(around.begin(), from);
    Candidate next = weigh(std::move(around));
    // Strides are only worth their cost near the top.
    if (next == from && (strides || from != best_)) return;
    strides = next == from;
    from = std::move(next);
  }
}

void Explorer::climb() {
  for (double before = -std::numeric_limits<double>::infinity(); log_weight() > before + 2;) {
    before = log_weight();
    for (std::size_t way = 0; way < task_->space.ways(); ++way) climb_one_way(best_, way);
  }
}

void Explorer::survey() {
  for (std::size_t way = 0; way < task_->space.ways(); ++way) {
    for (const bool complex : {false, true}) {
      climb_one_way(weigh(task_->space.cover(best_, way, complex)), way);
    }
  }
  climb();
}

void Explorer::try_resonance(double angle) {
  std::vector<Candidate> candidates = task_->space.resonances(best_, angle);
  if (candidates.empty()) return;
  if (weigh(std::move(candidates)) == best_) climb();
}

void Explorer::flood(double threshold, std::size_t budget) {
  for (const std::size_t most = trials_.size() + budget; trials_.size() < most;) {
    const auto next = std::ranges::max_element(trials_, {}, [](const auto& entry) {
      return std::pair(!entry.second.expanded, entry.second.log_weight);
    });
    if (next->second.expanded || next->second.log_weight < threshold) return;
    next->second.expanded = true;
    for (std::size_t way = 0; way < task_->space.ways(); ++way) {
      std::vector<Candidate> around = task_->space.neighbours(next->first, way, false);
      around.push_back(next->first);
      weigh(std::move(around));
    }
  }
}

Fit Explorer::fit() const {
  const Regression& best = *best_regression_;
  const Setting& setting = best_setting();
  const Vector weights = task_->prior ? condition(best, setting, *task_->prior, 0).belief.mean
                                      : learned_posterior(best, setting).mean;
  return best.fit(weights, setting.start_deviations(best.structure()));
}

}  // namespace ltlpc::runtime
