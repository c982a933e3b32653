#include "design/nested_monte_carlo.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "ltlpc/solver/statistics.hpp"

namespace ltlpc::runtime {
namespace {

/// Plants are drawn in batches of this size, each an even spread over its posterior.
constexpr Index batch = 16;
constexpr Index most_batches = 64;
constexpr Index chunk = 64;
constexpr Index wave = 8;
/// About how many plants an outcome takes.
constexpr double usual_draws = 64;

constexpr double wanted_error = 2.5e-4;
constexpr double tolerable_error = 2.5e-3;
constexpr double most_work = 3e9;

/// What one scramble finds.
struct ScrambleMeans {
  double wrong = 0;
  double inside = 0;
  double work = 0;
};

/// One scramble. The plants that make a decision never also judge it, so noise in the decision can
/// only raise the result, and by an amount of second order.
class Scramble {
 public:
  Scramble(const Region& region, const Preposterior& preposterior, Index outcomes,
           std::uint64_t seed)
      : outcomes_(outcomes),
        pool_(std::max(2 * most_batches * batch, outcomes)),
        seed_(solver::subseed(seed, 2)),
        outcome_cost_(preposterior.cost()),
        sample_(preposterior, seed, pool_),
        judge_(region) {}

  [[nodiscard]] ScrambleMeans run(Criterion criterion) {
    ScrambleMeans sums;
    for (Index first = 0; first < outcomes_ && std::isfinite(sums.inside); first += chunk) {
      sample_.measure(first, chunk);
      const Matrix means = sample_.means();
      Matrix plants(means.rows(), 2 * batch * chunk);
      for (Index i = 0; i < chunk; ++i) {
        sample_.draw(i, place(first + i), plants.middleCols(2 * batch * i, 2 * batch));
      }
      const Matrix shares = shares_inside(plants).reshaped(2, chunk);
      const Vector sides = criterion == Criterion::relaxed ? judge_.inside(means) : Vector();
      for (Index i = 0; i < chunk; ++i) {
        sums.wrong += sides.size() > 0
                          ? std::abs(sides[i] - shares.col(i).mean())
                          : wrong_share(i, place(first + i), shares.col(i), means.rows());
      }
      sums.inside += shares.sum() / 2;
    }
    const auto count = static_cast<double>(outcomes_);
    return {sums.wrong / count, sums.inside / count, judge_.work() + count * outcome_cost_};
  }

 private:
  /// Where an outcome's plants start in the pool. Two Sobol sequences in step would be correlated.
  [[nodiscard]] Index place(Index outcome) const {
    return static_cast<Index>(solver::subseed(seed_, outcome) % (pool_ / (2 * batch))) * 2 * batch;
  }

  [[nodiscard]] Vector shares_inside(const Matrix& plants) {
    return judge_.inside(plants).reshaped(batch, plants.cols() / batch).colwise().mean();
  }

  /// 1 if the property is the more probable, by as many further plants as it takes to tell.
  [[nodiscard]] double close_call(Index outcome, Index from, Index dimension) {
    Vector shares;
    for (Index count = 4;; count *= 2) {
      const Index known = shares.size();
      Matrix plants(dimension, (count - known) * batch);
      sample_.draw(outcome, from + known * batch, plants);
      shares.conservativeResize(count);
      shares.tail(count - known) = shares_inside(plants);
      const solver::Estimate share = solver::replicate_mean(shares);
      const double grain = 0.03 / std::sqrt(static_cast<double>(count));
      if (count == most_batches ||
          !(std::abs(share.value - 0.5) < 2 * std::hypot(share.error, grain))) {
        return std::round(share.value);
      }
    }
  }

  /// Each of two batches judges the decision that the other makes.
  [[nodiscard]] double wrong_share(Index outcome, Index from, const Eigen::Vector2d& shares,
                                   Index dimension) {
    std::optional<double> closer;
    double wrong = 0;
    for (const Index half : {0, 1}) {
      const bool clear = std::abs(shares[half] - 0.5) > 0.3;
      if (!clear && !closer) closer = close_call(outcome, from + 2 * batch, dimension);
      wrong += std::abs((clear ? std::round(shares[half]) : *closer) - shares[1 - half]) / 2;
    }
    return wrong;
  }

  Index outcomes_;
  Index pool_;
  std::uint64_t seed_;
  double outcome_cost_;
  Preposterior::Sample sample_;
  Region::Judge judge_;
};

bool is_affordable(const Region& region) {
  return region.is_convex() || wave * chunk * usual_draws * region.cost() <= most_work;
}

/// The outcomes of each scramble, for a wave of them to take about this work.
Index outcomes_for(const Region& region, const Preposterior& preposterior, double work) {
  const double affordable = work / wave / (usual_draws * region.cost() + preposterior.cost());
  return static_cast<Index>(
      std::bit_floor(static_cast<std::size_t>(std::clamp<double>(affordable, chunk, 2048))));
}

void add_wave(const Region& region, const Preposterior& preposterior, Criterion criterion,
              Index outcomes, const solver::Execution& execution,
              std::vector<ScrambleMeans>& scrambles) {
  const std::size_t done = scrambles.size();
  scrambles.resize(done + wave);
  execution.for_each(wave, [&](std::size_t k) {
    scrambles[done + k] =
        Scramble(region, preposterior, outcomes, solver::subseed(execution.seed, done + k))
            .run(criterion);
  });
}

Vector each(const std::vector<ScrambleMeans>& scrambles, double ScrambleMeans::* field) {
  Vector values(scrambles.size());
  std::ranges::transform(scrambles, values.begin(), field);
  return values;
}

/// Where the experiment changes little, the change is what can be estimated well.
solver::Estimate error_after(const std::vector<ScrambleMeans>& scrambles,
                             const solver::Mass& mass) {
  const Vector wrong = each(scrambles, &ScrambleMeans::wrong);
  const solver::Estimate direct = solver::replicate_mean(wrong);
  if (direct.value < 0.8 * std::min(mass.inside, mass.outside) || mass.error > wanted_error) {
    return direct;
  }
  const Vector excess = each(scrambles, &ScrambleMeans::inside).array() - mass.inside;
  const solver::Estimate adjusted =
      solver::replicate_mean(wrong - (mass.inside < mass.outside ? 1 : -1) * excess);
  return {adjusted.value, std::hypot(adjusted.error, mass.error)};
}

}  // namespace

Vector rough_errors(const Region& region, const Preposterior& preposterior, Criterion criterion,
                    double work, const solver::Execution& execution) {
  std::vector<ScrambleMeans> scrambles;
  const Index outcomes = std::min<Index>(outcomes_for(region, preposterior, work), 512);
  add_wave(region, preposterior, criterion, outcomes, execution, scrambles);
  return each(scrambles, &ScrambleMeans::wrong);
}

DecisionError decision_error(const Region& region, const Preposterior& preposterior,
                             const solver::Mass& mass, const solver::Execution& execution) {
  DecisionError result{std::min(mass.inside, mass.outside), {}, mass.error};
  if (!is_affordable(region)) return result;
  const Index outcomes = outcomes_for(region, preposterior, most_work / 4);
  std::vector<ScrambleMeans> scrambles;
  solver::Estimate after;
  for (double spent = 0; spent < 1 && (scrambles.empty() || after.error > wanted_error);) {
    add_wave(region, preposterior, Criterion::decision, outcomes, execution, scrambles);
    after = error_after(scrambles, mass);
    spent = each(scrambles, &ScrambleMeans::work).sum() / most_work;
    execution.report("scoring the experiment", std::min(spent, 1.0));
  }
  if (!std::isfinite(after.value) || (!region.is_convex() && after.error > tolerable_error)) {
    return result;
  }
  if (const solver::Estimate inside =
          solver::replicate_mean(each(scrambles, &ScrambleMeans::inside));
      !region.is_convex() && inside.error < mass.error) {
    result = {std::min(inside.value, 1 - inside.value), {}, inside.error};
  }
  result.after = std::clamp(after.value, 0.0, *result.now);
  result.error = std::max(result.error, after.error);
  return result;
}

DecisionError sampled_decision_error(const Region& region, const Preposterior& preposterior,
                                     const solver::Mass& mass, const solver::Execution& execution) {
  DecisionError result{std::min(mass.inside, mass.outside), {}, mass.error};
  if (!is_affordable(region)) return result;
  std::vector<ScrambleMeans> scrambles;
  add_wave(region, preposterior, Criterion::decision,
           outcomes_for(region, preposterior, most_work / 32), execution, scrambles);
  const solver::Estimate after = solver::replicate_mean(each(scrambles, &ScrambleMeans::wrong));
  const double inside = each(scrambles, &ScrambleMeans::inside).mean();
  if (!std::isfinite(after.value + inside)) return result;
  // A part that has no doubt cannot show how much of it would go.
  const double before = std::min(inside, 1 - inside);
  const double left = after.value < before ? after.value / before : 1;
  // The error goes with the slack's deviation, and what a fit leaves out of that stays.
  result.after = *result.now * std::sqrt(std::lerp(1, left * left, region.explained().value_or(1)));
  if (before > 0) result.error = std::max(result.error, after.error * *result.now / before);
  return result;
}

}  // namespace ltlpc::runtime
