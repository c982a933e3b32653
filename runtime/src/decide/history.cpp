#include "decide/history.hpp"

#include <algorithm>
#include <cmath>

#include "ltlpc/runtime/summary.hpp"
#include "ltlpc/solver/sampling.hpp"
#include "ltlpc/solver/statistics.hpp"

namespace ltlpc::runtime {
namespace {

/// A logged input may pass its limits by this share of their size, as rounding makes it.
constexpr double input_rounding = 1e-6;
/// A step response is followed this far, and then only to its gain.
constexpr Index longest_memory = 1 << 14;
/// From a 90% interval to four deviations, since the widest of many gaps is taken.
constexpr double widening = 2.5;
constexpr Index rest_draws = 64;

/// The step response's three quantiles in `length` rows, and then its gain's.
Rows step_band(const Identified& plant, Index output, Index input, Index length, Recall recall) {
  const PathSummary& path = plant.summary.outputs[output].paths[input];
  Rows band(length + 1, 3);
  // A loop has only its summary.
  if (recall == Recall::sure && !plant.blocks.empty()) {
    band << step_response(plant, output, input, length),
        Eigen::RowVector3d(path.gain.value().data());
    return band;
  }
  const Index known = std::min(length, path.steps.size());
  band.setConstant(known > 0 ? path.steps.tail<1>()[0] : 0);
  band.topRows(known).colwise() = path.steps.head(known);
  if (known == 0) band.row(length).setConstant(path.gain.value()[1]);
  return band;
}

/// Entry k is the most that a step response surely moves after row k - 1: the widest gap between
/// its interval there and a later one.
Vector tail_of(const Rows& band) {
  const Index length = band.rows() - 1;
  const Vector low = band.col(1) + widening * (band.col(0) - band.col(1));
  const Vector high = band.col(1) + widening * (band.col(2) - band.col(1));
  Vector tail(length + 1);
  double above = low[length];
  double below = high[length];
  double widest = 0;
  for (Index k = length; k > 0; --k) {
    tail[k] = widest = std::max({widest, above - high[k - 1], low[k - 1] - below});
    above = std::max(above, low[k - 1]);
    below = std::min(below, high[k - 1]);
  }
  tail[0] = std::max({widest, above, -below});
  return tail;
}

}  // namespace

std::vector<std::int32_t> admissible_ages(const compiler::Specification& spec,
                                          const Record& record) {
  const auto& [H, b] = spec.assumptions;
  const auto admissible = [&](Index t) {
    const auto u = record.inputs.row(t);
    for (Index i = 0; i < u.size(); ++i) {
      const compiler::Input& input = spec.inputs[i];
      const double room = input_rounding * (input.upper - input.lower);
      if (u[i] < input.lower - room || u[i] > input.upper + room) return false;
    }
    for (Index k = 0; k < b.size(); ++k) {
      const auto products = H.row(k).cwiseProduct(u);
      if (products.sum() > b[k] + input_rounding * products.cwiseAbs().sum()) return false;
    }
    return true;
  };
  std::vector<std::int32_t> ages(record.rows());
  std::int32_t age = record.starts_at_rest(spec) ? since_rest : 0;
  auto gap = record.breaks.begin();
  for (Index t = 0; t < record.rows(); ++t) {
    if (gap != record.breaks.end() && *gap == t) {
      age = 0;
      ++gap;
    }
    ages[t] = age = admissible(t) ? std::min(age, since_rest - 1) + 1 : 0;
  }
  return ages;
}

std::vector<Enactment> enactments(const compiler::Specification& spec, const Record& record,
                                  const compiler::Scenario& scenario, Index first, Index end,
                                  Index longest) {
  const auto meets = [&](Index begin, Index row) {
    return std::ranges::all_of(scenario.premise, [&](const compiler::Restriction& restriction) {
      if (!restriction.binds(row - begin)) return true;
      double excess = -restriction.comparison.limit;
      for (const auto& [kind, signal, lag, coefficient] : restriction.comparison.terms) {
        const compiler::Input& input = spec.inputs[signal];
        if (row - lag >= begin)
          excess += coefficient * (record.inputs(row - lag, signal) - input.rest);
        excess += (restriction.comparison.strict ? 1 : -1) * input_rounding *
                  std::abs(coefficient) * (input.upper - input.lower);
      }
      return excess <= 0;
    });
  };
  const Eigen::RowVectorXd rest = spec.rest();
  const auto rests = [&](Index row) { return record.inputs.row(row) == rest; };
  std::vector<Enactment> found;
  for (Index known = first, begin = first; begin < end;) {
    Index stop = begin;
    while (stop < std::min(end, begin + longest) && meets(begin, stop)) ++stop;
    if (stop > begin) found.push_back({known, begin, stop});
    // The next begins where this one ends; or sooner, where the inputs leave rest.
    Index next = begin;
    while (next < end && rests(next)) ++next;
    if (next == begin) {
      next = std::max(stop, begin + 1);
      for (known = next; known > begin && rests(known - 1);) --known;
    }
    begin = next;
  }
  return found;
}

std::array<double, 2> gain_range(const Identified& plant, Index output, Index input) {
  const auto [low, middle, high] = plant.summary.outputs[output].paths[input].gain.value_or(
      std::array<double, 3>{NAN, NAN, NAN});
  return {middle + widening * (low - middle), middle + widening * (high - middle)};
}

Vector memory(const Identified& plant, Index output, double rest, Recall recall) {
  if (recall == Recall::none) return {};
  const OutputSummary& logged = plant.summary.outputs[output];
  // Another past could have left the output as far to one side of rest as this one did to the
  // other.
  const double reach = 2 * std::max(logged.highest - rest, rest - logged.lowest);
  // With no input, nothing but the past moves it.
  if (logged.paths.empty()) return Vector::Constant(1, reach);
  Index length = 1;
  for (const PathSummary& path : logged.paths) {
    if (!path.gain) return Vector::Constant(1, reach);
    length = std::max(length, path.steps.size() > 0 ? path.steps.size() : longest_memory);
  }
  Vector tail = Vector::Zero(std::min(length, longest_memory) + 1);
  for (Index i = 0; i < std::ssize(logged.paths); ++i) {
    const TestedRange& tested = plant.summary.inputs[i];
    tail += (tested.upper - tested.lower) *
            tail_of(step_band(plant, output, i, tail.size() - 1, recall));
  }
  return tail[0] > 0 ? Vector(reach / tail[0] * tail) : tail;
}

Rows rest_levels(const compiler::Specification& spec, const Identified& plant, std::uint64_t seed) {
  const compiler::ResponseLayout layout{std::ssize(spec.inputs), std::ssize(spec.outputs), 0, 1};
  const solver::Distribution responses = plant.responses(layout);
  Rows levels(1 + rest_draws, layout.outputs);
  Index row = 0;
  for (const solver::Draw& draw : solver::draw(responses, seed, 0, rest_draws)) {
    levels.row(++row) =
        draw.point(responses).reshaped(layout.per_output(), layout.outputs).row(layout.offset(0));
  }
  for (auto column : levels.colwise()) {
    column[0] = solver::sample_quantiles(column.tail(rest_draws))[1];
  }
  return levels;
}

}  // namespace ltlpc::runtime
