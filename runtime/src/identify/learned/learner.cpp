#include "identify/learned/learner.hpp"

#include <algorithm>
#include <cmath>

#include "identify/checks/checks.hpp"
#include "identify/kernels.hpp"
#include "identify/learned/chain.hpp"
#include "identify/learned/draw.hpp"
#include "identify/learned/modes.hpp"
#include "identify/learned/revise.hpp"
#include "ltlpc/solver/sampling.hpp"

namespace ltlpc::runtime::learned {
namespace {

/// The log likelihood by which a learned plant must beat a declared one, and how much more for each
/// effect. Chance gives about 3 for an effect that is not there.
constexpr double far_better = 8;
constexpr double for_each_effect = 4;

/// A mode counts as shown when its swing is known to this share of the whole plant's.
constexpr double shown = 0.05;

double log_likelihood(const Fit& fit) {
  const auto count = static_cast<double>(fit.seen().count);
  return -(fit.filter().log_determinant() + count * std::log(fit.variance())) / 2;
}

/// The variance of the summed swing of the effects like this one; for resonances, of the last
/// alone. Lags could trade places with their neighbours and change nothing.
double swing_variance(const Fit& fit, const Effect& family) {
  const Matrix factor = fit.weight_factor();
  Vector sum = Vector::Zero(factor.cols());
  Index row = 0;
  for (const Effect& effect : fit.hypothesis()) {
    if (!is_driven(effect.kind)) continue;
    if (effect.is_like(family) && family.kind != Kind::lag) sum.setZero();
    if (effect.is_like(family)) sum += factor.row(row);
    row += 2;
  }
  return fit.variance() * sum.squaredNorm();
}

/// Tries a further branch from one log time to another, and returns the last time that adds little
/// doubt; `never` if all do. Raises `doubt` to the largest deviation, as a share of the swing.
double last_shown(const Fit& fit, Effect probe, double from, double end, double swing,
                  double& doubt) {
  const int steps = static_cast<int>(std::ceil(std::abs(end - from) / 0.8));
  const double before = probe.kind == Kind::lag ? swing_variance(fit, probe) : 0;
  double last = from;
  bool blind = false;
  for (int step = 0; step <= steps; ++step) {
    probe.shape[0] = from + (end - from) * step / std::max(steps, 1);
    const double variance = swing_variance(fit.changed(with(fit.hypothesis(), probe)), probe);
    doubt = std::max(doubt, std::sqrt(variance) / swing);
    blind = blind || variance > 2 * before + std::pow(shown * swing, 2);
    if (!blind) last = probe.shape[0];
  }
  return blind ? std::exp(last) : never;
}

/// About the bytes that one thread takes for each row.
constexpr Index search_bytes = 120;
constexpr Index chain_bytes = 70;

/// With no more threads than leave a long record's columns within 150 MB.
solver::Execution within_memory(solver::Execution execution, Index bytes) {
  const auto most = static_cast<int>(std::max<Index>(1, 150'000'000 / bytes));
  if (execution.threads == 0 || most < execution.threads) execution.threads = most;
  return execution;
}

/// In long records, what a search of their liveliest eighth finds.
Guess pilot(const Dataset& data, Index output, bool declarations,
            const solver::Execution& execution) {
  constexpr Index long_record = 40'000;
  if (data.rows < long_record) return {};
  const Dataset part = subset(data, liveliest(data, data.rows / 8));
  if (part.rows > data.rows / 2 || !can_learn_freely(part)) return {};
  const Guess guess = pilot(part, output, declarations, execution);
  Observations seen(part, output, declarations);
  Guess found(search(seen, execution, guess).best.fit);
  std::erase_if(found.hypothesis, [](const Effect& effect) { return effect.kind == Kind::load; });
  return found;
}

}  // namespace

Learner::Learner(const Dataset& data, Index output, bool declarations,
                 const solver::Execution& execution)
    : data_(&data),
      output_(output),
      seen_(std::make_unique<Observations>(data, output, declarations)),
      found_(search(*seen_, within_memory(execution, search_bytes * seen_->rows()),
                    pilot(data, output, declarations, execution))) {
  if (data.spec->records.loop != compiler::RecordSettings::Loop::unsaid) return;
  // A controller that acts within the row looks like feed-through, so an input may have that only
  // where the residuals without it, and then those with it, show no feedback. The first say nothing
  // of an input that is held, since missed feed-through leaves a spike that foretells each hold.
  Setting setting = seen_->prior.setting();
  setting.at_once.flip();
  for (bool first = true;; first = false) {
    const std::vector<Feedback> feedback = feedback_of(account());
    const Fit& best = found_.best.fit;
    bool again = false;
    for (Index i = 0; i < std::ssize(seen_->drives); ++i) {
      const Effect direct{Kind::direct, i};
      const auto is_it = [&](const Effect& effect) { return effect.is_like(direct); };
      const Index input = seen_->drives[i].input;
      if (feedback[input].reacts && (!first || restless(data, input))) setting.at_once[i] = false;
      if (first && setting.at_once[i]) {
        again = again ||
                best.changed(with(best.hypothesis(), direct)).log_evidence() > best.log_evidence();
      }
      again = again || (!setting.at_once[i] && std::ranges::any_of(best.hypothesis(), is_it));
    }
    const Guess guess(best);
    if (again) *seen_ = Observations(data, output, declarations);
    seen_->prior = Prior(setting);
    if (!again) return;
    found_ = search(*seen_, within_memory(execution, search_bytes * seen_->rows()), guess);
  }
}

Account Learner::account() const {
  const Fit& fit = found_.best.fit;
  const auto [plant, law] = plant_of(fit, nullptr);
  const auto [colour, white] = fit.filter().colour();
  Account result{.data = data_,
                 .output = output_,
                 .colour = colour,
                 .variance = white * fit.variance(),
                 .least_variance = seen_->least_variance,
                 .delays = std::vector<Index>(seen_->drives.size()),
                 .feedthrough = Vector::Zero(std::ssize(seen_->drives)),
                 .own = 2,
                 .memory = 0};
  result.fold = deepest_fold(fit, plant);
  for (Index b = std::ssize(plant.branches); b-- > 0;) {
    const Branch& branch = plant.branches[b];
    if (branch.kind == Branch::Kind::direct) {
      result.feedthrough[branch.input] = branch.gain * law.mean[2 * b];
    } else {
      result.delays[branch.input] = static_cast<Index>(branch.delay) - 1;
    }
  }

  struct Series {
    Rows own;
    Vector residuals;
  };
  const auto series = std::make_shared<Series>(Rows(seen_->rows(), 2));
  series->own.col(0) = explained(fit);
  series->own.col(1) = fit.contribution(Kind::tone, Kind::load);
  series->own.col(0) -= series->own.col(1);
  series->residuals = seen_->used.select(seen_->values - series->own.col(0), NAN);
  std::vector<Index> origins(data_->segments.size());
  for (const Span& span : seen_->spans) origins[span.place] = span.begin - span.segment.begin;
  result.run = [series, origins, &bends = seen_->linearisation.bent](
                   const Stretch& stretch, bool, const Account::Visitor& visit) {
    for (Index time = stretch.from; time < stretch.to; time += block_rows) {
      const Index first = origins[stretch.segment] + time;
      const Index count = std::min(block_rows, stretch.to - time);
      Vector bent = Vector::Zero(count);
      for (const Pair& own : bends) bent += own.col(0).segment(first, count).cast<double>();
      visit({time, series->residuals.segment(first, count), bent,
             series->own.middleRows(first, count)});
    }
  };
  return result;
}

std::vector<Vector> Learner::fitted() const {
  const Vector whole = explained(found_.best.fit).array() + seen_->centre;
  std::vector<Vector> segments(data_->segments.size());
  for (const Span& span : seen_->spans)
    segments[span.place] = whole.segment(span.begin, span.recorded());
  return segments;
}

Identified::Block Learner::posterior(const solver::Execution& execution) const {
  const auto& outputs = data_->spec->outputs;
  const auto stream = static_cast<std::uint64_t>(std::ranges::count_if(
      outputs, [&](const auto& other) { return other.name < outputs[output_].name; }));
  Identified::Block block = sample(found_, solver::subseed(execution.seed, stream),
                                   "weighing plants for " + outputs[output_].name,
                                   within_memory(execution, chain_bytes * seen_->rows()));
  block.stream = stream;
  return block;
}

void Learner::describe(OutputSummary& summary, std::span<const Record> records) const {
  const Fit& fit = found_.best.fit;
  const auto [plant, law] = plant_of(fit, nullptr);
  const double swing = law.mean.head(plant.parameters() - 1)
                           .reshaped(2, std::ssize(plant.branches))
                           .colwise()
                           .norm()
                           .sum();
  for (const PathSummary::Mode& mode : modes_of(plant, law.mean)) {
    summary.paths[mode.branch.input].modes.push_back(mode);
  }
  for (Index i = 0; i < std::ssize(seen_->drives); ++i) {
    PathSummary& path = summary.paths[seen_->drives[i].input];
    std::ranges::sort(path.modes, std::greater{}, &PathSummary::Mode::share);
    path.slopes = plant.actuators[seen_->drives[i].input].slopes();
    const Axis& lags = seen_->prior.axes(Kind::lag)[0];
    const Axis& periods = seen_->prior.axes(Kind::resonance)[0];
    const double middle = (periods.low + periods.usual_high) / 2;
    path.slowest_shown =
        std::min(std::exp(lags.usual_high),
                 last_shown(fit, {Kind::lag, i}, 0, lags.usual_high, swing, path.doubt));
    const double fastest = last_shown(fit, {Kind::resonance, i, {0, std::log(0.05)}}, middle,
                                      periods.low, swing, path.doubt);
    path.fastest_shown = fastest < never ? fastest : 0;
  }

  summary.slopes = plant.sensor.slopes();
  const auto [least, greatest] = std::ranges::minmax(plant.runs, {}, &Plant::Run::gain);
  summary.run_gains = {least.gain, greatest.gain};
  summary.longest_lag = prior::slowest_lag * seen_->prior.setting().longest;
  for (const Effect& effect : fit.hypothesis()) {
    if (effect.kind == Kind::tone) summary.tones.push_back(std::exp(effect.shape[0]));
    summary.trend = summary.trend || effect.kind == Kind::trend;
    summary.load_steps += effect.kind == Kind::load ? 1 : 0;
  }
  summary.levels.setZero(std::ssize(records));
  std::vector<Span> spans = seen_->spans;
  std::ranges::sort(spans, {}, &Span::place);
  for (const Span& span : spans) {
    const auto record = static_cast<std::size_t>(span.segment.record - records.data());
    if (std::ssize(plant.runs) > 1 && seen_->prior.setting().runs > 1) {
      summary.levels[static_cast<Index>(record)] = plant.runs[span.run].level;
    }
    for (Index t = 0; t < span.length; ++t) {
      if (!seen_->wild[span.begin + t]) continue;
      const Index row = span.segment.begin + t;
      if (t == 0 || !seen_->wild[span.begin + t - 1]) summary.set_aside.push_back({record, row});
      summary.set_aside.back().last = row;
    }
  }
}

bool Learner::beats(std::span<const Vector> residuals) const {
  // The other plant gets the same rows, the same disturbances and the same choice of noise.
  Observations left = *seen_;
  for (const Span& span : left.spans) {
    const Vector& own = residuals[span.place];
    left.values.segment(span.begin + span.recorded() - own.size(), own.size()) =
        own.array().isNaN().select(0, own);
  }
  Hypothesis noise = found_.best.fit.hypothesis();
  const auto effects = static_cast<double>(std::erase_if(noise, [](const Effect& effect) {
    return is_driven(effect.kind) || is_departure(effect.kind);
  }));
  const Fit other = with_best_noise(polish(Fit(left, std::move(noise))).fit);
  return log_likelihood(found_.best.fit) >
         log_likelihood(other) + far_better + for_each_effect * effects;
}

}  // namespace ltlpc::runtime::learned
