#include "loop/nyquist.hpp"

#include <Eigen/LU>
#include <algorithm>
#include <numbers>

namespace ltlpc::compiler {
namespace {

using Complex = std::complex<double>;
using std::numbers::pi;

/// One step of the sweep turns the determinant, or a dead time, by at most this many radians, and
/// goes at most this share of the way to the nearest pole.
constexpr double widest_turn = 0.7;
constexpr double shortest_step = 1e-11;

/// Without the library's care for overflow, which is slow.
Complex inverse(Complex value) { return std::conj(value) / std::norm(value); }

Complex power(Complex base, Index exponent) {
  Complex result = 1;
  for (; exponent > 0; exponent /= 2, base *= base) {
    if (exponent % 2 == 1) result *= base;
  }
  return result;
}

}  // namespace

Nyquist::Nyquist(const Specification& spec, const Controller& controller,
                 std::span<const Subsystem> plant)
    : controller_(controller),
      free_(std::ssize(spec.loop->entries)),
      outputs_(std::ssize(spec.outputs)),
      inputs_(std::ssize(spec.loop->controlled)),
      poles_(controller.poles),
      lasting_poles_(std::ranges::count_if(
          poles_, [](Complex pole) { return std::abs(pole) > stable_radius; })),
      responses_(outputs_ + std::ssize(controller.stages), 2 * inputs_) {
  const std::vector<Index>& controlled = spec.loop->controlled;
  for (const Subsystem& system : plant) {
    lasting_poles_ += system.lasting_poles();
    const auto& [U, T] = system.schur;
    Turned turned{T, system.C.lazyProduct(U), {}, Eigen::MatrixXcd(T.rows(), inputs_)};
    for (const auto& [input, delay, B, D] : system.entrances) {
      const Index column = std::ranges::find(controlled, input) - controlled.begin();
      if (column == inputs_) continue;
      turned.entrances.push_back({column, delay, U.adjoint().lazyProduct(B), D});
      delay_ = std::max(delay_, delay + T.rows() / 2 + 1);
    }
    if (turned.entrances.empty()) continue;
    poles_.append_range(T.diagonal());
    plant_.push_back(std::move(turned));
  }
  delay_ *= inputs_;
  for (const Controller::Stage& stage : controller.stages) {
    if (!stage.taps.empty()) delay_ += std::ranges::max(stage.taps, {}, &Tap::lag).lag;
  }
}

Nyquist::Point Nyquist::at(double frequency) {
  const Complex z = std::polar(stable_radius, frequency);
  const Complex back = inverse(z);
  responses_.setZero();
  for (auto& [T, C, entrances, states] : plant_) {
    states.setZero();
    for (const auto& [column, delay, B, D] : entrances) {
      const Complex late = power(back, delay);
      states.col(column) += late * B;
      responses_.col(column).head(outputs_) += late * D;
    }
    for (Index k = T.rows(); k-- > 0;) {
      const Complex resolvent = inverse(z - T(k, k));
      for (Index column = 0; column < inputs_; ++column) {
        const Complex state = states(k, column) *= resolvent;
        for (Index i = 0; i < k; ++i) states(i, column) += T(i, k) * state;
        for (Index o = 0; o < outputs_; ++o) responses_(o, column) += C(o, k) * state;
      }
    }
  }
  for (Index k = 0; k < inputs_; ++k) responses_(outputs_ + k, inputs_ + k) = 1;

  // The inner signals first, and then what the controllers ask of the inputs.
  Eigen::MatrixXcd& round = round_.setZero(inputs_, 2 * inputs_);
  const Index stages = std::ssize(controller_.stages);
  for (Index k = inputs_; k < inputs_ + stages; ++k) {
    const bool inner = k < stages;
    auto sum = inner ? responses_.row(outputs_ + k) : round.row(k - stages);
    Complex denominator = 1;
    for (const auto& [signal, lag, weight] : controller_.stages[k % stages].taps) {
      if (signal < free_) continue;
      const Complex factor = weight * power(back, lag);
      if (inner && signal - free_ == outputs_ + k) {
        denominator -= factor;
      } else {
        sum += factor * responses_.row(signal - free_);
      }
    }
    sum *= inverse(denominator);
  }
  if (inputs_ == 1)
    return {frequency, 1.0 - round(0) - round(1), -round(0) * inverse(1.0 - round(1))};
  return {frequency, (Eigen::MatrixXcd::Identity(inputs_, inputs_) - round.leftCols(inputs_) -
                      round.rightCols(inputs_))
                         .determinant()};
}

std::vector<Nyquist::Point> Nyquist::sweep() {
  std::vector<Point> points{at(0)};
  for (double step = pi; points.back().frequency < pi;) {
    const Point last = points.back();
    const Complex z = std::polar(stable_radius, last.frequency);
    double nearest = std::pow(static_cast<double>(delay_), -2);
    for (const Complex pole : poles_) nearest = std::min(nearest, std::norm(z - pole));
    step = std::max(std::min(2 * step, widest_turn * std::sqrt(nearest)), shortest_step);
    for (;; step /= 2) {
      const Point next = at(std::min(last.frequency + step, pi));
      const Complex turn = next.determinant * std::conj(last.determinant);
      if (step > shortest_step && std::abs(turn.imag()) > std::tan(widest_turn) * turn.real())
        continue;
      points.push_back(next);
      break;
    }
  }
  return points;
}

void Nyquist::find_margins(std::span<const Point> points, Stability& stability) {
  // The open loop where a function of it changes sign, by false position.
  const auto crossing = [&](Point left, Point right, int rounds, const auto& function) {
    for (;; --rounds) {
      const double share = function(left.loop) / (function(left.loop) - function(right.loop));
      if (rounds == 0 || !std::isfinite(share))
        return rounds == 0 ? left.loop + share * (right.loop - left.loop) : left.loop;
      const Point middle = at(std::lerp(left.frequency, right.frequency, share));
      ((function(middle.loop) < 0) == (function(left.loop) < 0) ? left : right) = middle;
    }
  };
  constexpr int rounds = 4;
  const auto height = [](Complex loop) { return loop.imag() / std::sqrt(std::norm(loop)); };
  const auto excess = [](Complex loop) { return std::log(std::norm(loop)); };
  // Of the gains where the phase is 180°, the greatest below 1, and the least and greatest above.
  double below = 0;
  double above = HUGE_VAL;
  double greatest = 0;
  const auto note = [&](double gain) {
    if (gain < 1) below = std::max(below, gain);
    if (gain >= 1) above = std::min(above, gain);
    greatest = std::max(greatest, gain);
  };
  double phase = HUGE_VAL;
  for (std::size_t k = 1; k < points.size(); ++k) {
    const Point& left = points[k - 1];
    const Point& right = points[k];
    if ((std::norm(left.loop) < 1) != (std::norm(right.loop) < 1))
      phase = std::min(phase, std::abs(std::arg(-crossing(left, right, rounds, excess))));
    if (k == 1 || k + 1 == points.size() || (height(left.loop) < 0) == (height(right.loop) < 0))
      continue;
    if (-crossing(left, right, 0, height).real() > below / 2)
      note(-crossing(left, right, rounds, height).real());
  }
  note(-points.back().loop.real());
  // An integrator lies outside the circle, where it would seem to be a gain at frequency 0.
  const bool integrates = std::ranges::any_of(
      poles_, [](Complex pole) { return std::abs(pole - 1.0) < 1 - stable_radius; });
  if (!integrates) note(-points.front().loop.real());
  stability.gain_margin = stability.stable ? 1 / below : (greatest > 1 ? 1 / greatest : 0);
  // Two integrators seem to cross far down, but only since the circle passes inside them.
  const double lower = integrates && above > 1e3 ? 0 : 1 / above;
  stability.lower_gain_margin = stability.stable ? lower : 1;
  stability.phase_margin = stability.stable ? phase * 180 / pi : -std::min(phase, pi) * 180 / pi;
}

Stability Nyquist::stability() {
  const std::vector<Point> points = sweep();
  double turned = 0;
  for (std::size_t k = 1; k < points.size(); ++k)
    turned += std::arg(points[k].determinant * std::conj(points[k - 1].determinant));
  // The lower half of the circle mirrors the upper.
  Stability result{std::abs(turned / pi - static_cast<double>(lasting_poles_)) < 0.5};
  if (inputs_ == 1) find_margins(points, result);
  return result;
}

Eigen::VectorXcd open_loop(const Specification& spec, const Plant& plant,
                           const Vector& frequencies) {
  const std::vector<Subsystem> systems = subsystems(plant, true);
  Nyquist nyquist(spec, spec.loop->controller, systems);
  return frequencies.unaryExpr([&](double frequency) { return nyquist.open_loop(frequency); });
}

}  // namespace ltlpc::compiler
