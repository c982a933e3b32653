#include "support/loops.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace ltlpc::testing {
namespace {

/// In rising powers of 1/z.
using Polynomial = std::vector<long double>;

Polynomial times(const Polynomial& a, const Polynomial& b) {
  Polynomial product(a.size() + b.size() - 1);
  for (std::size_t i = 0; i < a.size(); ++i) {
    for (std::size_t j = 0; j < b.size(); ++j) product[i + j] += a[i] * b[j];
  }
  return product;
}

Polynomial plus(Polynomial a, const Polynomial& b) {
  a.resize(std::max(a.size(), b.size()));
  for (std::size_t i = 0; i < b.size(); ++i) a[i] += b[i];
  return a;
}

}  // namespace

PlainLoop PlainLoop::random(std::mt19937_64& random) {
  const auto between = [&](double low, double high) {
    return std::lerp(low, high, static_cast<double>(random() >> 11) * 0x1p-53);
  };
  PlainLoop loop;
  const auto kind = random() % 4;
  const double first = kind == 2 ? 1 : kind == 3 ? between(1.005, 1.03) : between(0.7, 0.97);
  const double second = kind == 1 ? first : between(0, 0.6);
  loop.a1 = kind == 1 ? 2 * first * std::cos(between(0.2, 2)) : first + second;
  loop.a2 = -first * second;
  loop.b1 = between(0.02, 0.08);
  loop.b2 = between(-0.01, 0.04);
  loop.delay = static_cast<Index>(random() % (kind == 0 ? 12 : 4));
  loop.kp = std::exp(between(-1, 2.3));
  loop.ti = random() % 4 == 0 ? 0 : between(2, 15);
  loop.td = random() % 2 == 0 ? 0 : between(0.1, 1.5);
  return loop;
}

std::string PlainLoop::signals() const {
  return fmt::format(
      "setpoint r in [18, 22] rest {}\ninput u in [{}, {}] rest {}\noutput y\n"
      "disturbance load in [-1, 1] at u\nrecords(period = {})\n",
      setpoint_rest, lower, upper, input_rest, period);
}

std::string PlainLoop::specification() const {
  return fmt::format(
      "{}model state_space([{}, {}; 1, 0], [1, 0], delay = {}, offset = {})\n"
      "controller u = pid(r, y, kp = {}{}{})\n",
      signals(), a1, a2, delay, level, kp, ti > 0 ? fmt::format(", ti = {}", ti) : "",
      td > 0 ? fmt::format(", td = {}", td) : "");
}

bool PlainLoop::is_stable(double factor) const {
  const double f = td / 10;
  const Polynomial integral = ti > 0 ? Polynomial{1, -1} : Polynomial{1};
  const Polynomial smoothing{f + period, -f};
  Polynomial controller = plus(times(integral, smoothing), times({td, -td}, integral));
  if (ti > 0) controller = plus(controller, times({period / ti}, smoothing));
  Polynomial plant(delay + 1, 0);
  plant.insert(plant.end(), {factor * kp * b1, factor * kp * b2});
  Polynomial p = plus(times(times(integral, smoothing), {1, -a1, -a2}), times(controller, plant));
  for (; p.size() > 1; p.pop_back()) {
    const long double reflection = p.back() / p.front();
    if (std::abs(reflection) >= 1) return false;
    const Polynomial mirrored(p.rbegin(), p.rend());
    p = plus(p, times({-reflection}, mirrored));
  }
  return true;
}

PlainLoop::Run PlainLoop::run(Index rows, const Signal& r, const Signal& load, const Signal& noise,
                              Index settling) const {
  Run run{Vector(rows), Vector(rows)};
  std::vector<double> entered(delay + 2, 0);
  double newer = 0;
  double older = 0;
  double last_reading = level;
  double integral = 0;
  double derivative = 0;
  for (Index t = -settling; t < rows; ++t) {
    const auto ago = [&](Index lag) { return entered.end()[-lag]; };
    older =
        std::exchange(newer, a1 * newer + a2 * older + b1 * ago(delay + 1) + b2 * ago(delay + 2));
    const double y = level + newer + (noise && t >= 0 ? noise(t) : 0);
    const double error = (t < 0 ? setpoint_rest : r(t)) - y;
    const double change = ti > 0 ? period / ti * error : 0;
    derivative = (td / 10 * derivative - td * (y - last_reading)) / (td / 10 + period);
    last_reading = y;
    const double asked = input_rest + kp * (error + integral + change + derivative);
    const double u = std::clamp(asked, lower, upper);
    if (!((asked - u) * kp * change > 0)) integral += change;
    entered.push_back(u - input_rest + (load && t >= 0 ? load(t) : 0));
    if (t < 0) continue;
    run.y[t] = y;
    run.u[t] = u;
  }
  return run;
}

}  // namespace ltlpc::testing
