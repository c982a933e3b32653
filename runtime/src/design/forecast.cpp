#include "design/forecast.hpp"

#include <algorithm>
#include <cmath>

#include "identify/information/whitened_posterior.hpp"
#include "ltlpc/solver/sampling.hpp"

namespace ltlpc::runtime {
namespace {

/// Draws × rows × parameters for one pass over the draws. Of 64, none may pass a bound.
constexpr Index forecast_work = 10'000'000;
constexpr Index fewest_draws = 64;
constexpr Index most_draws = 1024;
constexpr Index lots = 16;

}  // namespace

Forecast::Forecast(const compiler::Specification& spec, const Identified& plant, Index rows,
                   solver::Execution execution)
    : rest_(spec.rest()), execution_(std::move(execution)) {
  solver::Distribution laws;
  Index parameters = 0;
  for (const Identified::Block& block : plant.blocks) {
    auto& components = laws.emplace_back().components;
    for (const auto& [weight, member, law] : block.components) components.push_back({weight, law});
    parameters += block.members.front().parameters() + 1;
    memory_ = std::max(memory_, settling_of(block, 1 - experiment_risk, 0.1));
  }
  // The plants of a sample are not independent, so more of them would add little.
  const Index most = plant.blocks.front().members.size() > 1 ? most_draws / 2 : most_draws;
  const Index count = std::clamp(forecast_work / (rows * parameters), fewest_draws, most);
  levels_.resize(count, std::ssize(spec.outputs));
  for (const solver::Draw& draw : solver::draw(laws, execution_.seed, 0, count)) {
    const std::size_t number = parts_.size();
    std::vector<Part>& parts = parts_.emplace_back();
    Index output = 0;
    for (std::size_t b = 0; b < plant.blocks.size(); ++b) {
      const Identified::Block& block = plant.blocks[b];
      const Member& member = block.members[block.components[draw.components[b]].member];
      Part& part = parts.emplace_back(
          Part{&member, draw.parameters[b],
               member.outputs(draw.parameters[b], rest_.transpose(), rest_, {})});
      if (const learned::Plant* own = member.learned())
        part.run = own->runs[number % own->runs.size()];
      levels_.row(static_cast<Index>(number)).segment(output, member.outputs()) =
          part.offsets.array() + part.run.level;
      output += member.outputs();
    }
  }
}

Rows Forecast::with_aftermath(const Rows& moves) const {
  constexpr Index always_followed = 256;
  const Index after = std::min(memory_, std::max(moves.rows() / 2, always_followed));
  Rows result = Rows::Zero(moves.rows() + after, moves.cols());
  result.topRows(moves.rows()) = moves;
  return result;
}

Rows Forecast::swings(Index draw, const Rows& moves) const {
  Rows result(moves.rows(), levels_.cols());
  Index output = 0;
  for (const auto& [member, parameters, offsets, run] : parts_[draw]) {
    const Rows outputs = member->outputs(parameters, moves, Vector::Zero(rest_.size()), {});
    result.middleCols(output, outputs.cols()) = run.gain * (outputs.rowwise() - offsets);
    output += outputs.cols();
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
  const Rows ends = each(2 * outputs, [&](Index draw) {
    const Rows values = swings(draw, moves).rowwise() + levels_.row(draw);
    Vector own(2 * outputs);
    own << -values.colwise().minCoeff().transpose(), values.colwise().maxCoeff().transpose();
    return own;
  });
  const auto beyond = static_cast<Index>(experiment_risk * static_cast<double>(draws()));
  std::vector<ExpectedRange> result;
  for (Index o = 0; o < outputs; ++o) {
    result.push_back(
        {-ranked_value(ends.col(o), beyond), ranked_value(ends.col(outputs + o), beyond)});
  }
  return result;
}

double ranked_value(Vector values, Index above) {
  std::nth_element(values.begin(), values.begin() + above, values.end(), std::greater{});
  return values[above];
}

}  // namespace ltlpc::runtime
