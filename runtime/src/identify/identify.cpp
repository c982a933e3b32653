#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "identify/clipping.hpp"
#include "identify/declared/inference.hpp"
#include "identify/learned/learner.hpp"
#include "identify/physical/physical.hpp"
#include "identify/step_response.hpp"

namespace ltlpc::runtime {
namespace {

constexpr Index most_weights = 1000;
/// The rows from which a rival is learned: more where the residuals give cause for it.
constexpr Index rival_rows = 1 << 12;
constexpr Index rival_rows_in_doubt = 1 << 16;

/// The same noise counted twice would look like twice the evidence.
std::vector<Repeat> drop_repeats(std::vector<Record>& records) {
  std::vector<Repeat> repeats;
  std::vector<Record> kept;
  for (Record& record : records) {
    const auto twin = std::ranges::find_if(
        kept, [&](const Record& earlier) { return same_numbers(record, earlier); });
    if (twin == kept.end()) {
      kept.push_back(std::move(record));
    } else {
      repeats.push_back({record.name, twin->name});
    }
  }
  records = std::move(kept);
  return repeats;
}

void require_learnable(const Dataset& data) {
  const compiler::Specification& spec = *data.spec;
  if (!spec.declares_dynamics() && std::ssize(spec.inputs) > most_learned_inputs) {
    throw solver::LimitError(fmt::format(
        "a model is learned for at most {} inputs; for more, declare one", most_learned_inputs));
  }
  if (spec.model && spec.model->parameters_per_output() > most_weights) {
    throw solver::LimitError(
        fmt::format("records are fitted with at most {} parameters an output", most_weights));
  }
  require_informative(data);
}

TestedRange tested_range(const Dataset& data, Index input) {
  std::set<double> levels;
  if (data.from_rest) levels.insert(data.spec->inputs[input].rest);
  for (const Segment& segment : data.segments) {
    const auto values = segment.record->inputs.col(input);
    for (Index t = segment.first; t < segment.end && std::ssize(levels) < many_levels; ++t) {
      if (t == segment.first || values[t] != values[t - 1]) levels.insert(values[t]);
    }
  }
  return {std::min(data.inputs[input].lowest, *levels.begin()),
          std::max(data.inputs[input].highest, *levels.rbegin()), std::ssize(levels)};
}

/// Summarises and checks the next output, once the plant has its posterior.
void examine(const Account& account, const solver::Execution& execution, Identified& plant) {
  const Dataset& data = *account.data;
  const std::vector<Feedback> feedback = feedback_of(account);
  std::vector<bool> controlled;
  for (const Feedback& own : feedback) controlled.push_back(own.reacts);
  const Residuals residuals = examine_residuals(account, controlled, execution);
  OutputSummary summary{.noise_level = residuals.deviation,
                        .fit = residuals.fit(),
                        .lowest = data.outputs[account.output].lowest,
                        .highest = data.outputs[account.output].highest};
  for (Index i = 0; i < std::ssize(data.inputs); ++i) {
    summary.paths.push_back(path_of(plant, account.output, i));
  }
  plant.summary.outputs.push_back(std::move(summary));
  plant.noise.push_back(account.noise());
  plant.findings.append_range(residual_checks(account, residuals, *plant.records));
  const auto status = [](const Feedback& own) { return own.finding.status; };
  if (!feedback.empty()) plant.findings.push_back(std::ranges::max(feedback, {}, status).finding);
}

std::vector<std::optional<learned::Learner>> search_all(const Dataset& data, bool declarations,
                                                        const solver::Execution& execution) {
  std::vector<std::optional<learned::Learner>> learners(data.outputs.size());
  execution.for_each(learners.size(), [&](std::size_t o) {
    learners[o].emplace(data, static_cast<Index>(o), declarations, execution);
  });
  return learners;
}

void add_learned(std::span<const std::optional<learned::Learner>> learners,
                 const solver::Execution& execution, Identified& plant) {
  plant.blocks.resize(learners.size());
  execution.for_each(learners.size(),
                     [&](std::size_t o) { plant.blocks[o] = learners[o]->posterior(execution); });
  for (const auto& learner : learners) {
    examine(learner->account(), execution, plant);
    learner->describe(plant.summary.outputs.back(), *plant.records);
  }
}

/// A freely learned model, if one fits some output far better than the declared one does.
std::shared_ptr<const Identified> rival_of(const Identified& plant, const Dataset& data,
                                           std::span<const Account> accounts,
                                           const solver::Execution& execution) {
  if (std::ranges::contains(plant.findings, Status::misfit, &Finding::status)) return nullptr;
  const bool doubt =
      std::ranges::any_of(accounts, [](const Account& own) { return !own.colour.is_white(); }) ||
      std::ranges::any_of(plant.findings, [](const auto& own) { return own.status != Status::ok; });
  const std::vector<Stretch> stretches = liveliest(data, doubt ? rival_rows_in_doubt : rival_rows);
  const Dataset part = subset(data, stretches);
  if (!can_learn_freely(part)) return nullptr;
  const auto learners = search_all(part, false, execution);
  const auto beaten = [&](const Account& account) {
    std::vector<Vector> residuals;
    for (const Stretch& stretch : stretches) residuals.push_back(account.residuals(stretch));
    return learners[account.output]->beats(residuals);
  };
  if (std::ranges::none_of(accounts, beaten)) return nullptr;
  Identified rival{.summary = {.inputs = plant.summary.inputs, .period = plant.summary.period},
                   .records = plant.records};
  add_learned(learners, execution, rival);
  return std::make_shared<const Identified>(std::move(rival));
}

void add_declared(const Dataset& data, const solver::Execution& execution, Identified& plant) {
  Inference inference = make_inference(data, execution);
  plant.blocks = std::move(inference.blocks);
  std::vector<Account> accounts;
  for (const std::vector<Weighed>& colours : inference.colours) {
    const Account& account = accounts.emplace_back(colours.front().account());
    examine(account, execution, plant);
    if (inference.conflicts.empty()) continue;
    plant.findings.push_back(prior_check(account.output, inference.conflicts[account.output]));
  }
  plant.rival = rival_of(plant, data, accounts, execution);
}

/// Each output's wild readings, as a freely learned model finds them.
std::vector<std::vector<RowSpan>> wild_readings(const Dataset& data,
                                                std::span<const Record> records,
                                                const solver::Execution& execution) {
  std::vector<std::vector<RowSpan>> spans;
  for (const auto& learner : search_all(data, false, execution)) {
    OutputSummary summary{std::vector<PathSummary>(data.inputs.size())};
    learner->describe(summary, records);
    spans.push_back(std::move(summary.set_aside));
  }
  return spans;
}

/// `records` are the plant's own. Their wild readings are empty for as long as it runs.
void add_physical(const compiler::Specification& spec, std::span<Record> records,
                  const solver::Execution& execution, Identified& plant) {
  physical::Inference inference = physical::infer(spec, records, execution);
  std::vector<std::vector<RowSpan>> wild(inference.accounts.size());
  if (std::ranges::any_of(inference.accounts, physical::has_spike) &&
      can_learn_freely(*inference.data))
    wild = wild_readings(*inference.data, records, execution);
  std::vector<std::pair<double*, double>> emptied;
  for (Index o = 0; o < std::ssize(wild); ++o) {
    for (const auto& [record, first, last] : wild[o]) {
      for (double& cell : records[record].outputs.col(o).segment(first, last + 1 - first))
        emptied.emplace_back(&cell, std::exchange(cell, NAN));
    }
  }
  if (!emptied.empty()) inference = physical::infer(spec, records, execution);
  plant.blocks.push_back(std::move(inference.sample));
  plant.summary.parameters = std::move(inference.parameters);
  for (const Account& account : inference.accounts) {
    examine(account, execution, plant);
    plant.summary.outputs.back().set_aside = wild[account.output];
  }
  plant.findings.append_range(inference.findings);
  if (inference.data) plant.rival = rival_of(plant, *inference.data, inference.accounts, execution);
  for (const auto& [cell, value] : emptied) *cell = value;
}

/// What is known with no record.
Identified prior_of(const compiler::Specification& spec, const solver::Execution& execution) {
  if (!spec.physical || !spec.has_prior()) return declared_prior(spec);
  Identified plant;
  add_physical(spec, {}, execution, plant);
  if (spec.noise && spec.noise->variance) {
    for (const double variance : *spec.noise->variance) plant.noise.push_back({{}, variance});
  }
  return plant;
}

}  // namespace

Identified identify(const compiler::Specification& spec, std::vector<Record> records,
                    const solver::Execution& execution) {
  if (spec.needs_period()) return identify(timed(spec, records), records, execution);
  const std::optional<double> period = common_period(records, spec.records.sample_period());
  Identified plant = records.empty() ? prior_of(spec, execution) : Identified{};
  plant.summary.period = period;
  if (records.empty()) return plant;
  plant.repeats = drop_repeats(records);
  const auto held = std::make_shared<std::vector<Record>>(std::move(records));
  plant.records = held;
  const Index delay = spec.model ? spec.model->delay : 0;
  Dataset data = make_dataset(spec, *held, delay);
  require_learnable(data);
  const Clipping clipping(data, *held, execution);
  if (clipping.any()) data = make_dataset(spec, *held, delay);
  for (Index i = 0; i < std::ssize(spec.inputs); ++i) {
    plant.summary.inputs.push_back(tested_range(data, i));
  }
  execution.report("learning from the records", 0);
  if (spec.physical) {
    add_physical(spec, *held, execution, plant);
  } else if (spec.model) {
    add_declared(data, execution, plant);
  } else {
    add_learned(search_all(data, true, execution), execution, plant);
  }
  clipping.restore();
  for (Index o = 0; o < std::ssize(data.outputs); ++o)
    plant.findings.push_back(clipping.finding(o));
  return plant;
}

Posterior infer(const compiler::Specification& spec, std::span<const Record> records,
                const solver::Execution& execution) {
  return identify(spec, {records.begin(), records.end()}, execution);
}

}  // namespace ltlpc::runtime
