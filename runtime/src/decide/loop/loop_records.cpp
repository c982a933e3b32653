#include "decide/loop/loop_records.hpp"

#include <algorithm>
#include <cmath>

#include "decide/loop/drawn_loop.hpp"
#include "ltlpc/runtime/free_signals.hpp"
#include "ltlpc/solver/statistics.hpp"

namespace ltlpc::runtime {
namespace {

using compiler::ClosedLoop;
using compiler::Loop;

constexpr Index probable_loops = 64;
constexpr Index longest_step = 1 << 14;
/// The declared controller ran in a block of rows if it gives the logged input to this share of how
/// that varies: there, or over a tenth of that in the whole record.
constexpr Index judged_rows = 48;
constexpr double mismatch = 0.02;

/// What the controllers would have asked in each row, after the logged past and with no limits.
Rows asked_of(const Loop& loop, const Record& seen, const Vector& levels) {
  const std::vector<compiler::Controller::Stage>& stages = loop.controller.stages;
  const Index inputs = std::ssize(loop.controlled);
  const Index logged = seen.inputs.cols() + loop.signals;
  Rows signals = Rows::Zero(seen.rows(), logged - inputs + std::ssize(stages));
  signals.leftCols(logged) << seen.inputs, seen.outputs.leftCols(loop.signals);
  Rows asked(seen.rows(), inputs);
  for (Index t = 0; t < seen.rows(); ++t) {
    for (Index s = 0; s < logged; ++s) {
      if (std::isnan(signals(t, s))) signals(t, s) = t > 0 ? signals(t - 1, s) : 0;
    }
    for (const Index s : loop.controller.order) {
      double sum = stages[s].constant;
      for (const auto& [signal, lag, weight] : stages[s].taps)
        sum += weight * signals(std::max<Index>(t - lag, 0), signal);
      for (const compiler::Tap& level : stages[s].levels)
        sum += level.weight * levels[level.signal - seen.inputs.cols()];
      (s < inputs ? asked(t, s) : signals(t, logged - inputs + s)) = sum;
    }
  }
  return asked;
}

double scatter_of(const Eigen::ArrayXd& values) { return (values - values.mean()).square().sum(); }

/// For each block of rows, whether a controller that asked for one input gave the other; absent
/// where too little moves to tell. An integral starts anywhere, and may be reset at a limit, so it
/// leaves a constant open between any two rows that are on one.
std::vector<std::optional<bool>> agreements(const compiler::Input& input, bool integrates,
                                            const Eigen::ArrayXd& asked,
                                            const Eigen::ArrayXd& given) {
  const double rounding = 1e-6 * given.abs().maxCoeff();
  const double least = scatter_of(given) / 100 / given.size() + std::pow(10 * rounding, 2);
  const auto is_free = [&](Index t) {
    return given[t] > input.lower + rounding && given[t] < input.upper - rounding;
  };
  std::vector<std::optional<bool>> found;
  for (Index first = 0; first < given.size(); first += judged_rows) {
    const Index end = std::min(first + judged_rows, given.size());
    double error = 0;
    double moved = 0;
    double quiet = 0;
    for (Index from = first, to = first; from < end; from = ++to) {
      while (to < end && is_free(to)) ++to;
      if (to - from < 4) continue;
      const Eigen::ArrayXd gap = (given - asked).segment(from, to - from);
      error += (integrates ? scatter_of(gap) : gap.square().sum()) / std::pow(mismatch, 2);
      moved += scatter_of(given.segment(from, to - from));
      quiet += least * gap.size();
    }
    found.emplace_back();
    if (error > std::max(moved, quiet) || moved > quiet) found.back() = error <= moved;
  }
  return found;
}

/// Returns whether the declared controllers ran anywhere. A block that does not tell goes with the
/// last that did, or else with the first.
bool mark_other_controllers(const compiler::Specification& spec, const Vector& levels,
                            Record& seen) {
  const Loop& loop = *spec.loop;
  const Rows asked = asked_of(loop, seen, levels);
  const bool integrates = std::ranges::any_of(
      loop.controller.poles, [](std::complex<double> pole) { return std::abs(pole - 1.0) < 1e-6; });
  for (Index k = 0; k < asked.cols(); ++k) {
    const auto blocks = agreements(spec.inputs[loop.controlled[k]], integrates, asked.col(k),
                                   seen.outputs.col(std::ssize(spec.outputs) + k));
    const auto telling = std::ranges::find_if(blocks, [](auto own) { return own.has_value(); });
    bool ran = telling != blocks.end() && telling->value();
    for (Index block = 0; block < std::ssize(blocks); ++block) {
      const Index first = block * judged_rows;
      ran = blocks[block].value_or(ran);
      if (!ran)
        seen.inputs.middleRows(first, std::min(judged_rows, seen.rows() - first)).fill(HUGE_VAL);
    }
  }
  return seen.inputs.array().isFinite().any();
}

/// No record tells whether such a signal met a premise.
bool reads_unrecorded(const Loop& loop, const compiler::Property& property) {
  return std::ranges::any_of(property.nodes, [&](const compiler::Node& node) {
    return std::ranges::any_of(node.comparison.terms, [&](const compiler::Term& term) {
      return term.kind == compiler::Term::Kind::input && !loop.entries[term.signal].is_recorded();
    });
  });
}

/// The step responses of the first loop, and the gains of all.
Summary summary_of(const compiler::Specification& seen, std::span<const ClosedLoop> loops,
                   std::span<const Record> records) {
  const Index signals = loops[0].rest().size();
  Summary summary{std::vector<OutputSummary>(seen.outputs.size())};
  for (Index f = 0; f < std::ssize(seen.inputs); ++f) {
    summary.inputs.push_back({seen.inputs[f].lower, seen.inputs[f].upper});
    const compiler::Trace step =
        loops[0].follow({Vector::Unit(std::ssize(seen.inputs), f).transpose()},
                        {longest_step, 0, Vector::Constant(signals, 1e-3)});
    for (Index s = 0; s < std::ssize(seen.outputs); ++s) {
      PathSummary& path = summary.outputs[s].paths.emplace_back();
      if (!step.settled) continue;
      path.steps = step.swings.col(s % signals);
      path.gain = solver::sample_quantiles(Vector::NullaryExpr(std::ssize(loops), [&](Index k) {
        return loops[loops[k].stability().stable ? k : 0].gains()(s % signals, f);
      }));
    }
  }
  for (Index s = 0; s < std::ssize(seen.outputs); ++s) {
    OutputSummary& output = summary.outputs[s];
    output.lowest = output.highest = loops[0].rest()[s % signals];
    for (const Record& record : records) {
      const auto readings = record.outputs.col(s);
      output.lowest = std::fmin(output.lowest, readings.minCoeff<Eigen::PropagateNumbers>());
      output.highest = std::fmax(output.highest, readings.maxCoeff<Eigen::PropagateNumbers>());
    }
  }
  return summary;
}

}  // namespace

LoopRecords loop_records(const compiler::Specification& spec, const compiler::Property& property,
                         const Identified& plant, std::uint64_t seed) {
  const Loop& loop = *spec.loop;
  const Index copies = std::ssize(loop.seen.outputs) / loop.signals;
  const std::vector<compiler::Plant> plants = probable_plants(plant, probable_loops, seed);
  std::vector<ClosedLoop> loops;
  LoopRecords result;
  auto& [logged, rests, noise_gains] = result;
  rests.resize(1 + probable_loops, copies * loop.signals);
  for (Index k = 0; k < probable_loops; ++k) {
    loops.emplace_back(spec, loop.controller, plants[k]);
    rests.row(1 + k) = loops.back().rest().replicate(copies, 1).transpose();
  }
  for (auto column : rests.colwise())
    column[0] = solver::sample_quantiles(column.tail(probable_loops))[1];
  if (reads_unrecorded(loop, property)) return result;

  const Vector& levels = plants[0].offset;
  std::vector<Record> records = *plant.records;
  bool speaks = false;
  for (Record& record : records) {
    Rows readings(record.rows(), loop.signals);
    readings << record.outputs, record.inputs(Eigen::indexing::all, loop.controlled);
    record.inputs = logged_free_signals(spec, record);
    record.outputs = readings.replicate(1, copies);
    speaks = mark_other_controllers(spec, levels, record) || speaks;
  }
  if (!speaks || (loop.is_closed() && !loops[0].stability().stable)) return result;
  logged.summary = summary_of(loop.seen, loops, records);
  // A controller takes out the level at which a record rests.
  for (Index s = 0; s < rests.cols() && !loop.is_closed(); ++s)
    logged.summary.outputs[s].levels = plant.summary.outputs[s % loop.signals].levels;
  logged.records = std::make_shared<const std::vector<Record>>(std::move(records));
  noise_gains.resize(rests.cols(), levels.size());
  for (Index o = 0; o < levels.size(); ++o) {
    ClosedLoop::Drive pulse{Rows::Zero(1, std::ssize(loop.entries)),
                            Rows::Zero(longest_step, levels.size())};
    pulse.noise(0, o) = 1;
    const Rows swings = loops[0].follow(pulse, {longest_step}).swings;
    noise_gains.col(o) = swings.cwiseAbs().colwise().sum().transpose().replicate(copies, 1);
  }
  return result;
}

}  // namespace ltlpc::runtime
