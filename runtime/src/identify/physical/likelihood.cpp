#include "identify/physical/likelihood.hpp"

#include <algorithm>
#include <cmath>

#include "identify/declared/mixture.hpp"
#include "identify/kernels.hpp"
#include "identify/physical/simulation.hpp"

namespace ltlpc::runtime::physical {
namespace {

/// The columns of an output's regression. The free responses follow them.
constexpr Index level_column = 0;
constexpr Index response_column = 1;
constexpr Index residual_column = 2;
constexpr Index shared_columns = 3;

/// Noise below this share of an output's size is lost in the rounding of a sum of squares.
constexpr double least_noise = 1e-5;

/// Writes the regression's rows of a segment, from its row `from` on. Returns whether any free
/// response shows in them.
bool fill_rows(const Simulation& simulation, std::size_t number, Index from, Index count,
               Rows& rows) {
  const Segment& segment = simulation.data->segments[number];
  const auto& [response, ends] = simulation.courses[number];
  const Rows& frees = simulation.frees;
  const auto measured =
      segment.record->outputs.col(simulation.output).tail(segment.record->rows() - segment.first);
  const double level = simulation.level;
  for (Index t = 0; t < count; ++t) {
    const double own = response[from + t];
    rows(t, level_column) = 1;
    rows(t, response_column) = own;
    rows(t, residual_column) = measured[from + t] - own - level;
  }
  const Index shown = segment.at_rest ? 0 : std::clamp<Index>(frees.rows() - from, 0, count);
  if (shown + ends.cols() == 0) return false;
  for (Index k = 0; k < frees.cols(); ++k) {
    auto column = rows.col(shared_columns + k).head(count);
    if (shown > 0) column.head(shown) = frees.col(k).segment(from, shown);
    column.tail(count - shown).setZero();
  }
  if (ends.cols() > 0)
    rows.block(0, shared_columns + frees.cols(), count, ends.cols()) = ends.middleRows(from, count);
  return true;
}

/// A plant, and the most probable level and starts that go with it.
struct Fitted {
  std::shared_ptr<const Simulation> simulation;
  double shift = 0;
  /// For each segment with an unknown start in turn.
  Rows starts;

  void operator()(const Stretch& stretch, bool bend, const Account::Visitor& visit) const {
    const std::vector<Segment>& segments = simulation->data->segments;
    const Segment& segment = segments[stretch.segment];
    const Index place = std::count_if(
        segments.data(), &segment, [&](const Segment& own) { return simulation->has_start(own); });
    const Vector bent = bend ? simulation->bent(segment) : Vector();
    Rows rows(block_rows, shared_columns + simulation->reaches.size());
    Vector residuals;
    for (Index time = stretch.from; time < stretch.to; time += block_rows) {
      const Index from = time - segment.first;
      const Index count = std::min(block_rows, stretch.to - time);
      const bool starting = fill_rows(*simulation, stretch.segment, from, count, rows);
      const auto own = rows.topRows(count);
      residuals = own.col(residual_column).array() - shift;
      for (Index k = 0; starting && k < starts.cols(); ++k)
        residuals -= starts(place, k) * own.col(shared_columns + k);
      visit({time, residuals, bend ? bent.segment(from, count) : bent.head(0),
             own.leftCols(simulation->has_level ? 0 : 1)});
    }
  }
};

Account account_of(const Fitted& fitted, const Colour& colour, double variance, double least) {
  const Simulation& simulation = *fitted.simulation;
  const compiler::Plant& plant = *simulation.plant;
  Account account{simulation.data,
                  simulation.output,
                  colour,
                  variance,
                  least,
                  std::vector<Index>(plant.inputs),
                  Vector::Zero(plant.inputs),
                  simulation.has_level ? 0 : 1,
                  std::nullopt,
                  fitted};
  for (const compiler::Plant::Part& part : plant.parts) {
    if (part.delay == 0) account.feedthrough += part.D.row(simulation.output);
    for (Index i = 0; i < plant.inputs; ++i) {
      const bool acts = part.D(simulation.output, i) != 0 ||
                        (!part.B.col(i).isZero(0) && !part.C.row(simulation.output).isZero(0));
      if (acts) account.delays[i] = std::max(account.delays[i], part.delay);
    }
  }
  return account;
}

/// Integrates the starts, the level and the noise's variance out of one colour's sums.
Explanation integrated(GramSums sums, Fitted fitted, const Colour& colour) {
  const Simulation& simulation = *fitted.simulation;
  const double centre = simulation.level;
  const Dataset& data = *simulation.data;
  const SignalStatistics& measured = data.outputs[simulation.output];
  const auto& noise = data.spec->noise;
  const double size =
      std::hypot(measured.deviation, simulation.has_level ? measured.mean - centre : 0);
  const double least =
      std::max({std::pow(least_noise * size, 2), std::pow(1e-13 * measured.mean, 2), 1e-200});
  const bool known = noise && noise->variance;
  const double freedom = static_cast<double>(measured.count) - (simulation.has_level ? 0 : 1);
  const double rounding = 1e-13 * sums.gram.shared(residual_column, residual_column);
  const Index first = sums.gram.corner();
  const Index last = first + residual_column;

  Explanation result{.variance = known ? std::max((*noise->variance)[simulation.output], least)
                                       : least + 1e-4 * size * size,
                     .growth_rate = simulation.growth_rate};
  Rows work;
  Vector deviations;
  double log_determinant = 0;
  // A prior on a growing mode's start is that much thinner on its end.
  const double log_prior = colour.log_prior - result.growth_rate * static_cast<double>(data.rows);
  const auto weight = [&](double squares) {
    return log_prior -
           (sums.log_determinant + log_determinant +
            (known ? squares / result.variance : freedom * std::log(squares / freedom + least))) /
               2;
  };
  // The starts' prior is in units of the noise, which a first round finds.
  for (int round = known || first == 0 ? 1 : 0; round < 2; ++round) {
    deviations = simulation.reaches.head(first) / std::sqrt(result.variance);
    log_determinant = sums.gram.integrate_starts(deviations, work);
    if (!simulation.has_level) log_determinant += eliminate(work, first, first + 1).log_product;
    if (!known) result.variance = std::max(work(last, last), rounding) / freedom + least;
  }
  result.log_weight = weight(std::max(work(last, last), rounding));
  if (!simulation.has_level) {
    fitted.shift = work(first, last) / work(first, first);
    const double student = known ? 1 : freedom / (freedom - 2);
    result.linear = {
        Vector::Constant(1, centre + fitted.shift),
        Matrix::Constant(1, 1, std::sqrt(student * result.variance) / work(first, first))};
  }
  eliminate(work, first + response_column, last);
  result.shape_weight = weight(std::max(work(last, last), rounding));
  result.account = [=, gram = std::move(sums.gram), variance = result.variance]() mutable {
    fitted.starts = gram.best_starts(deviations, Eigen::Vector2d(fitted.shift, 0));
    return account_of(fitted, colour, variance, least);
  };
  return result;
}

}  // namespace

std::vector<Explanation> explain(const Dataset& data,
                                 const std::shared_ptr<const compiler::Plant>& plant, Index output,
                                 bool has_level, std::span<const Colour> colours) {
  const auto simulation = std::make_shared<const Simulation>(data, plant, output, has_level);
  const Index free = simulation->reaches.size();
  Rows rows = Rows::Zero(std::min(block_rows, data.longest_segment), padded(shared_columns + free));
  std::vector<Explanation> result;
  for (const Colour& colour : colours) {
    GramBuilder builder(colour, shared_columns, free, data.spacing[output]);
    for (std::size_t s = 0; s < data.segments.size(); ++s) {
      const Index length = data.segments[s].end - data.segments[s].first;
      for (Index from = 0; from < length; from += block_rows) {
        const Index count = std::min(block_rows, length - from);
        builder.add(rows, count, fill_rows(*simulation, s, from, count, rows));
      }
      builder.end_stretch(simulation->has_start(data.segments[s]));
    }
    result.push_back(integrated(builder.sums(), {simulation}, colour));
  }
  return result;
}

std::vector<Explanation> explain(const Dataset& data, const compiler::Model& model, Index output,
                                 std::span<const Colour> colours) {
  const Structure structure(model.for_output(output), data);
  std::vector<Explanation> result;
  for (const Colour& colour : colours) {
    const auto weighed =
        std::make_shared<const Weighed>(weigh(data, structure, output, colour, {}, {.threads = 1}));
    const Setting& setting = heaviest(weighed->settings);
    const auto account = [weighed] {
      Account own = weighed->account();
      own.run = [weighed, run = own.run](const auto&... arguments) { run(arguments...); };
      return own;
    };
    result.push_back({weighed->log_weight, weighed->log_weight, setting.variance, 0,
                      merged(scaled_components({weighed.get(), 1})), account});
  }
  return result;
}

Vector whitened_residuals(const Account& account) {
  const Dataset& data = *account.data;
  Whitener whitener(account.colour, padded(1), data.spacing[account.output]);
  Rows rows = Rows::Zero(block_rows, padded(1));
  Vector errors(data.outputs[account.output].count);
  Index filled = 0;
  for (std::size_t s = 0; s < data.segments.size(); ++s) {
    whitener.restart();
    account.run({s, data.segments[s].first, data.segments[s].end}, false,
                [&](const Account::Block& block) {
                  rows.col(0).head(block.residuals.size()) = block.residuals;
                  const Index count = whitener.run(rows, block.residuals.size(), 0);
                  errors.segment(filled, count) = rows.col(0).head(count);
                  filled += count;
                });
  }
  // What has overflowed reads as missed.
  errors.tail(errors.size() - filled).setConstant(NAN);
  return errors;
}

}  // namespace ltlpc::runtime::physical
