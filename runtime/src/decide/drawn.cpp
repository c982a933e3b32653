#include "decide/drawn.hpp"

#include <algorithm>
#include <cmath>

#include "decide/drawn_slack.hpp"
#include "ltlpc/compiler/decider.hpp"
#include "ltlpc/solver/statistics.hpp"

namespace ltlpc::runtime {
namespace {

constexpr Index batches = learned::chains * learned::batches_a_chain;
constexpr Index draws_a_plant = 4;
/// More comparisons than this share one margin, since nobody reads so many.
constexpr Index most_margins = 6;

Index plant_count(const Identified& plant) { return std::ssize(plant.blocks.front().members); }

/// The standard error of the mean of some groups' shares, from every `groups`-th batch together.
double scatter(const Eigen::ArrayXd& shares, Index groups) {
  return solver::replicate_mean(shares.reshaped(groups, batches / groups).rowwise().mean().matrix())
      .error;
}

/// `holds` and `fails` have a share for each plant, and sum to less than 1 where it is in doubt.
solver::Mass mass_of(const Identified& plant, const Eigen::ArrayXd& holds,
                     const Eigen::ArrayXd& fails, double confidence) {
  solver::Mass mass{holds.mean(), fails.mean()};
  const Eigen::ArrayXd& larger = mass.inside >= mass.outside ? holds : fails;
  const Eigen::ArrayXd shares = larger.reshaped(batches, larger.size() / batches).rowwise().mean();
  // Chains that stay apart scatter more than their batches show.
  mass.error = std::max(scatter(shares, batches), scatter(shares, learned::chains));
  // A side of mass 3/n escapes n tries one time in twenty.
  auto tries = static_cast<double>(holds.size());
  for (const Identified::Block& block : plant.blocks) tries = std::min(tries, block.tries);
  const double unseen = std::min(0.5, 3 / tries);
  if (larger.mean() <= 1 - unseen) return mass;
  const double inside = mass.inside >= mass.outside ? 1 - unseen : unseen;
  return {inside, 1 - inside, 0, true, 1 - unseen > confidence};
}

double quantile_of(Vector values, double probability) {
  const auto place =
      values.begin() + static_cast<Index>(probability * static_cast<double>(values.size()));
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

std::array<double, 3> quantiles_of(const Vector& low, const Vector& high) {
  return {quantile_of(low, 0.05), quantile_of((low + high) / 2, 0.5), quantile_of(high, 0.95)};
}

/// The slacks of every draw. With many comparisons, the one row is the least of all.
struct AllSlacks : Slacks {
  Eigen::ArrayXd holds;
  Eigen::ArrayXd fails;
};

AllSlacks all_slacks(const compiler::Specification& spec, const compiler::Property& property,
                     const Identified& plant, const solver::Execution& execution) {
  const ConjunctSlacks slacks_of(spec, property);
  const Index count = plant_count(plant);
  const Index comparisons = std::ssize(property.convex);
  const Index rows = comparisons > most_margins ? 1 : comparisons;
  AllSlacks all{{Matrix(rows, count * draws_a_plant), Matrix(rows, count * draws_a_plant),
                 Matrix(1, count * draws_a_plant)},
                Eigen::ArrayXd(count),
                Eigen::ArrayXd(count)};
  // The least slack that each comparison allows.
  Eigen::ArrayXd least(comparisons);
  for (Index k = 0; k < comparisons; ++k) {
    const bool strict = property.nodes[property.convex[k].node].comparison.strict;
    least[k] = strict ? std::numeric_limits<double>::min() : 0;
  }
  const auto share_met = [&](const Matrix& slacks) {
    return ((slacks.array().colwise() - least).colwise().minCoeff() >= 0).cast<double>().mean();
  };
  execution.for_each(batches, [&](std::size_t batch) {
    for (auto k = static_cast<Index>(batch); k < count; k += batches) {
      const Slacks own = slacks_of({plant, k, draws_a_plant, execution.seed});
      all.holds[k] = share_met(own.low);
      all.fails[k] = 1 - share_met(own.high);
      const auto put = [&](Matrix& whole, const Matrix& part) {
        whole.middleCols(k * draws_a_plant, draws_a_plant) =
            whole.rows() == part.rows() ? part : Matrix(part.colwise().minCoeff());
      };
      put(all.low, own.low);
      put(all.high, own.high);
      put(all.scale, own.scale);
    }
  });
  return all;
}

Numbers convex_by_draws(const compiler::Specification& spec, const compiler::Property& property,
                        const Identified& plant, const VerifyOptions& options) {
  if (property.convex.empty()) return {{.inside = 1}};
  const AllSlacks all = all_slacks(spec, property, plant, options.execution);
  Numbers numbers{mass_of(plant, all.holds, all.fails, options.confidence),
                  quantiles_of(all.low.colwise().minCoeff(), all.high.colwise().minCoeff())};
  for (Index k = 0; k < all.low.rows() && all.low.rows() == std::ssize(property.convex); ++k) {
    numbers.margins.push_back(
        {property.convex[k].node, quantiles_of(all.low.row(k), all.high.row(k))});
  }
  const double scale = quantile_of(all.scale.row(0), 1 - options.confidence);
  if (scale < learned::never) numbers.input_scale = scale;
  return numbers;
}

/// A run whose faces differ on the property leaves it undecided.
Verdict verdict_over_runs(const std::vector<std::vector<DrawnPlant::Face>>& runs,
                          const auto& verdict_on) {
  Verdict result = Verdict::holds;
  for (const std::vector<DrawnPlant::Face>& faces : runs) {
    Verdict own = verdict_on(faces.front());
    for (std::size_t f = 1; f < faces.size() && own != Verdict::undecided; ++f) {
      if (verdict_on(faces[f]) != own) own = Verdict::undecided;
    }
    if (own == Verdict::violated) return own;
    if (own == Verdict::undecided) result = own;
  }
  return result;
}

Numbers searched_by_draws(const compiler::Specification& spec, const compiler::Property& property,
                          const Identified& plant, const VerifyOptions& options,
                          Sampling& sampling) {
  const compiler::ResponseLayout layout = plant.layout(spec, property);
  const Index count = plant_count(plant);
  const compiler::Decider blank(spec, property, layout);
  // Each batch has a decider of its own, so nothing depends on which thread runs which.
  std::vector<std::vector<Verdict>> verdicts(batches);
  std::vector<std::string> obstacles(batches);
  options.execution.for_each(batches, [&](std::size_t batch) {
    compiler::Decider decider = blank;
    for (auto k = static_cast<Index>(batch); k < count; k += batches) {
      if (k >= batches && decider.work() >= options.budget / batches) break;
      const DrawnPlant drawn(plant, k, 1, options.execution.seed);
      const Vector response = drawn.response(layout, 0);
      verdicts[batch].push_back(
          verdict_over_runs(drawn.runs(spec, property), [&](const DrawnPlant::Face& face) {
            return decider.verdict(on_face(response, layout, face), options.budget / 40);
          }));
    }
    obstacles[batch] = decider.obstacle();
  });
  const auto size_of = [](const std::vector<Verdict>& own) { return std::ssize(own); };
  sampling.plants = batches * size_of(std::ranges::min(verdicts, {}, size_of));
  Eigen::ArrayXd holds(sampling.plants);
  Eigen::ArrayXd fails(sampling.plants);
  for (Index k = 0; k < sampling.plants; ++k) {
    const Verdict verdict = verdicts[k % batches][k / batches];
    holds[k] = verdict == Verdict::holds ? 1 : 0;
    fails[k] = verdict == Verdict::violated ? 1 : 0;
  }
  sampling.obstacle = std::ranges::max(obstacles);
  if (!sampling.obstacle.empty()) sampling.undecided = (holds + fails == 0).count();
  sampling.cut_short = sampling.plants < count;
  Numbers numbers{mass_of(plant, holds, fails, options.confidence)};
  if (sampling.cut_short || sampling.undecided > 0) numbers.mass.converged = false;
  return numbers;
}

}  // namespace

Vector drawn_margins(const compiler::Specification& spec, const compiler::Property& property,
                     const Identified& plant, const solver::Execution& execution) {
  return all_slacks(spec, property, plant, execution).low.colwise().minCoeff();
}

Numbers drawn_numbers(const compiler::Specification& spec, const compiler::Property& property,
                      const Identified& plant, const VerifyOptions& options, Sampling& sampling) {
  return property.is_convex() ? convex_by_draws(spec, property, plant, options)
                              : searched_by_draws(spec, property, plant, options, sampling);
}

}  // namespace ltlpc::runtime
