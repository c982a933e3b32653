#include "identify/physical/simulation.hpp"

#include <algorithm>
#include <cmath>

#include "identify/kernels.hpp"

namespace ltlpc::runtime::physical {
namespace {

/// An unknown start may show this many times as large as the output moves, or as the inputs could
/// move it; and more where the plant has no steady state to be near.
constexpr double start_reach = 2;
constexpr double unsettled_reach = 30;
/// The rows that a filter takes in one step, and its steps in one call.
constexpr Index lift = 8;
constexpr Index lifts_at_once = 64;

/// A part over `lift` rows at a time, which spares the states between. Its own states are the
/// output in the rows just passed, and then the part's, padded to whole vectors.
compiler::Basis lifted(const compiler::Plant::Part& part, Index output) {
  const Index states = part.states();
  const Index inputs = part.B.cols();
  const Index size = lift + (states + 3) / 4 * 4;
  // As x(t + j) = [A^j, A^(j-1) B, ..., B, 0, ...]·[x(t); v(t); ...], a row at a time.
  Rows now = Rows::Identity(states, states + lift * inputs);
  Rows next(now.rows(), now.cols());
  Rows whole = Rows::Zero(size, now.cols());
  for (Index j = 0; j < lift; ++j, now.swap(next)) {
    next.setZero();
    for (Index k = 0; k < states; ++k) {
      whole.row(j) += part.C(output, k) * now.row(k);
      for (Index i = 0; i < states; ++i) next.row(i) += part.A(i, k) * now.row(k);
    }
    whole.row(j).segment(states + j * inputs, inputs) = part.D.row(output);
    next.middleCols(states + j * inputs, inputs) = part.B;
  }
  whole.middleRows(lift, states) = now;
  compiler::Basis basis{Matrix::Zero(size, size), whole.rightCols(lift * inputs)};
  basis.A.middleCols(lift, states) = whole.leftCols(states);
  return basis;
}

}  // namespace

Simulation::Simulation(const Dataset& dataset, std::shared_ptr<const compiler::Plant> known,
                       Index number, bool is_level_given)
    : data(&dataset),
      plant(std::move(known)),
      output(number),
      has_level(is_level_given),
      level(has_level ? plant->offset[output] : dataset.outputs[output].mean) {
  const SignalStatistics& measured = dataset.outputs[output];
  const bool all_at_rest = std::ranges::all_of(dataset.segments, &Segment::at_rest);
  const double unsettled =
      unsettled_reach * (measured.highest - measured.lowest + std::abs(measured.mean - level));
  std::vector<double> rates;
  Index free = 0;
  Index ends = 0;
  for (const compiler::Plant::Part& whole : plant->parts) {
    std::optional<Growth> growth = Growth::of(whole, dataset.longest_segment);
    // Paths that share a mode share its start.
    const auto is_its = [&](double rate) { return std::abs(rate - growth->rate()) < 1e-9; };
    if (growth && std::ranges::none_of(rates, is_its))
      growth_rate += rates.emplace_back(growth->rate()) / static_cast<double>(plant->offset.size());
    if (whole.C.row(output).isZero(0) && whole.D.row(output).isZero(0)) continue;
    if (growth) ends += whole.states();
    const compiler::Plant::Part& part =
        growth ? growths_.emplace_back(std::move(*growth)).remainder() : whole;
    Path& path = paths_.emplace_back(Path{&part, compiler::Filter(lifted(part, output)),
                                          Vector::Zero(part.states()), unsettled,
                                          1e-9 * whole.C.row(output).norm() + 1e-100});
    if (all_at_rest || part.states() == 0) continue;
    free += part.states();
    if (const auto steady = compiler::steady_states({part.A, part.B})) {
      for (Index i = 0; i < plant->inputs; ++i)
        path.start += steady->col(i) * (dataset.inputs[i].mean - dataset.spec->inputs[i].rest);
      path.reach = start_reach *
                   (measured.highest - measured.lowest +
                    part.C.row(output).lazyProduct(*steady).cwiseAbs().dot(dataset.input_scale));
      // The level's column takes up a constant, and a large one would cost digits.
      if (!has_level) level -= part.C.row(output).dot(path.start);
    }
  }
  reaches.setConstant(free + ends, unsettled);
  if (free > 0) follow_frees(free);
  reaches = reaches.cwiseMax(1e-100);
  for (const Segment& segment : dataset.segments) courses.push_back(course(segment, false));
}

// Each is measured by its peak in the first block.
void Simulation::follow_frees(Index count) {
  std::vector<compiler::Filter> filters;
  for (const Path& path : paths_) {
    filters.emplace_back(compiler::Basis{path.part->A.transpose(), Matrix(path.start.size(), 0)},
                         path.part->C.row(output));
  }
  frees.resize(data->longest_segment, count);
  Index time = 0;
  for (bool alive = true; alive && time < frees.rows();) {
    auto block = frees.middleRows(time, std::min(block_rows, frees.rows() - time));
    alive = false;
    for (Index p = 0, k = 0; const Path& path : paths_) {
      filters[p++].run(Rows(block.rows(), 0), block.middleCols(k, path.start.size()));
      for (const Index end = k + path.start.size(); k < end; ++k) {
        if (time == 0)
          reaches[k] = path.reach / std::max(block.col(k).cwiseAbs().maxCoeff(), path.faint);
        alive = alive || reaches[k] * std::abs(block(block.rows() - 1, k)) > 1e-9 * path.reach;
      }
    }
    time += block.rows();
  }
  frees.conservativeResize(time, Eigen::NoChange);
}

/// Rows past the segment's end are 0.
void Simulation::read(const Segment& segment, Index time, bool squares, Rows& inputs) const {
  const Index count = std::clamp<Index>(segment.end - time, 0, inputs.rows());
  inputs.bottomRows(inputs.rows() - count).setZero();
  for (Index i = 0; i < inputs.cols(); ++i) {
    const SignalStatistics& values = data->inputs[i];
    auto column = inputs.col(i).head(count);
    read_input(*data, segment, i, time, squares ? values.mean : data->spec->inputs[i].rest, column);
    if (!squares) continue;
    column = (column.array().square() - values.deviation * values.deviation) / data->input_scale[i];
  }
}

Simulation::Course Simulation::course(const Segment& segment, bool squares) const {
  const Index length = segment.end - segment.first;
  // A step shows the rows before it, so there is one step more.
  const Index steps = (segment.end - segment.begin + lift - 1) / lift + 1;
  const Index at_once = std::min(steps, lifts_at_once);
  Vector sum = Vector::Zero(steps * lift);
  Rows inputs(at_once * lift, plant->inputs);
  for (const Path& path : paths_) {
    compiler::Filter filter = path.forced;
    Rows states = Rows::Zero(at_once, lift + (path.start.size() + 3) / 4 * 4);
    if (!segment.at_rest && !squares) states.row(0).segment(lift, path.start.size()) = path.start;
    filter.restart(states.row(0));
    for (Index step = 0; step < steps; step += at_once) {
      const Index count = std::min(at_once, steps - step);
      read(segment, segment.begin + step * lift - path.part->delay, squares, inputs);
      filter.run(Rows::Map(inputs.data(), count, lift * inputs.cols()), states);
      for (Index k = 0; k < count; ++k)
        sum.segment<lift>((step + k) * lift) += states.row(k).head<lift>();
    }
  }
  Course result{sum.segment(lift + segment.first - segment.begin, length), Rows(length, 0)};
  for (const Growth& growth : growths_) {
    inputs.resize(length, Eigen::NoChange);
    read(segment, segment.first - growth.remainder().delay, squares, inputs);
    const Rows grown = growth.follow(inputs, output);
    result.response += grown.col(0);
    result.ends.conservativeResize(Eigen::NoChange, result.ends.cols() + grown.cols() - 1);
    result.ends.rightCols(grown.cols() - 1) = grown.rightCols(grown.cols() - 1);
  }
  return result;
}

}  // namespace ltlpc::runtime::physical
