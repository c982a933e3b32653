#include "scenario/sequences.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <utility>

#include "limits.hpp"
#include "ltlpc/compiler/check.hpp"
#include "ltlpc/solver/execution.hpp"
#include "scenario/rate_chain.hpp"

namespace ltlpc::compiler {
namespace {

/// Entry k is the sum of the first k values.
Vector running_sums(const Vector& values) {
  Vector sums(values.size() + 1);
  sums[0] = 0;
  for (Index k = 0; k < values.size(); ++k) sums[k + 1] = sums[k] + values[k];
  return sums;
}

Index horizon_of(const Scenario& scenario, const std::vector<Obligation>& obligations) {
  Index horizon = scenario.premise_horizon();
  for (const Obligation& obligation : obligations)
    horizon = std::max(horizon, obligation.times.back().last);
  return horizon;
}

}  // namespace

Sequences::Sequences(const Specification& spec, const std::vector<Restriction>& restrictions,
                     Index cycle, Index horizon)
    : limits_(spec, restrictions, horizon) {
  limits_.fall.row(0) = limits_.lower.row(0);
  limits_.rise.row(0) = limits_.upper.row(0);
  for (Index input = 0; input < limits_.lower.cols(); ++input) {
    tighten(input);
    add_segments(input);
  }
  can_wait_ = nests(restrictions, cycle);
}

/// Leaves in each range the values that can be reached from the past and go on into the future.
void Sequences::tighten(Index input) {
  auto low = limits_.lower.col(input);
  auto high = limits_.upper.col(input);
  const auto fall = limits_.fall.col(input);
  const auto rise = limits_.rise.col(input);
  // Ten moves of 0.1 reach 1, whatever their rounding.
  const double rounding = 1e-12 * std::max(low.cwiseAbs().maxCoeff(), high.cwiseAbs().maxCoeff());
  const auto narrow = [&](Index t, double least, double most) {
    limits_.broken = limits_.broken || least > most ||
                     std::max(least, low[t]) > std::min(most, high[t]) + rounding;
    low[t] = std::min(std::max(least, low[t]), high[t]);
    high[t] = std::max(std::min(most, high[t]), low[t]);
  };
  narrow(0, low[0], high[0]);
  for (Index t = 1; t < low.size(); ++t) narrow(t, low[t - 1] + fall[t], high[t - 1] + rise[t]);
  for (Index t = low.size() - 1; t > 0; --t) narrow(t - 1, low[t] - rise[t], high[t] - fall[t]);
}

void Sequences::add_segments(Index input) {
  const Index length = limits_.lower.rows();
  for (Index t = 0; t < length; ++t) {
    const double low = limits_.lower(t, input);
    const double high = limits_.upper(t, input);
    const bool goes_on = limits_.is_held(t, input);
    const bool held = goes_on || (t + 1 < length && limits_.is_held(t + 1, input));
    if (goes_on || (t > 0 && !held && !segments_.back().held && segments_.back().lower == low &&
                    segments_.back().upper == high)) {
      segments_.back().times.last = t;
    } else {
      segments_.push_back({input, {t, t}, low, high, held});
    }
    if (t == 0 || goes_on) continue;
    if (limits_.lower(t - 1, input) + limits_.rise(t, input) < high ||
        limits_.upper(t - 1, input) + limits_.fall(t, input) > low)
      rated_[input] = length - 1;
  }
  if (!rated_.contains(input)) return;
  const auto at = [&](Index t) {
    return std::array{limits_.lower(t, input), limits_.upper(t, input), limits_.fall(t, input),
                      limits_.rise(t, input)};
  };
  for (Index& steady = rated_[input]; steady > 0 && at(steady - 1) == at(steady);) --steady;
}

bool Sequences::nests(const std::vector<Restriction>& restrictions, Index cycle) const {
  const Index length = limits_.lower.rows();
  if (cycle >= length) return false;
  const auto widens = [&](const Rows& ends, double sign) {
    return (sign * ends.topRows(cycle).array() >= 0).all() &&
           (sign * ends.bottomRows(length - cycle).array() >=
            sign * ends.topRows(length - cycle).array())
               .all();
  };
  // What the limits do not say exactly must allow rest, and bind from the start.
  const auto starts_at_rest = [](const Restriction& restriction) {
    const auto& [terms, limit, strict] = restriction.comparison;
    return restriction.times.size() == 1 && restriction.times[0].first <= 0 &&
           restriction.period == 0 && (strict ? limit > 0 : limit >= 0);
  };
  return widens(limits_.lower, -1) && widens(limits_.upper, 1) && widens(limits_.fall, -1) &&
         widens(limits_.rise, 1) && std::ranges::all_of(limits_.others, starts_at_rest) &&
         std::ranges::all_of(restrictions, [&](const Restriction& restriction) {
           return !restriction.comparison.strict || starts_at_rest(restriction);
         });
}

// Over a segment the sum is greatest with the input at its upper end wherever the weight is
// positive; or, if it is held, where the segment's total weight is.
Vector Sequences::outer_support(const Matrix& weights, Interval times, std::uint64_t& work) const {
  const Index depth = weights.rows();
  Vector totals = Vector::Zero(times.last - times.first + 1);
  Matrix by_value = Matrix::Zero(corners_.size() > 0 ? totals.size() : 0, corners_.cols());
  Index value = -1;
  Vector sums;
  Vector gains;
  Vector losses;
  for (const auto& [input, span, low, high, held] : segments_) {
    ++value;
    // Under steady limits on its rate, an input can do the same at every time.
    if (const auto rated = rated_.find(input);
        rated != rated_.end() && by_value.size() == 0 && times.first - depth >= rated->second) {
      if (span.first > 0) continue;
      Vector values(depth);
      follow_chain(limits_, input, weights.col(input), times.first,
                   {times.first - depth + 1, times.first}, values);
      totals.array() += values.reverse().dot(weights.col(input));
      work += 20 * depth;
      continue;
    }
    if (span.first == 0) sums = gains = Vector();
    const Index first = std::max(times.first, span.first);
    const Index last = std::min(times.last, span.last + depth - 1);
    if (first > last) continue;
    if (held && sums.size() == 0) sums = running_sums(weights.col(input));
    if (!held && gains.size() == 0) {
      gains = running_sums(weights.col(input).cwiseMax(0));
      losses = running_sums(weights.col(input).cwiseMin(0));
    }
    for (Index t = first; t <= last; ++t) {
      const Index newest = std::max<Index>(t - span.last, 0);
      const Index end = std::min(t - span.first + 1, depth);
      if (held) {
        const double sum = sums[end] - sums[newest];
        totals[t - times.first] += std::max(sum * low, sum * high);
        if (by_value.size() > 0) by_value(t - times.first, value) = sum;
      } else {
        totals[t - times.first] +=
            (gains[end] - gains[newest]) * high + (losses[end] - losses[newest]) * low;
      }
    }
    work += 2 * (last - first + 1);
  }
  work += 2 * (weights.size() + segments_.size() + by_value.rows() * corners_.size());
  if (by_value.size() == 0) return totals;
  for (Index k = 0; k < corners_.rows(); ++k) {
    const Vector own = by_value * corners_.row(k).transpose();
    totals = k == 0 ? own : Vector(totals.cwiseMax(own));
  }
  return totals;
}

double Sequences::support(const Matrix& weights, Index time, std::uint64_t& work) const {
  if (has_closed_form()) return outer_support(weights, {time, time}, work)[0];
  const Index depth = std::min(weights.rows(), time + 1);
  return farthest(weights, time, {time - depth + 1, time}, work)
      .colwise()
      .reverse()
      .cwiseProduct(weights.topRows(depth))
      .sum();
}

Matrix Sequences::farthest(const Matrix& weights, Index time, Interval times,
                           std::uint64_t& work) const {
  const Index length = times.last - times.first + 1;
  if (!limits_.others.empty())
    return farthest_by_program(weights, time, work).middleRows(times.first, length);
  Matrix values(length, weights.cols());
  for (Index input = 0; input < values.cols(); ++input) {
    follow_chain(limits_, input, weights.col(input), time, times, values.col(input));
  }
  work += 20 * values.size();
  return values;
}

Sequences::Program Sequences::program() const {
  const Index length = limits_.lower.rows();
  const Index inputs = limits_.lower.cols();
  solver::MarginProgram program;
  Eigen::Matrix<Index, Eigen::Dynamic, Eigen::Dynamic> columns(length, inputs);
  std::map<Index, double> row;
  const auto end_row = [&](double limit) {
    std::erase_if(row, [](const auto& entry) { return entry.second == 0; });
    for (const auto& [column, value] : row) program.entries.push_back({column, value});
    program.end_row(limit, 0);
    row.clear();
  };
  for (Index i = 0; i < inputs; ++i) {
    for (Index t = 0; t < length; ++t) {
      const bool held = limits_.is_held(t, i);
      columns(t, i) =
          held ? columns(t - 1, i) : program.add_column(limits_.lower(t, i), limits_.upper(t, i));
      for (const auto& [sign, limit] :
           {std::pair{1.0, limits_.rise(t, i)}, {-1.0, -limits_.fall(t, i)}}) {
        if (t == 0 || held || std::isinf(limit)) continue;
        row = {{columns(t, i), sign}, {columns(t - 1, i), -sign}};
        end_row(limit);
      }
    }
  }
  for (const Restriction& other : limits_.others) {
    std::map<Index, double> last_row;
    other.for_each_time(length - 1, [&](Index t) {
      for (const Term& term : other.comparison.terms) {
        if (term.lag <= t) row[columns(t - term.lag, term.signal)] += term.coefficient;
      }
      // Held inputs repeat a row.
      if (std::exchange(last_row, row) != row) end_row(other.comparison.limit);
      row.clear();
    });
  }
  return {std::move(program), std::move(columns)};
}

void Sequences::list_corners(Index most_values) {
  std::vector<Segment> values;
  for (const auto& [input, times, low, high, held] : segments_) {
    for (Index t = times.first; t <= (held ? times.first : times.last); ++t) {
      values.push_back({input, {t, held ? times.last : t}, low, high, true});
      if (std::ssize(values) > most_values) return;
    }
  }
  if (has_closed_form()) return;
  const solver::MarginProgram limits = program().rows;
  const Index size = std::ssize(values);
  const Index count = 2 * size + std::ssize(limits.rows);
  solver::Polyhedron set{Rows::Zero(count, size), Vector(count)};
  set.H.bottomRows(2 * size) << Rows::Identity(size, size), -Rows::Identity(size, size);
  set.b.tail(2 * size) << Vector::Map(limits.upper.data(), size),
      -Vector::Map(limits.lower.data(), size);
  for (Index row = 0, k = 0; row < std::ssize(limits.rows); ++row) {
    for (; k < static_cast<Index>(limits.rows[row].end); ++k)
      set.H(row, limits.entries[k].column) = limits.entries[k].value;
    set.b[row] = limits.rows[row].limit;
  }
  corners_ = solver::generators(set).vertices;
  if (corners_.size() > 0) segments_ = std::move(values);
}

/// The sum is greatest where it falls least short of a level that it cannot pass.
Matrix Sequences::farthest_by_program(const Matrix& weights, Index time,
                                      std::uint64_t& work) const {
  auto [rows, columns] = program();
  Vector sum = Vector::Zero(std::ssize(rows.lower));
  for (Index lag = 0; lag < weights.rows() && lag <= time; ++lag) {
    for (Index i = 0; i < weights.cols(); ++i) sum[columns(time - lag, i)] += weights(lag, i);
  }
  for (Index k = 0; k < sum.size(); ++k) rows.entries.push_back({k, -sum[k]});
  rows.end_row(-outer_support(weights, {time, time}, work)[0], 1);
  const solver::Margin margin = solver::widest_margin(rows, default_budget);
  work += margin.work + 100 * columns.size();
  if (!margin.solved) {
    throw solver::LimitError(
        "no input was found that meets a premise which ties inputs or samples "
        "together; check that one can, or shorten the horizon");
  }
  return columns.unaryExpr([&](Index column) { return margin.point[column]; });
}

std::vector<Obligation> until_settled(std::vector<Obligation> obligations, const Scenario& scenario,
                                      const ResponseLayout& layout) {
  if (!layout.settled || scenario.steady == forever) return obligations;
  for (Obligation& obligation : obligations) {
    for (auto& [first, last] : obligation.times) {
      last = std::min(last, std::max(first, scenario.steady + layout.length) + scenario.cycle - 1);
      if (last <= 4 * max_horizon) continue;
      throw solver::LimitError(
          fmt::format("under its premise, a `G` with no end does not settle within the limit of {} "
                      "samples; give it bounds",
                      4 * max_horizon));
    }
  }
  return obligations;
}

std::vector<Interval> last_of_each(std::vector<Interval> times, Index count) {
  if (count == 1) times.erase(times.begin(), times.end() - 1);
  for (auto& [first, last] : times) first = std::max(first, last - count + 1);
  return times;
}

ConvexScenario::ConvexScenario(const Specification& spec, Scenario whole,
                               const ResponseLayout& layout)
    : scenario(std::move(whole)),
      decisive(until_settled(scenario.convex, scenario, layout)),
      horizon(horizon_of(scenario, decisive)),
      sequences(spec, with_assumptions(spec, scenario.premise), scenario.cycle, horizon) {
  if (sequences.is_empty()) throw empty_premise(spec, scenario.span);
  // Such as a step of two inputs that an assumption ties.
  sequences.list_corners(4);
  if (layout.states > 0 || !sequences.can_wait()) return;
  for (Obligation& obligation : decisive)
    obligation.times = last_of_each(obligation.times, scenario.cycle);
}

grammar::SourceError empty_premise(const Specification& spec, grammar::Span span) {
  return {
      spec.source, span,
      "no admissible input meets the premise of this implication, so it would hold with nothing "
      "tested; check the premise against the inputs' ranges and rest values"};
}

}  // namespace ltlpc::compiler
