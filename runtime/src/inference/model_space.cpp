#include "inference/model_space.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>

namespace ltlpc::runtime {
namespace {

constexpr double longest_time_constant = 1e4;

double real_time_constant(int level) { return 0.7 * std::pow(2.0, (level - 1) / 2.0); }
double complex_time_constant(int level) { return 2.5 * std::pow(2.0, level); }
int angles(int level) { return 10 << level; }

using Move = std::function<void(Channel&)>;

Candidate moved(Candidate candidate, std::size_t way, const Move& move) {
  for (std::size_t i = 0; i < candidate.size(); ++i) {
    if (way == 0 || way == i + 1) move(candidate[i]);
  }
  return candidate;
}

/// To the next pole that is slower or faster. A complex pole has two slower ones beside it.
void change_level(Poles& poles, int change, int side) {
  poles.level += change;
  if (poles.angle != Poles::real)
    poles.angle = change > 0 ? 2 * poles.angle + side : poles.angle / 2;
}

void change_angle(Poles& poles, int change) {
  if (poles.angle != Poles::real) poles.angle = std::max(0, poles.angle + change);
}

const std::vector<Move>& moves(bool strides) {
  static const std::vector<Move> near{[](Channel& c) { ++c.delay; },
                                      [](Channel& c) { --c.delay; },
                                      [](Channel& c) { change_level(c.poles, 1, 0); },
                                      [](Channel& c) { change_level(c.poles, 1, 1); },
                                      [](Channel& c) { change_level(c.poles, -1, 0); },
                                      [](Channel& c) { change_angle(c.poles, 1); },
                                      [](Channel& c) { change_angle(c.poles, -1); }};
  static const std::vector<Move> far{[](Channel& c) { c.delay += 3; },
                                     [](Channel& c) { c.delay += 8; },
                                     [](Channel& c) { c.delay = std::max(-1, c.delay - 3); },
                                     [](Channel& c) { c.delay = std::max(-1, c.delay - 8); },
                                     [](Channel& c) { c.order *= 2; },
                                     [](Channel& c) { c.order /= 2; }};
  return strides ? far : near;
}

/// Each of the two is shared with the first channel with probability 1/2.
double log_shared(bool same, double own) { return std::log(((same ? 1 : 0) + own) / 2); }

}  // namespace

ModelSpace::ModelSpace(const Dataset& data, Index output) : data_(data) {
  if (data.spec->model) {
    declared_ = structure_of(data.spec->model->for_output(output), data);
    return;
  }
  const double slowest =
      std::clamp(static_cast<double>(data.longest_segment) / 2, 5.0, longest_time_constant);
  while (real_time_constant(real_levels_) <= slowest) ++real_levels_;
  while (complex_time_constant(complex_levels_) <= slowest) ++complex_levels_;
}

Candidate ModelSpace::origin() const { return Candidate(declared_ ? 0 : data_.inputs.size()); }

bool ModelSpace::contains(const Channel& channel) const {
  const auto [level, angle] = channel.poles;
  const bool real = angle == Poles::real;
  const int highest_order = data_.inputs.size() == 1 ? 40 : 20;
  return 0 <= level && level < (real ? real_levels_ : complex_levels_) &&
         (real || angle < angles(level)) && -1 <= channel.delay &&
         channel.delay <= data_.longest_delay && 10 <= channel.order &&
         channel.order <= highest_order;
}

Structure ModelSpace::structure(const Candidate& candidate) const {
  if (declared_) return *declared_;
  Structure structure;
  for (const Channel& channel : candidate) {
    const auto [level, angle] = channel.poles;
    const Index input = std::ssize(structure.branches);
    const bool real = angle == Poles::real;
    const double radius = !real        ? 1 - 1 / complex_time_constant(level)
                          : level == 0 ? 0
                                       : std::exp(-1 / real_time_constant(level));
    Branch branch = orthonormal_branch(
        real ? compiler::Basis::laguerre(channel.order, radius)
             : compiler::Basis::kautz(channel.order, radius,
                                      (angle + 0.5) * std::numbers::pi / angles(level)),
        radius, data_.input_scale[input]);
    branch.first_input = input;
    branch.delay = std::max(0, channel.delay);
    branch.feedthrough = channel.delay < 0;
    structure.branches.push_back(std::move(branch));
  }
  return structure;
}

double ModelSpace::log_prior(const Candidate& candidate) const {
  double result = 0;
  for (const Channel& channel : candidate) {
    // Both families weigh the same, and so do their levels. Angles and delays are log-uniform.
    const auto [level, angle] = channel.poles;
    const double poles = angle == Poles::real
                             ? 0.5 / real_levels_
                             : 0.5 / complex_levels_ * std::log1p(1.0 / (angle + 2)) /
                                   std::log1p(angles(level) / 2.0);
    const double delay = std::log1p(1.0 / (channel.delay + 3)) /
                         std::log1p(static_cast<double>(data_.longest_delay + 2) / 2);
    const Channel& first = candidate.front();
    result += &channel == &first ? std::log(poles * delay)
                                 : log_shared(channel.poles == first.poles, poles) +
                                       log_shared(channel.delay == first.delay, delay);
    result -= 2 * std::log2(channel.order / 10.0);
  }
  return result;
}

std::size_t ModelSpace::ways() const {
  if (declared_) return 0;
  return data_.inputs.size() == 1 ? 1 : data_.inputs.size() + 1;
}

std::vector<Candidate> ModelSpace::cover(const Candidate& base, std::size_t way,
                                         bool complex) const {
  std::vector<Candidate> result;
  const auto add = [&](const Channel& channel) {
    if (contains(channel)) result.push_back(moved(base, way, [&](Channel& c) { c = channel; }));
  };
  if (complex) {
    const int delay = base[way == 0 ? 0 : way - 1].delay;
    for (int angle = 0; angle < angles(1); angle += angle < 8 ? 1 : 2) add({{1, angle}, delay});
    for (int level = 2; level < complex_levels_; ++level) {
      for (const int angle : {1, 3}) add({{level, angle}, delay});
    }
    return result;
  }
  for (int level = 1; level < real_levels_; level += 3) add({{level}});
  for (int delay = 4; delay <= 100; delay += delay < 20 ? 6 : 12) add({{4}, delay});
  for (const Index lag : data_.likely_delays) add({{4}, static_cast<int>(lag) - 1});
  for (int delay = 16; delay <= data_.longest_delay; delay *= 2) add({{10}, delay});
  return result;
}

std::vector<Candidate> ModelSpace::neighbours(const Candidate& candidate, bool strides) const {
  std::vector<Candidate> result;
  const auto inside = [&](const Channel& channel) { return contains(channel); };
  for (std::size_t way = 0; way < ways(); ++way) {
    for (const Move& move : moves(strides)) {
      Candidate next = moved(candidate, way, move);
      if (std::ranges::all_of(next, inside)) result.push_back(std::move(next));
    }
  }
  return result;
}

}  // namespace ltlpc::runtime
