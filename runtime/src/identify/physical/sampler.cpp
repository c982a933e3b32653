#include "identify/physical/sampler.hpp"

#include <algorithm>
#include <cmath>

#include "identify/physical/proposal.hpp"
#include "identify/physical/surrogate.hpp"
#include "ltlpc/solver/equations.hpp"
#include "ltlpc/solver/sampling.hpp"

namespace ltlpc::runtime::physical {
namespace {

/// The nanoseconds that the draws may take, and how few they may become for that.
constexpr double sampling_work = 4e9;
constexpr Index fewest_draws = 512;
/// A straight line that falls this far below a ridge, in log density, is no use for following it.
constexpr double sharp_bend = 40;
/// The draws that share one point of a ridge, and the values that it takes to find one.
constexpr Index draws_a_slice = 8;
constexpr double values_a_slice = 60;

/// Points with the logarithms of the density that they were drawn from, and the normal numbers that
/// made them.
struct Proposed {
  Matrix z;
  Vector log_density;
  Matrix normals;
};
using Proposer = std::function<Proposed(std::uint64_t seed, Index count)>;

/// Laplace's law about each mode. The lighter ones get more than their share.
Proposal about(std::span<const Mode> modes, std::span<const Index> free, double widening) {
  const double best = std::ranges::max(modes, {}, &Mode::log_mass).log_mass();
  Proposal proposal;
  double total = 0;
  for (const Mode& mode : modes) {
    const double weight = mode.log_mass() == best ? 1 : std::exp(0.7 * (mode.log_mass() - best));
    if (!(weight > 1e-4)) continue;
    proposal.bumps.push_back({weight, mode.z(free), widening * mode.factor});
    total += weight;
  }
  for (Proposal::Bump& bump : proposal.bumps) bump.weight /= total;
  return proposal;
}

Proposer from(Proposal proposal) {
  return [proposal = std::move(proposal)](std::uint64_t seed, Index count) {
    const Matrix normals = solver::Sobol(proposal.bumps[0].mean.size() + 1, seed).normals(0, count);
    const Matrix z = proposal.points(normals);
    return Proposed{z, proposal.log_density(z), normals};
  };
}

/// A ridge that is thin and bent, as where the records fix only a product of parameters. It is cut
/// into slices, in each of which some parameters are fixed, and the others climb back onto it.
class Ridge {
 public:
  /// Fixes the widest parameters in turn, as far as any of them shows a sharp bend.
  Ridge(const Density& density, std::span<const Mode> modes) : density_(density) {
    const Mode& top = modes[0];
    Matrix covariance = top.factor * top.factor.transpose();
    std::vector<Index> fixed;
    for (std::vector<Index> free = all_of(top.z.size()); free.size() > 1;) {
      const auto widest =
          std::ranges::max_element(free, {}, [&](Index k) { return covariance(k, k); });
      const Index k = fixed.emplace_back(*widest);
      free.erase(widest);
      if (!(covariance(k, k) > 0)) break;
      const Vector line = covariance.col(k) / std::sqrt(covariance(k, k));
      covariance -= line * line.transpose();
      for (const double distance : {-1.0, 1.0}) {
        const Vector z = top.z + distance * line;
        const double straight = density(z).log_density;
        if (straight > top.log_density - sharp_bend) continue;
        if (climb(density, z, free, slice_climb, true).log_density <
            std::max(straight + sharp_bend, top.log_density - 10))
          continue;
        along_ = fixed;
        across_ = free;
      }
    }
    if (along_.empty()) return;
    branches_.assign(modes.begin(), modes.end());
    branches_ = slice(top.z(along_));
    std::erase_if(branches_,
                  [&](const Mode& branch) { return branch.log_density < top.log_density - 10; });
    if (branches_.empty()) along_.clear();
    const Matrix spread = top.factor(along_, Eigen::indexing::all);
    first_ = {{{1, top.z(along_), solver::CholeskyFactor(spread * spread.transpose()).L}}};
  }

  [[nodiscard]] bool exists() const { return !along_.empty(); }

  [[nodiscard]] Proposer proposer(Index draws, const solver::Execution& execution) const {
    const auto mass = [&](const Matrix& points) {
      Vector masses(points.cols());
      execution.for_each(masses.size(), [&](std::size_t i) {
        masses[static_cast<Index>(i)] = slice(points.col(static_cast<Index>(i)))[0].log_mass();
      });
      return masses;
    };
    const Index pilot = std::clamp<Index>(draws / draws_a_slice / 8, 24, 256);
    return [this, along = from(adapted(first_, mass, pilot, 3, execution.seed))](std::uint64_t seed,
                                                                                 Index count) {
      const Proposed slices = along(seed, count / draws_a_slice);
      const Matrix normals = solver::Sobol(std::ssize(across_) + 1, seed + 1).normals(0, count);
      Proposed all{Matrix(density_.size(), count), Vector(count), normals};
      for (Index s = 0; s < slices.z.cols(); ++s) {
        const auto own = Eigen::seqN(s * draws_a_slice, draws_a_slice);
        const Proposal across = about(slice(slices.z.col(s)), across_, 1.1).with_tails(0.05);
        const Matrix z = across.points(normals(Eigen::indexing::all, own));
        all.z(along_, own) = slices.z.col(s).replicate(1, draws_a_slice);
        all.z(across_, own) = z;
        all.log_density(own) = across.log_density(z).array() + slices.log_density[s];
      }
      return all;
    };
  }

 private:
  static constexpr int slice_climb = 15;

  [[nodiscard]] std::vector<Mode> slice(const Vector& fixed) const {
    std::vector<Mode> peaks;
    for (const Mode& branch : branches_) {
      Vector z = branch.z;
      z(along_) = fixed;
      peaks.push_back(climb(density_, z, across_, slice_climb, true));
    }
    return distinct(std::move(peaks), across_);
  }

  const Density& density_;
  std::vector<Index> along_;
  std::vector<Index> across_;
  std::vector<Mode> branches_;
  Proposal first_;
};

/// Orders points so that neighbours in the list are neighbours in space.
void sort_by_halves(std::span<Index> order, const Matrix& points, Index depth) {
  if (order.size() < 2) return;
  const Index axis = (depth + points.rows() - 1) % points.rows();
  const std::size_t half = order.size() / 2;
  std::ranges::sort(order, {}, [&](Index i) { return std::pair(points(axis, i), i); });
  sort_by_halves(order.first(half), points, depth + 1);
  sort_by_halves(order.subspan(half), points, depth + 1);
}

/// As many points as there are, each about as often as it weighs, and in their own order. Rounding
/// passes from each to its neighbour, so that they stay as even as they were.
std::vector<Index> resampled(const Vector& weights, const Matrix& normals, double offset) {
  const Index count = weights.size();
  std::vector<Index> order = all_of(count);
  sort_by_halves(order, normals, 0);
  std::vector<Index> chosen;
  for (const Index i : order) {
    offset += weights[i] * static_cast<double>(count);
    while (offset >= static_cast<double>(chosen.size() + 1)) chosen.push_back(i);
  }
  chosen.resize(count, chosen.back());
  std::ranges::sort(chosen);
  return chosen;
}

}  // namespace

Sample sample(const Density& density, std::span<const Mode> modes, Index draws,
              const solver::Execution& execution) {
  const Index size = density.size();
  const Vector top = density(modes[0].z).linear;
  if (size == 0) return {Matrix(0, draws), top.replicate(1, draws), static_cast<double>(draws)};
  const auto afford = [&](double cost) {
    constexpr Index lot = Sample::replicates * draws_a_slice;
    const auto most = static_cast<Index>(sampling_work / cost);
    draws = std::clamp(most, fewest_draws, draws) / lot * lot;
  };
  const Density likeliest = density.likeliest();
  const Ridge ridge(likeliest, modes);
  const Proposal laplace = about(modes, all_of(size), 1.05);
  const Surrogate value_at(density, modes[0], ridge.exists() ? 0 : draws, execution);
  const auto heights = [&](const Matrix& points) {
    Vector result(points.cols());
    execution.for_each(result.size(), [&](std::size_t i) {
      result[static_cast<Index>(i)] = value_at(points.col(static_cast<Index>(i))).log_density;
    });
    return result;
  };
  Proposer propose;
  if (ridge.exists()) {
    afford(density.cost() * (1 + values_a_slice / draws_a_slice));
    propose = ridge.proposer(draws, execution);
  } else if (value_at.is_whole() && value_at.is_normal() && laplace.bumps.size() == 1) {
    propose = from(laplace.with_tails(0.03));
  } else {
    afford(1.5 * value_at.cost());
    propose =
        from(adapted(laplace, heights, std::clamp<Index>(draws / 8, 128, 2048), 6, execution.seed));
  }

  const Index each = draws / Sample::replicates;
  Sample result{Matrix(size, draws), Matrix(top.size(), draws)};
  Vector worth(Sample::replicates);
  execution.for_each(Sample::replicates, [&](std::size_t replicate) {
    const std::uint64_t seed = solver::subseed(execution.seed, 100 + replicate);
    const Proposed proposed = propose(seed, each);
    std::vector<Density::Value> values;
    Vector weights = -proposed.log_density;
    for (Index i = 0; i < each; ++i)
      weights[i] += values.emplace_back(value_at(proposed.z.col(i))).log_density;
    weights = normalised(weights);
    auto column = static_cast<Index>(replicate);
    worth[column] = 1 / weights.squaredNorm();
    for (const Index i :
         resampled(weights, proposed.normals, std::ldexp(static_cast<double>(seed >> 11), -53))) {
      const bool is_plant = std::isfinite(values[i].log_density);
      result.z.col(column) = is_plant ? proposed.z.col(i) : modes[0].z;
      result.linear.col(column) = is_plant ? values[i].linear : top;
      column += Sample::replicates;
    }
  });
  // Each replicate counts the same, however uneven its weights were.
  result.tries = Sample::replicates / worth.cwiseInverse().mean();
  return result;
}

}  // namespace ltlpc::runtime::physical
