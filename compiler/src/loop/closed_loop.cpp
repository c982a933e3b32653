#include "ltlpc/compiler/closed_loop.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "limits.hpp"
#include "loop/nyquist.hpp"
#include "ltlpc/solver/equations.hpp"
#include "ltlpc/solver/execution.hpp"

namespace ltlpc::compiler {
namespace {

constexpr Index most_loop_states = 400;
/// The samples that are worked out between two looks at whether a run has settled, at least.
constexpr Index shortest_stretch = 32;
/// Shares of a signal's peak, and of the largest of all, that are rounding.
constexpr double own_rounding = 1e-11;
constexpr double common_rounding = 1e-14;
constexpr double overflow = 1e100;

/// For each input of the plant, the signals whose sum it is.
std::vector<std::vector<Index>> sources_of(const Specification& spec, Index first_stage) {
  using enum Loop::Entry::Kind;
  std::vector<std::vector<Index>> sources(spec.inputs.size());
  for (Index f = 0; f < std::ssize(spec.loop->entries); ++f) {
    const auto [kind, signal] = spec.loop->entries[f];
    if (kind == input || kind == at_input) sources[signal].push_back(f);
  }
  for (Index k = 0; k < std::ssize(spec.loop->controlled); ++k)
    sources[spec.loop->controlled[k]].push_back(first_stage + k);
  return sources;
}

void require_no_feedthrough(const Specification& spec, const Plant& plant) {
  for (const Plant::Part& part : plant.parts) {
    for (std::size_t k = 0; k < spec.loop->controlled.size() && part.delay == 0; ++k) {
      if (part.D.col(spec.loop->controlled[k]).isZero(0)) continue;
      throw grammar::SourceError(
          spec.source, spec.loop->spans[k],
          "the model lets this input act on an output in the same sample, which makes an "
          "algebraic loop; give it a lag or a delay, and no feed-through");
    }
  }
}

/// The order of a recursion. Its signals can stand still for fewer rows than this and move again.
Index order_of(std::span<const Tap> taps, Index signals) {
  Eigen::VectorX<Index> lags = Eigen::VectorX<Index>::Zero(signals);
  for (const Tap& tap : taps) lags[tap.signal] = std::max(lags[tap.signal], tap.lag);
  return lags.sum();
}

}  // namespace

ClosedLoop::ClosedLoop(const Specification& spec, const Controller& controller, const Plant& plant)
    : spec_(spec), controller_(controller) {
  const Loop& loop = *spec.loop;
  const Index free = std::ssize(loop.entries);
  const Index outputs = std::ssize(spec.outputs);
  require_no_feedthrough(spec, plant);
  first_stage_ = free + outputs;
  width_ = first_state_ = first_stage_ + std::ssize(controller.stages);
  for (const Plant::Part& part : plant.parts) {
    if (part.states() <= most_loop_states && part.A.rows() == part.states()) continue;
    throw solver::LimitError(fmt::format(
        "a loop, an unrecorded disturbance or `measured` takes a plant of at most {} states",
        most_loop_states));
  }
  const std::vector<Subsystem> systems = subsystems(plant, loop.is_closed());
  if (loop.is_closed()) {
    stability_ = Nyquist(spec, controller, systems).stability();
  } else {
    stability_.stable = std::ranges::none_of(systems, &Subsystem::lasting_poles);
  }

  const std::vector<std::vector<Index>> sources = sources_of(spec, first_stage_);
  const auto add = [&](Index signal, Index lag, double weight) {
    if (weight != 0) taps_.push_back({signal, lag, weight});
    if (weight != 0) depth_ = std::max(depth_, lag);
  };
  const auto add_input = [&](Index input, Index lag, double weight) {
    for (const Index source : sources[input]) add(source, lag, weight);
  };
  // In a steady state an idle integrator holds what is on its way. Here `lag` names the equation.
  std::vector<Tap> idle;
  for (const auto& [A, C, entrances, schur, held, hidden] : systems) {
    const Matrix projection = held.transpose() * held;
    for (Index k = 0; k < A.rows(); ++k) {
      for (Index j = 0; j < A.cols(); ++j) add(width_ + j, 1, A(k, j));
      for (const auto& [input, delay, B, D] : entrances) add_input(input, delay + 1, B[k]);
      equations_.push_back({width_ + k, taps_.size()});
      if (held.rows() == 0) continue;
      for (Index j = 0; j < A.cols(); ++j)
        idle.push_back({width_ + j, width_ + k, projection(k, j)});
      for (const auto& [input, delay, B, D] : entrances) {
        for (const Index source : sources[input])
          idle.push_back(
              {source, width_ + k, static_cast<double>(delay) * projection.row(k).dot(B)});
      }
    }
    width_ += A.rows();
  }
  for (Index o = 0; o < outputs; ++o) {
    Index state = first_state_;
    for (const Subsystem& system : systems) {
      for (const double weight : system.C.row(o)) add(state++, 0, weight);
      for (const auto& [input, delay, B, D] : system.entrances) add_input(input, delay, D[o]);
    }
    for (Index f = 0; f < free; ++f) {
      if (loop.entries[f].kind == Loop::Entry::Kind::at_output && loop.entries[f].signal == o)
        add(f, 0, 1);
    }
    equations_.push_back({free + o, taps_.size()});
  }
  for (const Index stage : controller.order) {
    for (const auto& [signal, lag, weight] : controller.stages[stage].taps)
      add(signal, lag, weight);
    equations_.push_back({first_stage_ + stage, taps_.size()});
  }
  if (depth_ * width_ > max_response_entries / 4)
    throw solver::LimitError("this loop's delay is too long for its order; sample it more slowly");
  settle(plant.offset, idle);
}

// The unknowns are the signals less their declared rest values, which for an output is its level.
void ClosedLoop::settle(const Vector& levels, const std::vector<Tap>& idle) {
  const Loop& loop = *spec_.loop;
  const Index free = std::ssize(loop.entries);
  Vector declared = Vector::Zero(width_);
  declared.head(first_stage_) << loop.seen.rest(), levels;
  for (Index k = 0; k < std::ssize(loop.controlled); ++k)
    declared[first_stage_ + k] = spec_.inputs[loop.controlled[k]].rest;
  rest_ = declared.segment(free, loop.signals);
  gains_.setConstant(loop.signals, free, NAN);
  if (!loop.is_closed() && !stability_.stable) return;

  Matrix system = Matrix::Identity(width_, width_);
  std::size_t k = 0;
  for (const auto& [signal, end] : equations_) {
    for (; k < end; ++k) system(signal, taps_[k].signal) -= taps_[k].weight;
  }
  for (const auto& [signal, equation, weight] : idle) system(equation, signal) += weight;
  Matrix sides = Matrix::Identity(width_, free + 1);
  sides.col(free).setZero();
  for (Index s = 0; s < std::ssize(controller_.stages); ++s) {
    const Controller::Stage& stage = controller_.stages[s];
    double& side = sides(first_stage_ + s, free) = stage.constant - declared[first_stage_ + s];
    for (const Tap& tap : stage.taps) side += tap.weight * declared[tap.signal];
    for (const Tap& level : stage.levels) side += level.weight * declared[level.signal];
  }
  const Matrix solution = solver::solve(system, sides).middleRows(free, loop.signals);
  gains_ = solution.leftCols(free);
  for (Index s = 0; s < loop.signals; ++s) {
    // An integral brings an output to its setpoint exactly, and may leave an input at its rest.
    const double size = std::abs(rest_[s]) + std::abs(solution(s, free));
    const double found = rest_[s] + solution(s, free);
    if (!(std::abs(solution(s, free)) <= own_rounding * size)) rest_[s] = found;
    for (const Input& setpoint : spec_.setpoints) {
      if (std::abs(found - setpoint.rest) <= own_rounding * size) rest_[s] = setpoint.rest;
    }
  }
}

double ClosedLoop::overrun(const Vector& free) const {
  double most = 0;
  for (std::size_t k = 0; k < spec_.loop->controlled.size(); ++k) {
    const Input& input = spec_.inputs[spec_.loop->controlled[k]];
    const auto signal = static_cast<Index>(spec_.outputs.size() + k);
    const double value = rest_[signal] + gains_.row(signal).dot(free);
    const double past =
        std::max(input.lower - value, value - input.upper) / (input.upper - input.lower);
    if (!(past <= 100 * own_rounding)) most = std::max(most, std::isnan(past) ? HUGE_VAL : past);
  }
  return most;
}

// Each row comes with the free signals, the noise and the start in their places, and 0 elsewhere.
void ClosedLoop::advance(double* now, Index rows, bool limited, bool& was_limited) const {
  const std::vector<Index>& controlled = spec_.loop->controlled;
  const std::size_t guarded = limited ? controlled.size() : 0;
  const Tap* const taps = taps_.data();
  const Index width = width_;
  for (Index t = 0; t < rows; ++t, now += width) {
    std::size_t k = 0;
    for (const auto& [signal, end] : equations_) {
      double sum = now[signal];
      for (; k < end; ++k) sum += taps[k].weight * now[taps[k].signal - width * taps[k].lag];
      now[signal] = sum;
      const auto stage = static_cast<std::size_t>(signal - first_stage_);
      if (stage >= guarded) continue;
      const Input& input = spec_.inputs[controlled[stage]];
      const double rest = rest_[static_cast<Index>(spec_.outputs.size() + stage)];
      now[signal] = std::clamp(sum, input.lower - rest, input.upper - rest);
      if (now[signal] == sum) continue;
      was_limited = true;
      for (const auto& [integral, lag, weight] : controller_.stages[stage].integrals) {
        if (weight * (now[integral] - now[integral - width]) * (sum - now[signal]) > 0)
          now[integral] = now[integral - width];
      }
    }
  }
}

// With no target, it is enough that the signals stand still.
bool ClosedLoop::has_settled(const Eigen::Ref<const Rows>& swings, Index window,
                             const Vector& target, const Vector& tolerances) const {
  const Vector peaks = swings.cwiseAbs().colwise().maxCoeff();
  for (Index s = 0; s < swings.cols(); ++s) {
    const double aim = target.size() > 0 ? target[s] : swings(Eigen::indexing::last, s);
    const double left = (swings.col(s).tail(window).array() - aim).abs().maxCoeff();
    if (!(left <= tolerances[s] * peaks[s] + common_rounding * peaks.maxCoeff())) return false;
  }
  return true;
}

Trace ClosedLoop::follow(const Drive& drive, const Until& until) const {
  const Index free = drive.free.cols();
  const Index signals = rest_.size();
  const Index lead = std::max<Index>(drive.noise.rows() - until.most, 0);
  const Vector kept = drive.free.bottomRows(1).transpose();
  const bool may_settle =
      stability_.stable && drive.noise.size() == 0 && until.tolerances.size() > 0;
  const Vector target = drive.limited && overrun(kept) > 0 ? Vector() : Vector(gains_ * kept);
  const Index stretch = std::max(shortest_stretch, depth_);
  const Index quiet = std::max(2 * depth_ + 8, order_of(taps_, width_));
  // Signals that stand still on a limit may hide an integral that is unwinding.
  const Index earliest = target.size() > 0 ? 0 : until.exactly;
  // The rows at hand, after the `depth_` before them.
  Rows history = Rows::Zero(depth_ + stretch, width_);
  Trace trace{Rows(std::min(8 * stretch, until.most), signals)};
  Index rows = 0;
  for (Index time = -lead, look = earliest;
       time < until.most && !trace.settled && !trace.diverged;) {
    const Index count = std::min(stretch, time < 0 ? -time : until.most - time);
    auto fresh = history.middleRows(depth_, count).setZero();
    for (Index t = 0; t < count && time >= 0; ++t)
      fresh.row(t).head(free) = drive.free.row(std::min(time + t, drive.free.rows() - 1));
    if (drive.noise.size() > 0)
      fresh.middleCols(free, drive.noise.cols()) = drive.noise.middleRows(lead + time, count);
    if (time == 0) fresh.row(0).segment(first_state_, drive.start.size()) = drive.start;
    advance(fresh.data(), count, drive.limited, trace.was_limited);
    trace.work += count * taps_.size();
    Index finite = 0;
    while (finite < count &&
           (fresh.row(finite).segment(free, signals).array().abs() < overflow).all())
      ++finite;
    trace.diverged = finite < count;
    if (time >= 0) {
      if (rows + count > trace.swings.rows()) trace.swings.conservativeResize(2 * rows, signals);
      trace.swings.middleRows(rows, finite) = fresh.block(0, free, finite, signals);
      rows += finite;
    }
    std::copy_n(&history(count, 0), depth_ * width_, history.data());
    time += count;
    const Index window = std::max((rows - drive.free.rows()) / 4, quiet);
    if (!may_settle || rows < std::max(look, window + drive.free.rows())) continue;
    look = rows + rows / 4;
    trace.settled = has_settled(
        trace.swings.topRows(rows), window, target,
        rows > until.exactly ? until.tolerances : Vector::Constant(signals, own_rounding));
  }
  const bool adds_target = trace.settled && target.size() > 0 && rows < until.most;
  trace.swings.conservativeResize(std::max<Index>(rows + (adds_target ? 1 : 0), 1), signals);
  if (adds_target) trace.swings.bottomRows(1) = target.transpose();
  if (rows == 0) trace.swings.setZero();
  return trace;
}

}  // namespace ltlpc::compiler
