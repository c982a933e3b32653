#include "loop/replay.hpp"

#include <algorithm>
#include <cmath>

#include "logic/plant_units.hpp"
#include "ltlpc/compiler/monitor.hpp"

namespace ltlpc::compiler {
namespace {

/// Adds factor × a signal that starts in row `first`, and keeps its last value.
void add_held(Vector& sum, Index first, double factor,
              const Eigen::Ref<const Vector, 0, Eigen::InnerStride<>>& signal) {
  if (first >= sum.size()) return;
  const Index count = std::min(signal.size(), sum.size() - first);
  sum.segment(first, count) += factor * signal.head(count);
  sum.tail(sum.size() - first - count).array() += factor * signal[signal.size() - 1];
}

bool reads_quiet_swing(const Property& property, Index signals) {
  return std::ranges::any_of(property.nodes, [&](const Node& node) {
    return std::ranges::any_of(node.comparison.terms, [&](const Term& term) {
      return term.kind == Term::Kind::swing && term.signal < signals;
    });
  });
}

}  // namespace

double tie_width(const Specification& seen, const ClosedLoop& loop, const Comparison& comparison,
                 const Vector& sizes) {
  constexpr double of_swings = 1e-9;
  constexpr double of_levels = 1e-13;
  double width = of_levels * std::abs(comparison.limit);
  for (const auto& [kind, signal, lag, coefficient] : comparison.terms) {
    const Index own = signal % sizes.size();
    const double size = kind == Term::Kind::input
                            ? of_levels * (seen.inputs[signal].upper - seen.inputs[signal].lower)
                        : kind == Term::Kind::offset ? of_levels * std::abs(loop.rest()[own])
                                                     : of_swings * sizes[own];
    width += std::abs(coefficient) * size;
  }
  return width;
}

Replay::Replay(const Specification& seen, const Property& property, const ClosedLoop& loop,
               Rows free, const ClosedLoop::Until& until, const Rows& noise)
    : seen_(seen),
      property_(property),
      loop_(loop),
      free_(std::move(free)),
      trace_(loop.follow({.free = free_, .noise = noise, .limited = true}, until)),
      complete_(trace_.settled ||
                (!property.is_endless() && trace_.swings.rows() > property.horizon)) {
  if (noise.size() > 0 && reads_quiet_swing(property, loop.rest().size()))
    quiet_ = loop.follow({.free = free_, .limited = true}, until);
  // A run that diverges must not widen the ties of its early rows.
  const Index early = complete_ ? trace_.swings.rows() : 1;
  sizes_ = trace_.swings.topRows(early).cwiseAbs().colwise().maxCoeff();
}

Vector Replay::excess(const Comparison& comparison, Index early) const {
  const Index known = trace_.swings.rows();
  const Index signals = sizes_.size();
  Vector sum = Vector::Constant(early + known + property_.behind + 1, -comparison.limit);
  for (const auto& [kind, signal, lag, coefficient] : comparison.terms) {
    const Index own = signal % signals;
    if (kind == Term::Kind::input) add_held(sum, early + lag, coefficient, free_.col(signal));
    if (kind == Term::Kind::offset) sum.array() += coefficient * loop_.rest()[own];
    if (kind == Term::Kind::final)
      add_held(sum, early + lag, coefficient, free_ * loop_.gains().row(own).transpose());
    if (kind != Term::Kind::swing) continue;
    const Trace& run = signal < signals && quiet_.swings.size() > 0 ? quiet_ : trace_;
    add_held(sum, early + lag, coefficient, run.swings.col(own));
  }
  sum = (sum.array().abs() <= tie_width(seen_, loop_, comparison, sizes_)).select(0, sum);
  if (!complete_ && comparison.reads_output()) sum.tail(property_.behind + 1).fill(-HUGE_VAL);
  return sum;
}

bool Replay::meets(std::span<const Restriction> premise) const {
  return std::ranges::all_of(premise, [&](const Restriction& restriction) {
    const Vector over = excess(restriction.comparison);
    bool met = true;
    restriction.for_each_time(over.size() - 1, [&](Index time) { met = met && over[time] <= 0; });
    return met;
  });
}

std::pair<double, Index> Replay::slack(const Obligation& conjunct) const {
  const Vector over = excess(property_.nodes[conjunct.node].comparison);
  std::pair least{HUGE_VAL, Index{0}};
  for (const auto& [first, last] : conjunct.times) {
    const Index from = std::min(first, over.size() - 1);
    Index place = 0;
    const double most = over(Eigen::seq(from, std::min(last, over.size() - 1))).maxCoeff(&place);
    least = std::min(least, {0 - most, first + place});
  }
  return least;
}

std::optional<Witness::Failure> Replay::failure(std::span<const Obligation> choices) const {
  const Index early = property_.behind;
  const Index rows = trace_.swings.rows() + 2 * early + 1;
  Monitor monitor(property_, rows, [&](std::size_t node) {
    const Comparison& comparison = property_.nodes[node].comparison;
    const Eigen::ArrayXd over = excess(comparison, early);
    return comparison.strict ? Flags(over >= 0) : Flags(over > 0);
  });
  for (const auto& [node, times] : choices) {
    const Flags& fails = monitor.fails(node);
    for (const auto& [first, last] : times) {
      const Index end = std::min(last, rows - 1 - early) + early;
      Index row = std::min(first + early, end);
      while (row <= end && !fails[row]) ++row;
      if (row > end) continue;
      Flags asked = Flags::Constant(rows, false);
      asked[row] = true;
      const Index shift = std::max<Index>(first + early - row, 0) - early;
      Witness::Failure found{node, row + shift};
      for (const auto& [comparison, decisive] : monitor.decisive_rows(node, asked)) {
        Index time = 0;
        if (property_.nodes[comparison].comparison.reads_output() &&
            (decisive && monitor.fails(comparison)).maxCoeff(&time))
          found = {comparison, std::max<Index>(time + shift, 0)};
      }
      return found;
    }
  }
  return std::nullopt;
}

Witness Replay::witness(const Witness::Failure& failure, Index last) const {
  const auto value = [&](Index time, Index input) {
    return logic::input_value(seen_.inputs[input], free_(std::min(time, free_.rows() - 1), input));
  };
  return {.inputs = Rows::NullaryExpr(last + 1, free_.cols(), value),
          .time = failure.time,
          .comparison = logic::comparison_text(seen_, property_.nodes[failure.node]),
          .failures = {failure},
          .clock = property_.clock};
}

}  // namespace ltlpc::compiler
