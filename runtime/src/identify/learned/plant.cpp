#include <Eigen/LU>
#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "identify/learned/prior.hpp"
#include "ltlpc/runtime/learned_plant.hpp"

namespace ltlpc::runtime::learned {
namespace {

using Eigen::Matrix3d;
using Eigen::Vector3d;

double pole(double time_constant) { return time_constant > 0 ? std::exp(-1 / time_constant) : 0; }

/// The cubic of a curve, with its tangents beyond ±1.
double cubic(const std::array<double, 3>& c, double s) {
  const double inner = std::clamp(s, -1.0, 1.0);
  return inner * (c[0] + inner * (c[1] + inner * c[2])) +
         (s - inner) * (c[0] + inner * (2 * c[1] + 3 * inner * c[2]));
}

/// What a branch's input adds to its state at this lag of an impulse.
double arrival(const Branch& branch, Index lag) {
  return std::max(0.0, 1 - std::abs(static_cast<double>(lag) - branch.delay));
}

/// Consecutive blocks of 2^level lags.
struct Stretch {
  Index first = 0;
  int level = 0;
  Index count = 0;
};

/// A block loses only where the response changes sign in it, and then with its length squared.
/// So blocks are short beside the time since a branch began, and beside its period while it rings.
double longest_block(const Branch& branch, Index lag) {
  const double age = static_cast<double>(lag) - std::floor(branch.delay);
  if (age < 0) return -age;
  const double faded = branch.kind == Branch::Kind::resonance ? age / branch.time_constant : 0;
  return std::min(age / 16, branch.period / 48 * std::exp(std::min(faded / 3, 30.0)));
}

std::vector<Stretch> stretches(std::span<const Branch> branches, std::span<const Index> cuts) {
  constexpr Index blocks_a_stretch = 16;
  // By this many time constants a growing mode has overflowed, and the rest adds nothing.
  constexpr double overflow = 800;
  std::vector<Stretch> result;
  Index lag = 0;
  for (const Index cut : cuts) {
    while (lag < cut) {
      Index room = cut - lag;
      auto longest = static_cast<double>(room);
      for (const Branch& branch : branches) {
        const auto onset = static_cast<Index>(branch.delay);
        if (onset > lag) room = std::min(room, onset - lag);
        if (branch.kind == Branch::Kind::growth &&
            static_cast<double>(lag - onset) > overflow * branch.time_constant) {
          continue;
        }
        longest = std::min(longest, longest_block(branch, lag));
      }
      const int level = std::bit_width(static_cast<std::size_t>(std::max(longest, 1.0))) - 1;
      result.push_back({lag, level, std::min(blocks_a_stretch, room >> level)});
      lag += result.back().count << level;
    }
  }
  return result;
}

void sum_blocks(const Branch& branch, std::span<const Stretch> grid, Eigen::Ref<Matrix> sums) {
  const auto [A, B, C] = branch.realisation();
  // For blocks of n = 2^level lags: A^n, and C·(I + A + ... + A^(n-1)).
  std::vector<std::pair<Matrix3d, Eigen::Matrix<double, 2, 3>>> leaps{{A, C}};
  Vector3d state = Vector3d::Zero();
  const Index end = branch.settles() ? branch.memory(1e-10) : std::numeric_limits<Index>::max();
  Index row = 0;
  for (const auto& [first, level, count] : grid) {
    if (first > end) break;
    while (std::ssize(leaps) <= level) {
      const auto [power, sum] = leaps.back();
      leaps.emplace_back(power * power, sum + sum * power);
    }
    const auto& [power, sum] = leaps[level];
    // What has died away is dropped, since arithmetic on subnormal numbers is slow.
    state = (state.array().abs() < 1e-100 * std::abs(branch.gain)).select(0, state);
    const bool arriving = static_cast<double>(first) < branch.delay + 1;
    for (Index k = 0; k < count; ++k) {
      if (arriving) state += arrival(branch, first + (k << level)) * B;
      sums.row(row++) = sum * state;
      state = power * state;
    }
  }
  sums.bottomRows(sums.rows() - row).setZero();
}

}  // namespace

Realisation Branch::realisation() const {
  Realisation form;
  if (kind == Kind::lag) {
    // The states are the second lag, the first after it, and the first once more.
    const double p = pole(time_constant);
    const double q = pole(second_lag);
    form.A << q, 0, 0, q, p, 0, (1 - p) * q, (1 - p) * p, p;
    form.B = gain * (1 - q) * Vector3d(1, 1, 1 - p);
    form.C << 0, 1, 0, 0, prior::pole_slack, -prior::pole_slack;
    return form;
  }
  const double radius = kind == Kind::growth ? 1 / pole(time_constant) : pole(time_constant);
  const double angle = full_turn / period;
  const double re = radius * std::cos(angle);
  const double im = radius * std::sin(angle);
  form.A << re, -im, 0, im, re, 0, 0, 0, radius;
  form.B[0] = gain;
  return form;
}

Vector3d Branch::steady_state() const {
  if (time_constant == never) return Vector3d::Zero();
  if (kind == Kind::lag) {
    const double rise = gain / -std::expm1(-1 / time_constant);
    return {gain, rise, rise};
  }
  const Realisation form = realisation();
  return (Matrix3d::Identity() - form.A).inverse() * form.B;
}

Eigen::Vector2d Branch::steady_gain() const { return realisation().C * steady_state(); }

Index Branch::memory(double tolerance) const {
  // Repeated poles fall like t·e^(-t), which the added 3 allows for.
  const double slowest = std::max(time_constant < never ? time_constant : 0, second_lag);
  return static_cast<Index>(delay + (3 - std::log(tolerance)) * slowest) + 2;
}

double Curve::operator()(double v) const {
  if (is_straight()) return v;
  const auto scaled = [&](double x) { return (2 * x - low - high) / (high - low); };
  return v + cubic(coefficients, scaled(v)) - cubic(coefficients, scaled(0));
}

std::array<double, 2> Curve::range(double from, double to) const {
  if (is_straight()) return {from, to};
  const auto at = [&](double v) { return std::isfinite(v) ? (*this)(v) : v; };
  std::array extremes{std::min(at(from), at(to)), std::max(at(from), at(to))};
  if (slopes()[0] >= 0) return extremes;
  if (!std::isfinite(to - from)) return {-never, never};
  constexpr int points = 32;
  for (int k = 0; k <= points; ++k) {
    const double value = at(std::clamp(low + (high - low) * k / points, from, to));
    extremes = {std::min(extremes[0], value), std::max(extremes[1], value)};
  }
  return extremes;
}

std::array<double, 2> Curve::slopes() const {
  const auto [a, b, c] = coefficients;
  const auto slope = [&](double s) { return 1 + (a + s * (2 * b + 3 * s * c)) * 2 / (high - low); };
  const double turn = c == 0 ? 0 : std::clamp(-b / (3 * c), -1.0, 1.0);
  const auto [least, greatest] = std::minmax({slope(-1), slope(turn), slope(1)});
  return {least, greatest};
}

solver::AffineMap Plant::response(const compiler::ResponseLayout& layout) const {
  solver::AffineMap map{Matrix::Zero(layout.per_output(), parameters()),
                        Vector::Zero(layout.per_output())};
  Index column = 0;
  for (const Branch& branch : branches) {
    const auto [A, B, C] = branch.realisation();
    const Index end =
        branch.settles() ? std::min(layout.length, branch.memory(1e-17)) : layout.length;
    Vector3d state = Vector3d::Zero();
    for (auto lag = static_cast<Index>(branch.delay); lag < end; ++lag) {
      state = A * state + arrival(branch, lag) * B;
      // A mode that has grown this far breaks any limit, and squares of it stay finite.
      if (state.cwiseAbs().maxCoeff() > 1e100 * branch.gain) break;
      map.linear.block<1, 2>(layout.impulse(0, lag, branch.input), column) = C * state;
    }
    if (layout.gains && branch.settles())
      map.linear.block<1, 2>(layout.gain(0, branch.input), column) = branch.steady_gain();
    column += 2;
  }
  for (Index place = 0; layout.steps && place < layout.length * layout.inputs; ++place) {
    const Index row = layout.step(0, 0, 0) + place;
    map.linear.row(row) = map.linear.row(layout.impulse(0, 0, 0) + place);
    if (place >= layout.inputs) map.linear.row(row) += map.linear.row(row - layout.inputs);
  }
  map.linear(layout.offset(0), column) = 1;
  return map;
}

Vector Plant::output(const Vector& parameters, const Rows& inputs) const {
  Vector response = Vector::Zero(inputs.rows());
  for (Index b = 0; b < std::ssize(branches); ++b) {
    const Branch& branch = branches[b];
    const auto [A, B, C] = branch.realisation();
    const Vector3d weights = C.transpose() * parameters.segment<2>(2 * b);
    const auto delay = static_cast<Index>(branch.delay);
    Vector3d state = Vector3d::Zero();
    double before = 0;
    for (Index t = delay; t < inputs.rows(); ++t) {
      const double value = actuators[branch.input](inputs(t - delay, branch.input));
      state =
          A * state + std::lerp(std::exchange(before, value), value, arrival(branch, delay)) * B;
      response[t] += weights.dot(state);
    }
  }
  return response.unaryExpr(sensor).array() + parameters[parameters.size() - 1];
}

BlockSums block_sums(std::span<const Branch> branches, std::span<const Index> cuts) {
  const std::vector<Stretch> grid = stretches(branches, cuts);
  BlockSums result;
  for (const auto& [first, level, count] : grid) {
    for (Index k = 1; k <= count; ++k) result.ends.push_back(first + (k << level));
  }
  result.sums.resize(std::ssize(result.ends), 2 * std::ssize(branches));
  for (Index b = 0; b < std::ssize(branches); ++b) {
    sum_blocks(branches[b], grid, result.sums.middleCols(2 * b, 2));
  }
  return result;
}

}  // namespace ltlpc::runtime::learned
