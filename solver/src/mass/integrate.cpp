#include "mass/integrate.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <stdexcept>

#include "ltlpc/solver/sampling.hpp"
#include "mass/stratum.hpp"

namespace ltlpc::solver {
namespace {

/// A mass that is surely below this is given as a bound.
constexpr double negligible = 2e-13;
/// The relative error that mass() promises.
constexpr double promised = 0.05;
/// Operations after which no more work is begun: some tens of seconds of one core.
constexpr double work_limit = 3e12;
/// How many heavy and random choices tied mixtures get: at first, and at most.
constexpr std::size_t first_budget = 256;
constexpr std::size_t last_budget = 16384;
constexpr std::size_t resident_strata = 32;

double upper_bound(const MassBracket& e) { return e.smaller() + e.bias + 4 * e.error; }

/// The weighted sum over a part's choices, with the work spent where it lowers the error most.
class StratifiedSum {
 public:
  StratifiedSum(const Part& part, std::size_t budget, Accuracy accuracy, std::uint64_t seed)
      : accuracy_(accuracy) {
    const double precision = std::clamp(accuracy.absolute / 10, 1e-7, 1e-5);
    for (Choice& choice : part.choices(budget, seed)) {
      const std::size_t i = strata_.size();
      strata_.emplace_back(part, std::move(choice),
                           Stratum::Settings{precision, subseed(seed, i), i < resident_strata});
    }
  }

  /// The error to reach, by the present estimate.
  [[nodiscard]] double goal(const MassBracket& e) const {
    return std::max(std::min(accuracy_.absolute, accuracy_.relative * e.smaller()),
                    negligible / 16);
  }

  /// Leaves out the error of drawing choices at random.
  MassBracket run(const Execution& execution) {
    strata_.front().open(true);
    // Where the heaviest is exact the others nearly always are, and then so is the sum.
    if (strata_.front().estimate().exact()) {
      execution.for_each(strata_.size() - 1, [&](std::size_t i) { strata_[i + 1].open(true); });
    }
    for (;;) {
      const MassBracket e = total();
      const double error = e.error + e.bias;
      if (error <= goal(e) || upper_bound(e) < negligible || gives_up(e)) return e;
      // More choices are needed first.
      if (error < error_of_drawing(e.inside < e.outside) / 2) return e;
      std::vector<std::size_t> next;
      if (e.bias > goal(e) / 4) next = most_biased(goal(e) / 5);
      if (next.empty()) next = noisiest();
      if (next.empty()) return e;
      execution.report("confidence", std::max(std::pow(goal(e) / error, 2), work() / work_limit));
      execution.for_each(next.size(),
                         [&](std::size_t i) { strata_[next[i]].refine(goal(e), execution); });
    }
  }

  /// The standard error that comes of drawing the light choices at random.
  [[nodiscard]] double error_of_drawing(bool inside) const {
    double weight = 0;
    double sum = 0;
    double variance = 0;
    for (const bool mean_known : {false, true}) {
      for (const Stratum& stratum : strata_) {
        if (!stratum.choice().drawn) continue;
        const double w = stratum.choice().weight;
        const double value = inside ? stratum.estimate().inside : stratum.estimate().outside;
        if (mean_known) {
          variance += std::pow(w * (value - sum / weight), 2);
        } else {
          weight += w;
          sum += w * value;
        }
      }
    }
    return std::sqrt(variance);
  }

 private:
  [[nodiscard]] MassBracket total() const {
    MassBracket sum{0, 0, 0, 0};
    double weights = 0;
    for (const Stratum& stratum : strata_) {
      const double w = stratum.choice().weight;
      const MassBracket& e = stratum.estimate();
      sum = {sum.inside + w * e.inside, sum.outside + w * e.outside,
             sum.error + w * e.error * w * e.error, sum.bias + w * e.bias};
      weights += w;
    }
    return {sum.inside / weights, sum.outside / weights, std::sqrt(sum.error), sum.bias};
  }

  [[nodiscard]] double work() const {
    double sum = 0;
    for (const Stratum& stratum : strata_) sum += stratum.work();
    return sum;
  }

  /// At the limit; or sooner, once the error is small and even a fall as 1/work would be too slow.
  [[nodiscard]] bool gives_up(const MassBracket& e) const {
    const double spent = work();
    const double error = e.error + e.bias;
    const bool useful = error <= std::min(1e-4, promised * e.smaller());
    return spent > work_limit ||
           (useful && spent > work_limit / 30 && spent * error / goal(e) > work_limit);
  }

  /// The fewest strata without which the bias is below `allowed`.
  [[nodiscard]] std::vector<std::size_t> most_biased(double allowed) const {
    std::vector<std::size_t> order;
    for (std::size_t i = 0; i < strata_.size(); ++i) {
      if (!strata_[i].finished()) order.push_back(i);
    }
    const auto bias = [&](std::size_t i) {
      return strata_[i].choice().weight * strata_[i].estimate().bias;
    };
    std::ranges::stable_sort(order, std::greater{}, bias);
    while (!order.empty() && bias(order.back()) <= allowed) {
      allowed -= bias(order.back());
      order.pop_back();
    }
    return order;
  }

  /// The strata with the most variance for the work that it took.
  [[nodiscard]] std::vector<std::size_t> noisiest() const {
    const auto gain = [](const Stratum& s) { return s.variance_to_remove() / (1 + s.work()); };
    const double best = gain(*std::ranges::max_element(strata_, {}, gain));
    std::vector<std::size_t> result;
    for (std::size_t i = 0; i < strata_.size(); ++i) {
      if (gain(strata_[i]) > best / 4) result.push_back(i);
    }
    return result;
  }

  Accuracy accuracy_;
  std::vector<Stratum> strata_;
};

MassBracket part_mass(const Part& part, Accuracy accuracy, std::uint64_t seed,
                      const Execution& execution) {
  // Drawing choices takes a part of the error.
  const double share = part.has_more_choices_than(2 * first_budget) ? std::sqrt(0.5) : 1;
  for (std::size_t budget = first_budget;; budget *= 8) {
    StratifiedSum sum(part, budget, {share * accuracy.absolute, share * accuracy.relative}, seed);
    MassBracket e = sum.run(execution);
    const double drawing = sum.error_of_drawing(e.inside < e.outside);
    e.error = std::hypot(e.error, drawing);
    if (drawing <= sum.goal(e) || upper_bound(e) < negligible || budget >= last_budget) return e;
  }
}

/// Both of two independent events.
MassBracket both(const MassBracket& a, const MassBracket& b) {
  return {a.inside * b.inside, a.outside + a.inside * b.outside,
          std::hypot(a.error * b.inside, b.error * a.inside),
          a.bias * b.inside + b.bias * a.inside + a.bias * b.bias};
}

}  // namespace

Mass integrate(const SupportSet& set, const Distribution& distribution, Accuracy accuracy,
               const Execution& execution) {
  const std::vector<Part> parts = independent_parts(set, distribution);
  const double share = parts.size() > 1 ? 0.9 / std::sqrt(static_cast<double>(parts.size())) : 1;
  MassBracket all{1, 0, 0, 0};
  for (std::size_t i = 0; i < parts.size() && !(all.inside == 0 && all.exact()); ++i) {
    all = both(all, part_mass(parts[i], {share * accuracy.absolute, share * accuracy.relative},
                              subseed(execution.seed, i), execution));
  }
  if (all.exact()) return {all.inside, std::min(all.outside, 1.0)};
  const double error = all.error + all.bias;
  const double most = std::max(upper_bound(all), std::numeric_limits<double>::min());
  const bool accurate = error <= std::max(promised, accuracy.relative) * all.smaller();
  if (!accurate && most < 1e-12) {
    return all.inside < all.outside ? Mass{most, 1 - most, error, true}
                                    : Mass{1 - most, most, error, true};
  }
  return {all.inside, std::min(all.outside, 1.0), error, false,
          accurate && error <= accuracy.absolute};
}

Mass mass(const SupportSet& set, const Distribution& distribution, double error,
          const Execution& execution) {
  if (!(error > 0)) throw std::invalid_argument("the error must be above 0");
  // Less than is promised, since the sample is still small and its error bar more certain.
  return integrate(set, distribution, {error, 0.6 * promised}, execution);
}

}  // namespace ltlpc::solver
