#include "decide/counterexample.hpp"

#include <algorithm>
#include <cmath>

#include "ltlpc/solver/projection.hpp"

namespace ltlpc::runtime {
namespace {

/// How far past the boundary a counterexample is put, in standard deviations, so that its
/// violation is plain to see.
constexpr double overshoot = 0.05;

/// A component for each block, and the standard normal coordinates of all blocks in a row.
struct Plant {
  std::vector<std::size_t> components;
  Vector z;
};

Plant plant_of(const solver::Draw& draw, double scale) {
  Plant plant{draw.components};
  for (const Vector& normals : draw.normals) {
    plant.z.conservativeResize(plant.z.size() + normals.size());
    plant.z.tail(normals.size()) = scale * normals;
  }
  return plant;
}

/// For a fixed input a violation is a set of half-spaces in the parameters, so it alternates: the
/// worst input for a plant, then the most probable plant that this input breaks.
class Hunt {
 public:
  Hunt(const Question& question, std::uint64_t budget)
      : question_(question),
        decider_(question.spec, question.property, question.layout),
        budget_(budget) {}

  [[nodiscard]] const std::optional<Plant>& best() const { return best_; }

  /// Whether the plant violates the property; it is kept if it is the most probable so far.
  bool consider(const Plant& plant) {
    if (!has_budget() || decider_.verdict(response(plant), budget_ / 8) != Verdict::violated)
      return false;
    if (!best_ || cost(plant) < cost(*best_)) best_ = plant;
    return true;
  }

  void descend(Plant plant) {
    constexpr int most_steps = 12;
    constexpr double farthest = 1e12;
    for (int step = 0; step < most_steps && has_budget(); ++step) {
      const Vector here = response(plant);
      const auto witness = decider_.examine(here, budget_ / 8).witness;
      const auto broken = witness ? question_.broken_by(*witness) : std::nullopt;
      if (!broken) return;
      const Rows slopes = slopes_of(broken->H, plant);
      const std::optional<Vector> z = solver::nearest_point(
          {slopes, broken->b - broken->H * here + slopes * plant.z}, overshoot);
      if (!z) return;
      const bool settled = (*z - plant.z).norm() < overshoot / 5;
      plant.z = *z;
      if (!(z->norm() < farthest) || !consider(plant) || settled) return;
    }
  }

  [[nodiscard]] std::vector<Vector> parameters(const Plant& plant) const {
    std::vector<Vector> all;
    Index first = 0;
    for (std::size_t block = 0; block < plant.components.size(); ++block) {
      const solver::Gaussian& gaussian = component(plant, block).gaussian;
      all.emplace_back(gaussian.mean +
                       gaussian.factor * plant.z.segment(first, gaussian.factor.cols()));
      first += gaussian.factor.cols();
    }
    return all;
  }

  compiler::Decision explain(const Plant& plant) {
    return decider_.explain(response(plant), budget_);
  }

 private:
  [[nodiscard]] bool has_budget() const { return decider_.work() < budget_; }

  [[nodiscard]] const solver::GaussianMixture::Component& component(const Plant& plant,
                                                                    std::size_t block) const {
    return question_.responses[block].components[plant.components[block]];
  }

  [[nodiscard]] Vector response(const Plant& plant) const {
    return solver::Draw{plant.components, {}, parameters(plant)}.point(question_.responses);
  }

  /// Minus the logarithm of the plant's density, up to a constant.
  [[nodiscard]] double cost(const Plant& plant) const {
    double total = plant.z.squaredNorm() / 2;
    for (std::size_t block = 0; block < plant.components.size(); ++block) {
      total -= std::log(component(plant, block).weight);
    }
    return total;
  }

  /// Rows over the response, as rows over z.
  [[nodiscard]] Rows slopes_of(const Rows& rows, const Plant& plant) const {
    Rows slopes(rows.rows(), plant.z.size());
    Index place = 0;
    Index first = 0;
    for (std::size_t block = 0; block < plant.components.size(); ++block) {
      const auto& [weight, gaussian, map] = component(plant, block);
      for (Index i = 0; i < rows.rows(); ++i) {
        const Vector slope =
            map->linear.transpose() * rows.row(i).segment(place, map->linear.rows()).transpose();
        slopes.row(i).segment(first, gaussian.factor.cols()) = slope.transpose() * gaussian.factor;
      }
      place += map->linear.rows();
      first += gaussian.factor.cols();
    }
    return slopes;
  }

  const Question& question_;
  compiler::Decider decider_;
  std::uint64_t budget_;
  std::optional<Plant> best_;
};

Plant centre_of(const solver::Distribution& responses) {
  Index size = 0;
  for (const solver::GaussianMixture& block : responses)
    size += block.components.front().gaussian.factor.cols();
  return {std::vector<std::size_t>(responses.size(), 0), Vector::Zero(size)};
}

/// Descends from the centre and from several draws. A convex conjunct has a worst input even where
/// it holds; otherwise a descent needs a violation to start from, so the draws spread out until
/// some are.
void search(Hunt& hunt, const Question& question, const std::optional<solver::Draw>& violator,
            std::uint64_t seed) {
  constexpr Index draws = 128;
  constexpr int starts = 8;
  constexpr double widest = 64;
  const Plant centre = centre_of(question.responses);
  if (hunt.consider(centre)) return;
  if (violator && hunt.consider(plant_of(*violator, 1))) hunt.descend(plant_of(*violator, 1));
  const std::vector<solver::Draw> pool = solver::draw(question.responses, seed, 0, draws);
  if (!question.property.convex.empty() || question.property.is_convex()) {
    hunt.descend(centre);
    for (int i = 0; i < starts; ++i) hunt.descend(plant_of(pool[i], 1));
  }
  int started = 0;
  for (double scale = 1; scale <= widest && started < starts; scale *= 2) {
    for (const solver::Draw& draw : pool) {
      if (started == starts || !hunt.consider(plant_of(draw, scale))) continue;
      hunt.descend(plant_of(draw, scale));
      ++started;
    }
  }
}

}  // namespace

std::optional<Counterexample> find_counterexample(const Question& question,
                                                  const std::optional<solver::Draw>& violator,
                                                  const VerifyOptions& options) {
  Hunt hunt(question, options.budget / 5);
  search(hunt, question, violator, options.execution.seed);
  if (!hunt.best()) return std::nullopt;
  const Plant& plant = *hunt.best();
  compiler::Decision decision = hunt.explain(plant);
  if (decision.verdict != Verdict::violated) return std::nullopt;

  Counterexample found{{},
                       hunt.parameters(plant),
                       std::move(*decision.witness),
                       plant.z.norm(),
                       std::move(decision.notes)};
  for (std::size_t i = 0; i < question.plant.blocks.size(); ++i) {
    const Identified::Block& block = question.plant.blocks[i];
    found.models.push_back(block.members[block.components[plant.components[i]].member]);
  }
  return found;
}

}  // namespace ltlpc::runtime
