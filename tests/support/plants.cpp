#include "support/plants.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numbers>
#include <random>

namespace ltlpc::test {
namespace {

constexpr Index memory = 800;

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}
  double uniform(double low, double high) { return low + (high - low) * uniform_(engine_); }
  double log_uniform(double low, double high) { return low * std::pow(high / low, uniform(0, 1)); }
  double normal() { return normal_(engine_); }
  bool chance(double probability) { return uniform(0, 1) < probability; }

 private:
  std::mt19937_64 engine_;
  std::uniform_real_distribution<> uniform_;
  std::normal_distribution<> normal_;
};

/// Passes a signal through 1 / (1 - a1·z⁻¹ - a2·z⁻²).
Vector recursed(Vector x, double a1, double a2 = 0) {
  for (Index t = 1; t < x.size(); ++t) x[t] += a1 * x[t - 1] + (t > 1 ? a2 * x[t - 2] : 0);
  return x;
}

double deviation(const Vector& x) { return std::sqrt((x.array() - x.mean()).square().mean()); }

/// One to three lags in series, or a resonance, beside a weaker lag of either sign.
Vector random_impulse(Dice& dice, bool resonant, Index delay) {
  const auto lag = [&](const Vector& x, double slowest) {
    return recursed(x, std::exp(-1 / dice.log_uniform(0.7, slowest)));
  };
  const Vector kick = Vector::Unit(memory, delay + 1);
  Vector main = lag(kick, resonant ? 3 : 15);
  for (int more = 0; more < 2; ++more) main = dice.chance(0.5) ? lag(main, 5) : main;
  if (resonant) {
    const double radius = 1 - dice.log_uniform(0.01, 0.15);
    const double angle = dice.log_uniform(0.1, 2);
    main = recursed(angle > 0.5 ? kick : main, 2 * radius * std::cos(angle), -radius * radius);
  }
  const Vector side = lag(kick, 25);
  return main / main.lpNorm<1>() + dice.uniform(-0.4, 0.4) * side / side.lpNorm<1>();
}

Vector random_noise(Dice& dice, Scenario scenario, Index rows) {
  const auto white = [&] {
    return Vector::NullaryExpr(rows, [&] { return dice.normal(); }).eval();
  };
  if (scenario == Scenario::ar || (scenario == Scenario::brief && dice.chance(0.5))) {
    return recursed(white(), dice.uniform(0.6, 0.97));
  }
  if (scenario == Scenario::arma) {
    const Vector slow = recursed(white(), dice.uniform(0.8, 0.97));
    Vector noise = slow;
    noise.tail(rows - 1) += dice.uniform(-0.7, 0.9) * slow.head(rows - 1);
    return noise;
  }
  if (scenario != Scenario::drift) return white();
  // A random walk on a ramp, under white noise.
  const Vector walk = recursed(white().array() + 0.05 * dice.normal(), 1);
  return white() + dice.uniform(0.05, 0.5) * walk;
}

}  // namespace

Vector convolve(const Matrix& impulse, const Rows& inputs) {
  Vector output = Vector::Zero(inputs.rows());
  for (Index t = 0; t < inputs.rows(); ++t) {
    const Index reach = std::min(impulse.rows(), inputs.rows() - t);
    for (Index i = 0; i < inputs.cols(); ++i) {
      output.segment(t, reach) += inputs(t, i) * impulse.col(i).head(reach);
    }
  }
  return output;
}

double SimulatedLog::worst_case() const { return impulse.topRows(horizon + 1).cwiseAbs().sum(); }

std::string SimulatedLog::specification(double limit) const {
  std::string text;
  for (Index i = 1; i <= impulse.cols(); ++i)
    text += fmt::format("input u{} in [4, 6] rest 5\n", i);
  return text +
         fmt::format("output y\nproperty p = G[0,{}] abs(y - rest(y)) <= {}\n", horizon, limit);
}

SimulatedLog simulate_log(Scenario scenario, std::uint64_t seed, Index rows) {
  Dice dice(seed * scenario_names.size() + static_cast<std::uint64_t>(scenario));
  if (scenario == Scenario::brief) rows = 100;
  const Index inputs = scenario == Scenario::two_inputs ? 2 : 1;
  SimulatedLog log{Matrix(memory, inputs)};
  Rows moves(memory + rows, inputs);
  for (Index i = 0; i < inputs; ++i) {
    const double delay = scenario == Scenario::dead_time ? dice.uniform(3, 20) : dice.uniform(0, 3);
    log.impulse.col(i) = random_impulse(dice, scenario == Scenario::resonance, Index(delay));
    log.impulse.col(i) *= i == 0 ? 1 : dice.uniform(-1, 1);
    const double switching = dice.log_uniform(0.08, 0.5);
    double level = 1;
    for (double& move : moves.col(i)) move = level = dice.chance(switching) ? -level : level;
  }
  if (scenario == Scenario::transient) moves.topRows(memory).setConstant(dice.uniform(-5, 5));
  log.clean = convolve(log.impulse, moves).tail(rows).array() + dice.uniform(-100, 100);
  const Vector noise = random_noise(dice, scenario, memory + rows).tail(rows);
  log.record.inputs = moves.bottomRows(rows).array() + 5;
  log.record.outputs = log.clean + noise * (0.2 * deviation(log.clean) / deviation(noise));
  return log;
}

}  // namespace ltlpc::test
