#include "design/choice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>

#include "design/form.hpp"
#include "design/nested_monte_carlo.hpp"
#include "design/patterns.hpp"
#include "ltlpc/compiler/loop.hpp"
#include "ltlpc/solver/statistics.hpp"

namespace ltlpc::runtime {
namespace {

/// Multiplications for one round of the search, and nanoseconds to score one finalist.
constexpr double search_work = 3e9;
constexpr double ranking_work = 4e7;
constexpr Index most_evaluations = 150;
constexpr double most_regressors = 3e7;

Index searched_rows(const WhitenedPosterior& whitened, const InputLimits& limits,
                    const DesignOptions& options) {
  const Index rows = piece_rows(whitened, options);
  const Index width =
      whitened.dimension() + 16 * limits.corners().rows() +
      (options.multisine ? 2 * usable_harmonics(*options.multisine, options.hold) : 0);
  if (static_cast<double>(rows * width) > most_regressors) {
    throw solver::LimitError(
        fmt::format("a search over {} rows of {} numbers passes the limit of {:.0e}; shorten the "
                    "experiment, or use fewer parameters or inputs",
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
  Search(const Questions& questions, const InputLimits& limits, const DesignOptions& options,
         Rows lead, const Safety* safety)
      : questions_(questions),
        options_(options),
        safety_(safety),
        execution_(options.verify.execution),
        rows_(searched_rows(questions.whitened, limits, options)),
        form_cost_(
            static_cast<double>(rows_ * limits.corners().rows() * (60 + 4 * limits.inputs()))),
        fisher_(questions.fisher(white_input(limits, rows_, 0), true)),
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
    form_ = free_form(limits, rows_, std::move(lead), std::move(worst_cases));
  }

  [[nodiscard]] Rows run() const {
    if (fisher_.cost() == 0) return {};
    const bool sample = questions_.whitened.is_sample() || compiler::is_rewired(questions_.spec);
    const Surrogate sharp =
        by_decision() ? surrogate([](const Region& region) { return region.normals(); }) : volume_;
    std::vector<Finalist> found = search(sharp, sample ? 3 : by_decision() ? 6 : 12);
    // A sample is too far from one Gaussian, and a loop's region too rough, for what follows to
    // tell their optima apart.
    if (sample || !by_decision()) {
      return whole(is_safe(found.front()) ? found.front() : confined(sharp, found.front()).front());
    }
    // The boundary as it will look through the spread that is left afterwards.
    const Matrix covariance_factor = sharp.covariance_factor(
        FisherInformation(fisher_).information(safe(piece(found.front().point))));
    const Surrogate blurred = surrogate(
        [&](const Region& region) { return region.blurred_normals(covariance_factor, seed(2)); });
    std::vector<Finalist> finalists = search(blurred, 12, {found.front().point});
    if (!is_safe(finalists.front())) return best_of(confined(blurred, finalists.front()));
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

  [[nodiscard]] Rows piece(const Form::Point& point) const { return form_->inputs(point, rows_); }
  [[nodiscard]] Rows whole(const Finalist& finalist) const {
    return form_->inputs(finalist.point, options_.rows);
  }

  [[nodiscard]] bool is_safe(const Finalist& finalist) const {
    return safety_ == nullptr || safety_->load(piece(finalist.point)) <= 1;
  }
  [[nodiscard]] Rows safe(const Rows& inputs) const {
    return safety_ == nullptr ? inputs : safety_->scaled(inputs);
  }

  template <class Normals>
  [[nodiscard]] Surrogate surrogate(Normals normals) const {
    Surrogate sum = volume_;
    for (const auto& open : questions_.open) sum.add(normals(open.region), open.chance);
    return sum;
  }

  /// Costly problems get fewer starts, then fewer steps.
  [[nodiscard]] std::pair<std::size_t, Index> starts_and_steps(double most_starts) const {
    const double affordable = search_work * most_starts / 12 / (fisher_.cost() + form_cost_);
    const double starts = std::clamp(std::floor(affordable / most_evaluations), 3.0, most_starts);
    return {static_cast<std::size_t>(starts),
            static_cast<Index>(std::clamp<double>(affordable / starts, 24, most_evaluations))};
  }

  /// What `improve` makes of each point: the best first, and no two alike.
  [[nodiscard]] std::vector<Finalist> optima(
      const std::vector<Form::Point>& points,
      const std::function<Finalist(std::size_t)>& improve) const {
    std::vector<Finalist> found(points.size());
    std::atomic<int> done = 0;
    execution_.for_each(points.size(), [&](std::size_t k) {
      found[k] = improve(k);
      execution_.report("designing the experiment", ++done / static_cast<double>(points.size()));
    });
    std::ranges::stable_sort(found, {}, &Finalist::value);
    const auto alike = [](const Finalist& a, const Finalist& b) {
      return b.value - a.value < 1e-3;
    };
    found.erase(std::unique(found.begin(), found.end(), alike), found.end());
    return found;
  }

  /// Local optima, whatever the outputs do.
  [[nodiscard]] std::vector<Finalist> search(const Surrogate& surrogate, double most_starts,
                                             std::vector<Form::Point> points = {}) const {
    const std::pair effort = starts_and_steps(most_starts);
    Objective objective{fisher_, surrogate};
    points.append_range(form_->starts(objective, effort.first, seed(3)));
    return optima(points, [&](std::size_t k) -> Finalist {
      Objective own = objective;
      const Form::Point point = form_->improved(own, points[k], effort.second);
      return {point, own(piece(point))};
    });
  }

  /// Local optima among the inputs that are then scaled to be safe; the free one is among them.
  /// Each stage watches more plants, and takes their peak more sharply.
  [[nodiscard]] std::vector<Finalist> confined(const Surrogate& surrogate,
                                               const Finalist& free) const {
    const std::pair effort = starts_and_steps(3);
    Safety::Watched first;
    Objective objective{fisher_, surrogate, safety_->barrier(piece(free.point), 7, first)};
    std::vector<Form::Point> points = form_->starts(objective, 2, seed(6));
    points.insert(points.end(), 2, free.point);
    return optima(points, [&](std::size_t k) -> Finalist {
      Objective own = objective;
      Safety::Watched watched;
      Form::Point point = points[k];
      for (int squarings = 4; squarings <= 7 && k + 1 < points.size(); ++squarings) {
        own.barrier = safety_->barrier(piece(point), squarings, watched);
        point = form_->improved(own, point, effort.second / 2);
      }
      own.barrier.reset();
      return {point, own(safe(piece(point)))};
    });
  }

  /// The first, unless another is better beyond the noise of the comparison.
  [[nodiscard]] Rows best_of(const std::vector<Finalist>& finalists) const {
    const WhitenedPosterior gaussian = questions_.whitened.matched();
    solver::Execution execution = execution_;
    execution.seed = seed(4);
    Rows best;
    Vector best_errors;
    for (const Finalist& finalist : finalists) {
      Rows inputs = safe(whole(finalist));
      if (best.size() > 0 && inputs == best) continue;
      const BlockMatrix information = questions_.information(inputs);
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

  const Questions& questions_;
  const DesignOptions& options_;
  const Safety* safety_;
  const solver::Execution& execution_;
  Index rows_;
  /// About the multiplications that one step takes outside the Fisher information.
  double form_cost_;
  FisherInformation fisher_;
  Surrogate volume_;
  std::unique_ptr<Form> form_;
};

}  // namespace

Index piece_rows(const WhitenedPosterior& whitened, const DesignOptions& options) {
  Index memory = 0;
  for (const WhitenedPosterior::Block& block : whitened.blocks()) {
    memory = std::max(memory, block.settling.value_or(options.rows));
  }
  const double period = options.multisine ? options.multisine->fundamental : 0;
  const Index wanted = std::max({std::clamp<Index>(4 * memory, 2048, 32768), 64 * options.hold,
                                 static_cast<Index>(std::min(4 * period, 1e7))});
  const Index pieces = std::max<Index>(options.rows / wanted, 1);
  return (options.rows + pieces - 1) / pieces;
}

Rows chosen_input(const Questions& questions, const InputLimits& limits,
                  const DesignOptions& options, Rows lead, const Safety* safety) {
  return Search(questions, limits, options, std::move(lead), safety).run();
}

}  // namespace ltlpc::runtime
