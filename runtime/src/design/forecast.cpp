#include "design/forecast.hpp"

#include <algorithm>
#include <cmath>

#include "decide/loop/drawn_loop.hpp"
#include "identify/information/whitened_posterior.hpp"
#include "ltlpc/runtime/free_signals.hpp"

namespace ltlpc::runtime {
namespace {

/// Draws × rows × parameters for one pass over the draws. Of 64, none may pass a bound.
constexpr Index forecast_work = 10'000'000;
constexpr Index fewest_draws = 64;
constexpr Index most_draws = 1024;
constexpr Index lots = 16;

/// A learned plant meets the conditions of one of its runs again.
const learned::Plant::Run& run_of(const learned::Plant& plant, Index draw) {
  return plant.runs[draw % std::ssize(plant.runs)];
}

/// With no record of them, the recorded disturbances may stay at either end of their ranges.
Rows extreme_disturbances(const compiler::Specification& spec, Index rows) {
  const std::vector<Index> recorded = recorded_disturbances(spec);
  if (recorded.empty()) return {};
  const Index bits = std::min<Index>(std::ssize(recorded), 4);
  Rows moves = Rows::Zero(rows << bits, std::ssize(spec.seen().inputs));
  for (Index k = 0; const Index f : recorded) {
    const compiler::Input& input = spec.seen().inputs[f];
    for (Index t = 0; t < moves.rows(); ++t)
      moves(t, f) = ((t / rows >> k % bits) % 2 == 0 ? input.lower : input.upper) - input.rest;
    ++k;
  }
  return moves;
}

}  // namespace

Forecast::Forecast(const compiler::Specification& spec, const Identified& plant, Index rows,
                   Index period, solver::Execution execution)
    : spec_(spec),
      rest_(spec.seen().rest()),
      execution_(std::move(execution)),
      period_(period),
      weather_((plant.records->empty() ? extreme_disturbances(spec, std::min<Index>(rows, 1024))
                                       : expected_disturbances(spec, *plant.records))
                   .replicate(2, 1)) {
  Index parameters = std::ssize(spec.parameters);
  for (const Identified::Block& block : plant.blocks)
    parameters += block.members.front().parameters() + 1;
  // The plants of a sample are not independent, so more of them would add little.
  const Index most = plant.is_sample() || spec.loop ? most_draws / 2 : most_draws;
  const Index count = std::clamp(forecast_work / (rows * parameters), fewest_draws, most);
  compiler::is_rewired(spec) ? draw_loops(spec, plant, count) : draw_plants(spec, plant, count);
}

void Forecast::draw_plants(const compiler::Specification& spec, const Identified& plant,
                           Index count) {
  for (const Identified::Block& block : plant.blocks) {
    aftermath_ = std::max(aftermath_, settling_of(block, 1 - experiment_risk, 0.1));
    memory_ = std::max(memory_, settling_of(block, 0.99, 1e-7));
  }
  levels_.resize(count, std::ssize(spec.outputs));
  for (Index k = 0; k < count; ++k) {
    DrawnPlant drawn = numbered_plant(plant, k, execution_.seed);
    if (!plant.is_learned()) levels_.row(k) = plants_.emplace_back(drawn.plant(0)).offset;
    for (Index o = 0; o < std::ssize(drawn.outputs); ++o)
      levels_(k, o) =
          drawn.parameters[o](Eigen::indexing::last, 0) + run_of(*drawn.outputs[o], k).level;
    if (plant.is_learned()) learned_.push_back(std::move(drawn));
  }
  for (compiler::Plant& own : plants_) own.offset.setZero();
}

void Forecast::draw_loops(const compiler::Specification& spec, const Identified& plant,
                          Index count) {
  aftermath_ = memory_ = compiler::forever;
  const bool closed = spec.loop->is_closed();
  for (Index k = 0; k < count; ++k) {
    // Draws take turns at the runs, and at the linear plants that curves lie between.
    const Runs runs = runs_of(spec, numbered_plant(plant, k, execution_.seed));
    const std::vector<compiler::Plant>& faces = runs[k % std::ssize(runs)];
    compiler::ClosedLoop loop(spec, spec.loop->controller,
                              faces[k / std::ssize(runs) % std::ssize(faces)]);
    if (closed && !loop.stability().stable) {
      unstable_ += 1 / static_cast<double>(count);
    } else if (!closed || loop.overrun(Vector::Zero(rest_.size())) == 0) {
      loops_.push_back(std::move(loop));
    }
  }
  levels_.resize(std::ssize(loops_), spec.loop->signals);
  for (Index k = 0; k < draws(); ++k) levels_.row(k) = loops_[k].rest();
}

Rows Forecast::with_aftermath(const Rows& moves) const {
  constexpr Index always_followed = 256;
  // All repeats but the last, which may end at rest.
  const Index repeated = moves.rows() - 2 * period_;
  const bool repeats =
      repeated > memory_ && moves.topRows(repeated) == moves.middleRows(period_, repeated);
  const Index skipped = repeats ? (repeated - memory_) / period_ * period_ : 0;
  const Index kept = moves.rows() - skipped;
  const Index after = std::min(aftermath_, std::max(kept / 2, always_followed));
  Rows result = Rows::Zero(kept + after, moves.cols());
  result.topRows(kept) = moves.bottomRows(kept);
  return result;
}

Rows Forecast::swings(Index draw, const Rows& moves, bool limited) const {
  if (!plants_.empty()) return plants_[draw].outputs(moves);
  Rows result = Rows::Constant(moves.rows(), levels_.cols(), NAN);
  if (!loops_.empty()) {
    const Rows found = loops_[draw].follow({moves, {}, {}, limited}, {moves.rows()}).swings;
    result.topRows(found.rows()) = found;
    return result;
  }
  for (Index o = 0; const learned::Plant* own : learned_[draw].outputs) {
    const Vector parameters = learned_[draw].parameters[o];
    result.col(o++) = run_of(*own, draw).gain *
                      (own->output(parameters, moves).array() - parameters(Eigen::indexing::last));
  }
  return result;
}

Rows Forecast::each(Index columns, const std::function<Vector(Index)>& row) const {
  Rows result(draws(), columns);
  execution_.for_each(lots, [&](std::size_t lot) {
    for (auto draw = static_cast<Index>(lot); draw < draws(); draw += lots)
      result.row(draw) = row(draw);
  });
  // What has overflowed is past any bound.
  return result.array().isNaN().select(HUGE_VAL, result);
}

std::vector<ExpectedRange> Forecast::ranges(const Rows& inputs) const {
  const Rows moves = with_aftermath(inputs.rowwise() - rest_.transpose());
  const Index outputs = levels_.cols();
  const auto extremes = [&](const Rows& values) {
    Vector both(2 * outputs);
    both << -values.colwise().minCoeff().transpose(), values.colwise().maxCoeff().transpose();
    return values.hasNaN() ? Vector::Constant(2 * outputs, NAN) : both;
  };
  const Rows ends = each(2 * outputs, [&](Index draw) {
    Vector own = extremes(swings(draw, moves).rowwise() + levels_.row(draw));
    if (weather_.size() > 0)
      own += extremes(swings(draw, weather_).bottomRows(weather_.rows() / 2));
    return own;
  });
  const auto beyond = static_cast<Index>(experiment_risk * static_cast<double>(draws()));
  std::vector<ExpectedRange> result;
  for (Index o = 0; o < outputs; ++o) {
    result.push_back(
        {-ranked_value(ends.col(o), beyond), ranked_value(ends.col(outputs + o), beyond)});
  }
  for (Index o = std::ssize(spec_.outputs), k = 0; o < outputs; ++o) {
    const compiler::Input& input = spec_.inputs[spec_.loop->controlled[k++]];
    result[o] = {std::max(result[o].lowest, input.lower), std::min(result[o].highest, input.upper)};
  }
  return result;
}

double ranked_value(Vector values, Index above) {
  std::nth_element(values.begin(), values.begin() + above, values.end(), std::greater{});
  return values[above];
}

}  // namespace ltlpc::runtime
