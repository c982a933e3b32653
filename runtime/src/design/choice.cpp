#include "design/choice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>

#include "design/form.hpp"
#include "design/nested_monte_carlo.hpp"
#include "design/patterns.hpp"
#include "ltlpc/solver/statistics.hpp"

namespace ltlpc::runtime {
namespace {

/// Multiplications for one round of the search, and nanoseconds to score one finalist.
constexpr double search_work = 3e9;
constexpr double ranking_work = 4e7;
constexpr Index most_evaluations = 150;
constexpr double most_regressors = 3e7;

/// A long experiment repeats a piece that is long beside the plant's memory and the hold.
Index piece_rows(const WhitenedPosterior& whitened, const InputLimits& limits,
                 const DesignOptions& options) {
  Index memory = 0;
  for (const WhitenedPosterior::Block& block : whitened.blocks()) {
    memory = std::max(memory, block.settling.value_or(options.rows));
  }
  const double period = options.multisine ? options.multisine->fundamental : 0;
  const Index wanted = std::max({std::clamp<Index>(4 * memory, 2048, 32768), 64 * options.hold,
                                 static_cast<Index>(std::min(4 * period, 1e7))});
  const Index pieces = std::max<Index>(options.rows / wanted, 1);
  const Index rows = (options.rows + pieces - 1) / pieces;
  const Index width =
      whitened.dimension() + 16 * limits.corners().rows() +
      (options.multisine ? 2 * usable_harmonics(*options.multisine, options.hold) : 0);
  if (static_cast<double>(rows * width) > most_regressors) {
    throw solver::LimitError(
        fmt::format("a search over {} rows of {} numbers passes the limit of {:.0e}; shorten the "
                    "experiment, or "
                    "use fewer parameters or inputs",
                    rows, width, most_regressors));
  }
  return rows;
}

struct Finalist {
  Form::Point point;
  double value = 0;
};

/// Searches with smooth surrogates, and then ranks the results by the criterion itself.
class Search {
 public:
  Search(const compiler::Specification& spec, const Questions& questions, const InputLimits& limits,
         const DesignOptions& options, double probe)
      : spec_(spec),
        questions_(questions),
        options_(options),
        execution_(options.verify.execution),
        rows_(piece_rows(questions.whitened, limits, options)),
        form_cost_(
            static_cast<double>(rows_ * limits.corners().rows() * (60 + 4 * limits.inputs()))),
        fisher_(spec, questions.whitened, white_input(limits, rows_, 0), true),
        volume_(questions.whitened,
                static_cast<double>(options.rows) / static_cast<double>(rows_)) {
    if (options.multisine) {
      form_ = multisine_form(limits, rows_, *options.multisine);
      return;
    }
    std::vector<Rows> worst_cases;
    for (const auto& open : questions.open) {
      if (by_decision() && worst_cases.size() < 4) worst_cases.push_back(open.region.worst_input());
    }
    const Index lead =
        std::lround(probe * static_cast<double>(rows_)) / options.hold * options.hold;
    form_ = free_form(limits, rows_, broad_input(limits, lead, seed(1)), std::move(worst_cases));
  }

  [[nodiscard]] Rows run() const {
    if (fisher_.cost() == 0) return {};
    if (!by_decision()) return whole(search(volume_, 12).front());
    const Surrogate sharp = surrogate([](const Region& region) { return region.normals(); });
    std::vector<Finalist> found = search(sharp, 6);
    // The boundary as it will look through the spread that is left afterwards.
    const Matrix covariance_factor = sharp.covariance_factor(
        FisherInformation(fisher_).information(form_->inputs(found.front().point, rows_)));
    const Surrogate blurred = surrogate(
        [&](const Region& region) { return region.blurred_normals(covariance_factor, seed(2)); });
    std::vector<Finalist> finalists = search(blurred, 12, {found.front().point});
    finalists.resize(std::min<std::size_t>(finalists.size(), 2));
    finalists.insert(finalists.end(), found.begin(),
                     found.begin() + std::min<Index>(std::ssize(found), 2));
    finalists.push_back(search(volume_, 3).front());
    return best_of(finalists);
  }

 private:
  [[nodiscard]] std::uint64_t seed(std::uint64_t task) const {
    return solver::subseed(execution_.seed, task);
  }

  [[nodiscard]] bool by_decision() const {
    return options_.criterion != Criterion::d_optimal &&
           std::ranges::all_of(questions_.open,
                               [](const auto& open) { return open.region.is_convex(); });
  }

  [[nodiscard]] Rows whole(const Finalist& finalist) const {
    return form_->inputs(finalist.point, options_.rows);
  }

  template <class Normals>
  [[nodiscard]] Surrogate surrogate(Normals normals) const {
    Surrogate sum = volume_;
    for (const auto& open : questions_.open) sum.add(normals(open.region), open.chance);
    return sum;
  }

  /// Distinct local optima, the best first. Costly problems get fewer starts, then fewer steps.
  [[nodiscard]] std::vector<Finalist> search(const Surrogate& surrogate, double most_starts,
                                             std::vector<Form::Point> points = {}) const {
    const double affordable = search_work * most_starts / 12 / (fisher_.cost() + form_cost_);
    const double starts = std::clamp(std::floor(affordable / most_evaluations), 3.0, most_starts);
    const auto evaluations =
        static_cast<Index>(std::clamp<double>(affordable / starts, 24, most_evaluations));
    Objective objective{fisher_, surrogate};
    std::ranges::move(form_->starts(objective, static_cast<std::size_t>(starts), seed(3)),
                      std::back_inserter(points));
    std::vector<Finalist> found(points.size());
    std::atomic<int> done = 0;
    execution_.for_each(points.size(), [&](std::size_t k) {
      Objective own = objective;
      found[k].point = form_->improved(own, points[k], evaluations);
      found[k].value = own(form_->inputs(found[k].point, rows_));
      execution_.report("designing the experiment", ++done / static_cast<double>(points.size()));
    });
    std::ranges::stable_sort(found, {}, &Finalist::value);
    const auto alike = [](const Finalist& a, const Finalist& b) {
      return b.value - a.value < 1e-3;
    };
    found.erase(std::unique(found.begin(), found.end(), alike), found.end());
    return found;
  }

  /// The first, unless another is better beyond the noise of the comparison.
  [[nodiscard]] Rows best_of(const std::vector<Finalist>& finalists) const {
    const WhitenedPosterior gaussian = questions_.whitened.matched();
    solver::Execution execution = execution_;
    execution.seed = seed(4);
    Rows best;
    Vector best_errors;
    for (const Finalist& finalist : finalists) {
      Rows inputs = whole(finalist);
      if (best.size() > 0 && inputs == best) continue;
      const BlockMatrix information =
          FisherInformation(spec_, gaussian, inputs, false).information(inputs);
      Vector errors;
      for (const auto& open : questions_.open) {
        const Vector own =
            rough_errors(open.region, Preposterior(gaussian, information, open.region.guides()),
                         options_.criterion, ranking_work, execution);
        errors = errors.size() == 0 ? own : Vector(errors + own);
      }
      if (best.size() > 0) {
        const solver::Estimate change = solver::replicate_mean(errors - best_errors);
        if (change.value + change.error >= 0) continue;
      }
      best = std::move(inputs);
      best_errors = errors;
    }
    return best;
  }

  const compiler::Specification& spec_;
  const Questions& questions_;
  const DesignOptions& options_;
  const solver::Execution& execution_;
  Index rows_;
  /// About the multiplications that one step takes outside the Fisher information.
  double form_cost_;
  FisherInformation fisher_;
  Surrogate volume_;
  std::unique_ptr<Form> form_;
};

}  // namespace

Rows random_input(const InputLimits& limits, const DesignOptions& options) {
  const std::uint64_t seed = solver::subseed(options.verify.execution.seed, 0);
  if (options.multisine) {
    return limits.admitted(random_multisine(limits, options.rows, *options.multisine, seed));
  }
  const auto pattern = options.criterion == Criterion::none ? white_input : broad_input;
  return limits.admitted(pattern(limits, options.rows, seed));
}

Rows chosen_input(const compiler::Specification& spec, const Questions& questions,
                  const InputLimits& limits, const DesignOptions& options, double probe) {
  if (options.criterion == Criterion::none || questions.open.empty()) {
    return random_input(limits, options);
  }
  Rows found = Search(spec, questions, limits, options, probe).run();
  return found.size() > 0 ? limits.admitted(std::move(found)) : random_input(limits, options);
}

std::optional<Remark> why_futile(const compiler::Specification& spec, const Questions* questions,
                                 const Rows& inputs) {
  if (questions != nullptr) {
    const BlockMatrix information =
        FisherInformation(spec, questions->whitened, inputs, false).information(inputs);
    const auto tells = [](const Matrix& J) { return J.trace() > 1e-20; };
    if (questions->open.empty() || std::ranges::any_of(information, tells)) return std::nullopt;
  }
  const bool direct = spec.model && !spec.model->feedthrough;
  const Index first = (spec.model ? spec.model->delay : 0) + (direct ? 1 : 2);
  if (inputs.rows() < first) return Remark{Remark::Kind::too_short, {}, static_cast<double>(first)};
  if (questions == nullptr) return std::nullopt;
  return Remark{Remark::Kind::moves_nothing};
}

}  // namespace ltlpc::runtime
