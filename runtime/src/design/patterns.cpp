#include "design/patterns.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "ltlpc/solver/sampling.hpp"

namespace ltlpc::runtime {
namespace {

/// The standard library's distributions differ between platforms; its engines do not.
double uniform(std::mt19937_64& random) {
  return std::ldexp(static_cast<double>(random() >> 11), -53);
}
Index below(Index count, std::mt19937_64& random) { return static_cast<Index>(random() % count); }

/// The corners that these directions point to, row by row, repeated; with every other repeat
/// reversed if `alternate`.
Rows following(const InputLimits& limits, const Rows& directions, Index rows, bool alternate) {
  const Index period = directions.rows();
  Rows inputs(rows, limits.inputs());
  for (Index t = 0; t < rows; ++t) {
    if (t >= 2 * period) {
      inputs.row(t) = inputs.row(t - 2 * period);
      continue;
    }
    const Vector direction = directions.row(t % period) * (alternate && t >= period ? -1 : 1);
    inputs.row(t) = limits.set().farthest(direction);
  }
  return inputs;
}

Rows square_wave(const Eigen::RowVectorXd& first, const Eigen::RowVectorXd& second, Index rows,
                 double half) {
  Rows inputs(rows, first.size());
  for (Index t = 0; t < rows; ++t) {
    inputs.row(t) = static_cast<Index>(static_cast<double>(t) / half) % 2 == 0 ? first : second;
  }
  return inputs;
}

/// Ways for several inputs to move together.
std::vector<Vector> main_directions(const InputLimits& limits, const std::vector<Rows>& worst_cases,
                                    std::uint64_t seed) {
  std::vector<Vector> directions{Vector::Ones(limits.inputs())};
  if (limits.inputs() == 1) return directions;
  for (const Rows& worst : worst_cases) {
    if (worst.rows() == 0) continue;
    directions.emplace_back(worst.bottomRows(std::min<Index>(worst.rows(), 8)).colwise().sum());
  }
  std::mt19937_64 random(seed);
  for (double& entry : directions.emplace_back(limits.inputs())) entry = uniform(random) - 0.5;
  return directions;
}

/// Lengths that sum to `steps`, and at least three if they can be.
std::vector<Index> run_lengths(Index steps, std::mt19937_64& random) {
  const double longest = std::max(3.0, static_cast<double>(steps) / 8) + 1;
  std::vector<Index> lengths;
  for (Index left = steps; left > 0;) {
    // A run of n steps has a chance near 1/n². Two share a length, so that no side is favoured.
    const auto length = static_cast<Index>(1 / (1 - uniform(random) * (1 - 1 / longest)));
    for (int run = length > 4 ? 2 : 1; run > 0 && left > 0; --run)
      left -= lengths.emplace_back(std::min({length, left, std::max<Index>(steps / 3, 1)}));
  }
  return lengths;
}

Rows random_runs(const InputLimits& limits, Index rows, Index longest, std::uint64_t seed) {
  // Levels this far out show a square and a cube, and keep some power.
  constexpr double inner_level = 0.4;
  std::mt19937_64 random(seed);
  const Index hold = limits.hold();
  const Index steps = std::max<Index>(rows / hold, 1);
  const Index held =
      std::clamp<Index>((longest + hold - 1) / hold, 0, std::max<Index>(steps - 3, 0));
  Rows inputs = Rows::Zero(rows, limits.inputs());
  for (Index g = 0, groups = std::ssize(limits.groups()); g < groups; ++g) {
    const auto [first, count] = limits.groups()[g];
    std::vector<Index> lengths = run_lengths(steps - held, random);
    // The first input's long hold comes last. Those of the others are apart, to be told apart.
    const Index place = std::ssize(lengths) * (groups - g) / groups;
    if (held > 0) lengths.insert(lengths.begin() + place, held);
    Index corner = below(count, random);
    for (Index k = 0, step = 0, short_runs = 0; k < std::ssize(lengths); step += lengths[k++]) {
      const bool inside = (k != place || held == 0) && ++short_runs % 3 == 0;
      const Index end = k + 1 == std::ssize(lengths) ? rows : (step + lengths[k]) * hold;
      inputs.middleRows(step * hold, end - step * hold).rowwise() +=
          limits.corners().row(first + corner) -
          (inside ? 1 - inner_level : 0) * limits.spokes().row(first + corner);
      if (count > 1) corner = (corner + 1 + below(count - 1, random)) % count;
    }
  }
  return inputs;
}

/// The least variance of an input that the earlier ones do not explain, over its range squared.
double least_own_variance(const InputLimits& limits, const Rows& inputs) {
  const Eigen::RowVectorXd ranges =
      limits.spokes().colwise().maxCoeff() - limits.spokes().colwise().minCoeff();
  Matrix rest = inputs.rowwise() - inputs.colwise().mean();
  double least = 1;
  for (Index i = 0; i < rest.cols(); ++i) {
    if (ranges[i] == 0 || rest.rows() == 0) continue;
    least =
        std::min(least, (rest.col(i) / ranges[i]).squaredNorm() / static_cast<double>(rest.rows()));
    const Vector direction = rest.col(i).stableNormalized();
    for (Index j = i + 1; j < rest.cols(); ++j)
      rest.col(j) -= direction.dot(rest.col(j)) * direction;
  }
  return least;
}

}  // namespace

Rows broad_input(const InputLimits& limits, Index rows, Index longest, std::uint64_t seed) {
  // With few steps, a draw may leave an input still, or move two in step.
  constexpr std::uint64_t most_attempts = 64;
  constexpr double enough = 0.08;
  Rows best = random_runs(limits, rows, longest, seed);
  double most = least_own_variance(limits, best);
  for (std::uint64_t draw = 1; draw < most_attempts && most < enough; ++draw) {
    Rows other = random_runs(limits, rows, longest, solver::subseed(seed, draw));
    if (const double variance = least_own_variance(limits, other); variance > most) {
      best = std::move(other);
      most = variance;
    }
  }
  return best;
}

Rows white_input(const InputLimits& limits, Index rows, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  Rows inputs = Rows::Zero(rows, limits.inputs());
  for (Index t = 0; t < rows; t += limits.hold()) {
    for (const auto& [first, count] : limits.groups()) {
      inputs.middleRows(t, std::min(limits.hold(), rows - t)).rowwise() +=
          limits.corners().row(first + below(count, random));
    }
  }
  return inputs;
}

std::vector<Pattern> periodic_inputs(const InputLimits& limits, Index rows,
                                     const std::vector<Rows>& worst_cases, std::uint64_t seed) {
  std::vector<Pattern> patterns;
  for (const Vector& direction : main_directions(limits, worst_cases, seed)) {
    const Eigen::RowVectorXd up = limits.set().farthest(direction);
    const Eigen::RowVectorXd down = limits.set().farthest(-direction);
    patterns.emplace_back([=] { return square_wave(up, down, rows, HUGE_VAL); });
    patterns.emplace_back([=] { return square_wave(down, up, rows, HUGE_VAL); });
    // Closer where they are fast, since a resonance is sharp there.
    for (auto half = static_cast<double>(limits.hold()); half < static_cast<double>(rows);) {
      patterns.emplace_back([=] { return square_wave(up, down, rows, half); });
      half *= half < 16 ? 1.08 : 1.25;
    }
  }
  for (const Rows& worst : worst_cases) {
    // Only its end matters, where the plant's memory is short.
    for (Index length = std::min(worst.rows(), rows); length >= 2; length = length * 2 / 3) {
      for (const bool alternate : {false, true}) {
        patterns.emplace_back([&limits, &worst, length, rows, alternate] {
          return following(limits, worst.bottomRows(length), rows, alternate);
        });
      }
    }
  }
  return patterns;
}

}  // namespace ltlpc::runtime
