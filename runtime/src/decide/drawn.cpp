#include "decide/drawn.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "decide/drawn_slack.hpp"
#include "ltlpc/compiler/decider.hpp"
#include "ltlpc/compiler/margins.hpp"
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
  /// The comparisons, in the property's nodes.
  std::vector<std::size_t> nodes;
};

/// The slacks of a convex property with a premise or `final`, from each draw's response.
class ScenarioSlacks {
 public:
  ScenarioSlacks(const compiler::Specification& spec, const compiler::Property& property,
                 const Identified& plant)
      : spec_(spec), property_(property), followed_(spec, property, plant) {
    for (const compiler::ResponseLayout& layout : followed_.layouts)
      margins_.emplace_back(spec, property, layout);
  }

  [[nodiscard]] const std::vector<std::size_t>& nodes() const { return margins_.front().nodes(); }

  /// The steps that the first plant takes.
  [[nodiscard]] std::uint64_t cost(const DrawnPlant& first) const {
    const Matrix responses = first.responses(followed_.layouts.front());
    return 1 + responses.cols() * margins_.front().summary(responses.col(0)).work;
  }

  [[nodiscard]] Slacks operator()(const DrawnPlant& plant, Index number) const {
    const compiler::ResponseLayout& layout = followed_.layouts[followed_.of_plant[number]];
    const compiler::Margins& margins = margins_[followed_.of_plant[number]];
    const Matrix responses = plant.responses(layout);
    const Matrix unbounded =
        Matrix::Constant(std::ssize(nodes()), responses.cols(), learned::never);
    Slacks slacks{unbounded, unbounded, unbounded};
    for (const std::vector<DrawnPlant::Face>& faces : plant.runs(spec_, property_)) {
      for (Index draw = 0; draw < responses.cols(); ++draw) {
        Vector high = -unbounded.col(0);
        for (const DrawnPlant::Face& face : faces) {
          const Vector own = margins(on_face(responses.col(draw), layout, face));
          slacks.low.col(draw) = slacks.low.col(draw).cwiseMin(own);
          high = high.cwiseMax(own);
        }
        slacks.high.col(draw) = slacks.high.col(draw).cwiseMin(high);
      }
    }
    if (followed_.is_cut[number]) slacks.low = -unbounded;
    return slacks;
  }

 private:
  const compiler::Specification& spec_;
  const compiler::Property& property_;
  DrawnLayouts followed_;
  std::vector<compiler::Margins> margins_;
};

/// For the first `count` plants; slacks_of(drawn plant, its number) has a row for each node.
AllSlacks all_slacks(const compiler::Property& property, const Identified& plant, Index count,
                     const std::vector<std::size_t>& nodes,
                     const std::function<Slacks(const DrawnPlant&, Index)>& slacks_of,
                     const solver::Execution& execution) {
  const Index comparisons = std::ssize(nodes);
  const Index rows = comparisons > most_margins ? 1 : comparisons;
  AllSlacks all{{Matrix(rows, count * draws_a_plant), Matrix(rows, count * draws_a_plant),
                 Matrix(1, count * draws_a_plant)},
                Eigen::ArrayXd(count),
                Eigen::ArrayXd(count),
                nodes};
  // The least slack that each comparison allows.
  Eigen::ArrayXd least(comparisons);
  for (Index k = 0; k < comparisons; ++k) {
    const bool strict = property.nodes[nodes[k]].comparison.strict;
    least[k] = strict ? std::numeric_limits<double>::min() : 0;
  }
  const auto share_met = [&](const Matrix& slacks) {
    return ((slacks.array().colwise() - least).colwise().minCoeff() >= 0).cast<double>().mean();
  };
  execution.for_each(batches, [&](std::size_t batch) {
    for (auto k = static_cast<Index>(batch); k < count; k += batches) {
      const Slacks own = slacks_of({plant, k, draws_a_plant, execution.seed}, k);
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

/// Where each draw needs a linear program, only as many plants as the budget allows.
AllSlacks all_slacks(const compiler::Specification& spec, const compiler::Property& property,
                     const Identified& plant, const solver::Execution& execution,
                     std::uint64_t budget) {
  if (property.is_plain()) {
    std::vector<std::size_t> nodes;
    for (const compiler::Obligation& conjunct : property.convex) nodes.push_back(conjunct.node);
    const ConjunctSlacks slacks_of(spec, property);
    return all_slacks(
        property, plant, plant_count(plant), nodes,
        [&](const DrawnPlant& drawn, Index) { return slacks_of(drawn); }, execution);
  }
  const ScenarioSlacks slacks_of(spec, property, plant);
  const auto rounds = static_cast<Index>(budget / batches /
                                         slacks_of.cost({plant, 0, draws_a_plant, execution.seed}));
  return all_slacks(property, plant,
                    std::min(plant_count(plant), batches * std::max<Index>(rounds, 1)),
                    slacks_of.nodes(), std::cref(slacks_of), execution);
}

Numbers convex_by_draws(const compiler::Specification& spec, const compiler::Property& property,
                        const Identified& plant, const VerifyOptions& options, Sampling& sampling) {
  if (property.parts().empty()) return {{.inside = 1}};
  const AllSlacks all = all_slacks(spec, property, plant, options.execution, options.budget / 4);
  Numbers numbers{mass_of(plant, all.holds, all.fails, options.confidence),
                  quantiles_of(all.low.colwise().minCoeff(), all.high.colwise().minCoeff())};
  for (Index k = 0; k < all.low.rows() && all.low.rows() == std::ssize(all.nodes); ++k) {
    numbers.margins.push_back({all.nodes[k], quantiles_of(all.low.row(k), all.high.row(k))});
  }
  if (all.holds.size() < plant_count(plant)) {
    sampling = {.plants = all.holds.size(), .cut_short = true};
    numbers.mass.converged = false;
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
  const DrawnLayouts followed(spec, property, plant);
  const Index count = plant_count(plant);
  std::vector<compiler::Decider> blanks;
  for (const compiler::ResponseLayout& layout : followed.layouts)
    blanks.emplace_back(spec, property, layout);
  // Each batch has deciders of its own, so nothing depends on which thread runs which.
  std::vector<std::vector<Verdict>> verdicts(batches);
  std::vector<std::string> obstacles(batches);
  options.execution.for_each(batches, [&](std::size_t batch) {
    std::vector<compiler::Decider> deciders = blanks;
    std::uint64_t work = 0;
    for (auto k = static_cast<Index>(batch); k < count; k += batches) {
      if (k >= batches && work >= options.budget / batches) break;
      const DrawnPlant drawn(plant, k, 1, options.execution.seed);
      const compiler::ResponseLayout& layout = followed.layouts[followed.of_plant[k]];
      compiler::Decider& decider = deciders[followed.of_plant[k]];
      const Vector response = drawn.responses(layout);
      work -= decider.work();
      verdicts[batch].push_back(
          verdict_over_runs(drawn.runs(spec, property), [&](const DrawnPlant::Face& face) {
            return decider.verdict(on_face(response, layout, face), options.budget / 40);
          }));
      work += decider.work();
      if (followed.is_cut[k] && verdicts[batch].back() == Verdict::holds)
        verdicts[batch].back() = Verdict::undecided;
      if (!decider.obstacle().empty()) obstacles[batch] = decider.obstacle();
    }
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
  return all_slacks(spec, property, plant, execution, compiler::default_budget / 10)
      .low.colwise()
      .minCoeff();
}

Numbers drawn_numbers(const compiler::Specification& spec, const compiler::Property& property,
                      const Identified& plant, const VerifyOptions& options, Sampling& sampling) {
  return property.is_convex() ? convex_by_draws(spec, property, plant, options, sampling)
                              : searched_by_draws(spec, property, plant, options, sampling);
}

}  // namespace ltlpc::runtime
