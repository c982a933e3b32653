#include "identify/model_space.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numbers>

namespace ltlpc::runtime {
namespace {

constexpr double longest_time_constant = 1e4;
/// A real side mode takes every third level, from this one.
constexpr int side_step = 3;
constexpr int first_side_level = 4;

double real_time_constant(int level) { return 0.7 * std::pow(2.0, (level - 1) / 2.0); }
double complex_time_constant(int level) { return 2.5 * std::pow(2.0, level); }
double time_constant(const Poles& poles) {
  return poles.is_real() ? real_time_constant(poles.level) : complex_time_constant(poles.level);
}
int angles(int level) { return 10 << level; }

Branch branch_of(const Poles& poles, int order, double input_scale) {
  if (poles.is_real()) {
    const double pole = poles.level == 0 ? 0 : std::exp(-1 / real_time_constant(poles.level));
    return orthonormal_branch(compiler::Basis::laguerre(order, pole), pole, input_scale);
  }
  const double radius = 1 - 1 / complex_time_constant(poles.level);
  const double angle = (poles.angle + 0.5) * std::numbers::pi / angles(poles.level);
  return orthonormal_branch(compiler::Basis::kautz(order, radius, angle), radius, input_scale);
}

using Move = std::function<void(Channel&)>;

Candidate moved(Candidate candidate, std::size_t way, const Move& move) {
  for (std::size_t i = 0; i < candidate.size(); ++i) {
    if (way == 0 || way == i + 1) move(candidate[i]);
  }
  return candidate;
}

/// To the next poles that are slower, faster, or round the circle. A complex pole has two slower
/// ones beside it.
void shift(Poles& poles, int direction, int real_step) {
  constexpr std::array levels{1, -1, 1, 0, 0};
  const int angle = poles.angle;
  const std::array next{2 * angle, angle / 2, 2 * angle + 1, angle + 1, std::max(0, angle - 1)};
  poles.level += levels[direction] * (poles.is_real() ? real_step : 1);
  if (!poles.is_real()) poles.angle = next[direction];
}

/// The fastest real side mode that a channel may have: one that its own basis does not cover.
int fastest_side(const Channel& channel) {
  int level = first_side_level;
  while (channel.poles.is_real() && level < channel.poles.level + 2) level += side_step;
  return level;
}

std::vector<Move> near_moves() {
  std::vector<Move> moves{[](Channel& c) { ++c.delay; }, [](Channel& c) { --c.delay; },
                          [](Channel& c) {
                            c.side = c.side ? std::nullopt : std::optional(Poles{fastest_side(c)});
                            c.quiet = true;
                          }};
  moves.emplace_back([](Channel& c) { c.quiet = !c.side || !c.quiet; });
  for (int direction = 0; direction < 5; ++direction) {
    moves.emplace_back([=](Channel& c) { shift(c.poles, direction, 1); });
    moves.emplace_back([=](Channel& c) { c.side ? shift(*c.side, direction, side_step) : void(); });
  }
  return moves;
}

std::vector<Move> far_moves() {
  std::vector<Move> moves{[](Channel& c) { c.order *= 2; }, [](Channel& c) { c.order /= 2; }};
  for (const int change : {3, 8, -3, -8}) {
    moves.emplace_back([=](Channel& c) { c.delay = std::max(-1, c.delay + change); });
  }
  // A resonance beside a lag may be a tone beside the plant.
  moves.emplace_back([](Channel& c) {
    if (c.side && !c.poles.is_real()) c = {*c.side, c.delay, 10, c.poles};
  });
  for (const int steps : {1, 2, 3}) {
    moves.emplace_back([=](Channel& c) { c.side = Poles{fastest_side(c) + steps * side_step}; });
  }
  return moves;
}

/// A choice that equals the first channel's with probability 1/2, and is otherwise its own.
double log_shared(bool same, double own) { return std::log(((same ? 1 : 0) + own) / 2); }

}  // namespace

ModelSpace::ModelSpace(const Dataset& data, Index output) : data_(data) {
  if (data.spec->model) {
    declared_ = structure_of(data.spec->model->for_output(output), data);
    return;
  }
  const double slowest =
      std::clamp(2.0 * static_cast<double>(data.longest_segment), 5.0, longest_time_constant);
  while (real_time_constant(real_levels_) <= slowest) ++real_levels_;
  while (complex_time_constant(complex_levels_) <= slowest / 2) ++complex_levels_;
}

Candidate ModelSpace::origin() const { return Candidate(declared_ ? 0 : data_.inputs.size()); }

bool ModelSpace::contains(const Poles& poles) const {
  if (poles.level < 0) return false;
  if (poles.is_real()) return poles.level < real_levels_;
  return poles.level < complex_levels_ && poles.angle < angles(poles.level);
}

bool ModelSpace::contains(const Candidate& candidate) const {
  const int highest_order = candidate.size() == 1 ? 40 : 20;
  return std::ranges::all_of(candidate, [&](const Channel& c) {
    if (c.side && (!contains(*c.side) || (c.side->is_real() && c.side->level < fastest_side(c)))) {
      return false;
    }
    if (c.side && c.side->is_real() &&
        3 * time_constant(*c.side) > static_cast<double>(data_.longest_segment)) {
      return false;
    }
    // A long series that outlasts the record would fit disturbances rather than the plant.
    if (c.order > 10 &&
        c.order * time_constant(c.poles) > static_cast<double>(data_.longest_segment)) {
      return false;
    }
    return contains(c.poles) && -1 <= c.delay && c.delay <= data_.longest_delay && 10 <= c.order &&
           c.order <= highest_order;
  });
}

Structure ModelSpace::structure(const Candidate& candidate) const {
  if (declared_) return *declared_;
  Structure structure;
  for (Index input = 0; input < std::ssize(candidate); ++input) {
    const Channel& channel = candidate[input];
    const auto add = [&](const Poles& poles, int order) -> Branch& {
      Branch& branch =
          structure.branches.emplace_back(branch_of(poles, order, data_.input_scale[input]));
      branch.first_input = input;
      branch.delay = std::max(0, channel.delay);
      return branch;
    };
    // Section k of a Kautz series rings until about 4k time constants. Past the record's end,
    // weights that cancel within it would add up to a response that nothing measured.
    const auto order_for = [&](const Poles& poles, int order) {
      const double sections =
          static_cast<double>(data_.longest_segment) / (4 * time_constant(poles));
      return poles.is_real() ? order
                             : std::clamp(2 * static_cast<int>(std::ceil(sections)), 2, order);
    };
    Branch& main = add(channel.poles, order_for(channel.poles, channel.order));
    main.feedthrough = channel.delay < 0;
    if (!channel.side) continue;
    const bool real = channel.side->is_real();
    const bool tone = !real && channel.quiet;
    // Spread is also a basis's peak gain. This is the gain that the side basis is expected to have.
    const double gain = main.spread * (!channel.quiet ? 0.6 : real ? 0.12 : 1e-3);
    Branch& side = add(*channel.side, real ? 2 : tone ? 10 : order_for(*channel.side, 4));
    const double shrink = side.spread / gain;
    side.scale *= shrink;
    if (tone) side.spread *= shrink;
  }
  return structure;
}

double ModelSpace::slowness(const Candidate& candidate) {
  double slowest = 0;
  for (const Channel& c : candidate) {
    slowest = std::max({slowest, time_constant(c.poles), time_constant(c.side.value_or(c.poles))});
  }
  return slowest;
}

double ModelSpace::prior(const Poles& poles, int real_step) const {
  // Both families weigh the same, and so do their levels. Angles are log-uniform.
  if (poles.is_real()) return 0.5 * real_step / real_levels_;
  return 0.5 / complex_levels_ * std::log1p(1.0 / (poles.angle + 2)) /
         std::log1p(angles(poles.level) / 2.0);
}

double ModelSpace::log_prior(const Candidate& candidate) const {
  double result = 0;
  for (const Channel& channel : candidate) {
    const double poles = prior(channel.poles, 1);
    const double delay = std::log1p(1.0 / (channel.delay + 3)) /
                         std::log1p(static_cast<double>(data_.longest_delay + 2) / 2);
    const Channel& first = candidate.front();
    result += &channel == &first ? std::log(poles * delay)
                                 : log_shared(channel.poles == first.poles, poles) +
                                       log_shared(channel.delay == first.delay, delay);
    if (channel.side) {
      const bool usual = channel.quiet == channel.side->is_real();
      result += std::log(prior(*channel.side, side_step) * (usual ? 0.75 : 0.25));
      // A lag far slower than the rest of the plant needs evidence of its own.
      const double ratio =
          time_constant(*channel.side) / std::max(2.0, time_constant(channel.poles));
      if (channel.side->is_real() && ratio > 16) result -= 2 * std::log(ratio / 16);
    }
    result -= 2 * std::log2(channel.order / 10.0);
  }
  return result;
}

std::size_t ModelSpace::ways() const {
  if (declared_) return 0;
  return data_.inputs.size() == 1 ? 1 : data_.inputs.size() + 1;
}

std::vector<Candidate> ModelSpace::inside(std::vector<Candidate> candidates) const {
  std::erase_if(candidates, [&](const Candidate& candidate) { return !contains(candidate); });
  return candidates;
}

std::vector<Candidate> ModelSpace::cover(const Candidate& base, std::size_t way,
                                         bool complex) const {
  std::vector<Candidate> result;
  const auto add = [&](const Channel& channel) {
    result.push_back(moved(base, way, [&](Channel& c) { c = channel; }));
  };
  if (complex) {
    const int delay = base[way == 0 ? 0 : way - 1].delay;
    for (int angle = 0; angle < angles(1); angle += angle < 8 ? 1 : 2) add({{1, angle}, delay});
    for (int level = 2; level < complex_levels_; ++level) {
      for (const int angle : {1, 3}) add({{level, angle}, delay});
    }
    return inside(std::move(result));
  }
  for (int level = 1; level < real_levels_; level += 3) add({{level}});
  for (int delay = 4; delay <= 100; delay += delay < 20 ? 6 : 12) add({{4}, delay});
  for (const Index lag : data_.likely_delays) add({{4}, static_cast<int>(lag) - 1});
  for (int delay = 16; delay <= data_.longest_delay; delay *= 2) add({{10}, delay});
  return inside(std::move(result));
}

std::vector<Candidate> ModelSpace::resonances(const Candidate& base, double angle) const {
  std::vector<Candidate> result;
  for (std::size_t way = 0; way < ways(); ++way) {
    for (int level = 1; level < std::min(complex_levels_, 8); ++level) {
      const Poles poles{level, static_cast<int>(angle / std::numbers::pi * angles(level))};
      for (const bool quiet : {false, true}) {
        if (quiet && level < std::min(complex_levels_, 8) - 3) continue;
        result.push_back(
            moved(base, way, [&](Channel& c) { c = {c.poles, c.delay, 10, poles, quiet}; }));
      }
      result.push_back(moved(base, way, [&](Channel& c) {
        c = {poles, std::min(c.delay, 2), 10, Poles{first_side_level + side_step}};
      }));
    }
  }
  return inside(std::move(result));
}

std::vector<Candidate> ModelSpace::neighbours(const Candidate& candidate, std::size_t way,
                                              bool strides) const {
  static const std::vector<Move> near = near_moves();
  static const std::vector<Move> far = far_moves();
  std::vector<Candidate> result;
  for (const Move& move : strides ? far : near) result.push_back(moved(candidate, way, move));
  return inside(std::move(result));
}

}  // namespace ltlpc::runtime
