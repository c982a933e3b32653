#include "identify/physical/likelihood.hpp"

#include <algorithm>
#include <cmath>
#include <list>

#include "identify/declared/mixture.hpp"
#include "identify/kernels.hpp"
#include "identify/physical/growth.hpp"
#include "ltlpc/compiler/filter.hpp"

namespace ltlpc::runtime::physical {
namespace {

/// The columns of an output's regression. The free responses follow them.
constexpr Index level_column = 0;
constexpr Index response_column = 1;
constexpr Index residual_column = 2;
constexpr Index shared_columns = 3;

/// An unknown start may show this many times as large as the output moves, or as the inputs could
/// move it; and more where the plant has no steady state to be near.
constexpr double start_reach = 2;
constexpr double unsettled_reach = 30;
/// Noise below this share of an output's size is lost in the rounding of a sum of squares.
constexpr double least_noise = 1e-5;

/// Runs the parts of a plant that reach one output through a dataset, a block at a time.
class Simulation {
 public:
  Simulation(const Dataset& data, const compiler::Plant& plant, Index output, bool has_level)
      : data_(data),
        output_(output),
        level_(has_level ? plant.offset[output] : data.outputs[output].mean) {
    const SignalStatistics& measured = data.outputs[output];
    const bool all_at_rest = std::ranges::all_of(data.segments, &Segment::at_rest);
    unsettled_ =
        unsettled_reach * (measured.highest - measured.lowest + std::abs(measured.mean - level_));
    std::vector<double> rates;
    for (const compiler::Plant::Part& whole : plant.parts) {
      std::optional<Growth> growth = Growth::of(whole, data.longest_segment);
      // Paths that share a mode share its start.
      const auto is_its = [&](double rate) { return std::abs(rate - growth->rate()) < 1e-9; };
      if (growth && std::ranges::none_of(rates, is_its))
        growth_rate_ +=
            rates.emplace_back(growth->rate()) / static_cast<double>(plant.offset.size());
      if (whole.C.row(output).isZero(0) && whole.D.row(output).isZero(0)) continue;
      if (growth) ends_ += whole.states();
      const compiler::Plant::Part& part =
          growth ? growths_.emplace_back(std::move(*growth)).remainder() : whole;
      Path& path = paths_.emplace_back(Path{&part, compiler::Filter({part.A, part.B}),
                                            Vector::Zero(part.states()), unsettled_,
                                            1e-9 * whole.C.row(output).norm() + 1e-100});
      if (all_at_rest || part.states() == 0) continue;
      free_ += part.states();
      if (const auto steady = compiler::steady_states({part.A, part.B})) {
        for (Index i = 0; i < plant.inputs; ++i)
          path.start += steady->col(i) * (data.inputs[i].mean - data.spec->inputs[i].rest);
        path.reach = start_reach *
                     (measured.highest - measured.lowest +
                      part.C.row(output).lazyProduct(*steady).cwiseAbs().dot(data.input_scale));
        // The level's column takes up a constant, and a large one would cost digits.
        if (!has_level) level_ -= part.C.row(output).dot(path.start);
      }
    }
  }

  /// What is taken from the measurements besides the response.
  [[nodiscard]] double level() const { return level_; }
  [[nodiscard]] Index free_columns() const { return free_ + ends_; }
  /// This output's share of Σ log |pole| over the plant's growing modes.
  [[nodiscard]] double growth_rate() const { return growth_rate_; }
  /// Whether a segment has weights of its own for those columns.
  [[nodiscard]] bool has_start(const Segment& segment) const {
    return !segment.at_rest || ends_ > 0;
  }

  /// Calls visit(rows, time, count, starting) for the rows of a segment that are used, up to `end`.
  /// The free responses' weights have deviation 1. With `squares`, the inputs are squared.
  void run(const Segment& segment, Index end, bool squares, const auto& visit) {
    Rows rows = Rows::Zero(std::min(block_rows, end - segment.begin),
                           padded(shared_columns + free_columns()));
    std::vector<compiler::Filter> frees;
    for (Path& path : paths_) {
      path.forced.restart(segment.at_rest || squares ? Vector::Zero(path.start.size())
                                                     : path.start);
      if (segment.at_rest) continue;
      frees.emplace_back(compiler::Basis{path.part->A.transpose(), Matrix(path.start.size(), 0)},
                         path.part->C.row(output_));
    }
    std::vector<Rows> grown;
    for (const Growth& growth : growths_) {
      read(segment, segment.first - growth.remainder().delay, segment.end - segment.first, squares);
      grown.push_back(growth.follow(inputs_, output_));
    }
    bool starting = !segment.at_rest && free_ > 0;
    Vector scales;
    for (Index time = segment.begin, count = 0; time < end; time += count) {
      count = std::min(block_rows, (time < segment.first ? segment.first : end) - time);
      respond(segment, time, count, squares);
      if (time < segment.first) continue;
      for (Index column = shared_columns + free_; const Rows& own : grown) {
        const auto block = own.middleRows(time - segment.first, count);
        response_ += block.col(0);
        rows.block(0, column, count, own.cols() - 1) = unsettled_ * block.rightCols(own.cols() - 1);
        column += own.cols() - 1;
      }
      rows.col(level_column).head(count).setOnes();
      rows.col(response_column).head(count) = response_;
      rows.col(residual_column).head(count) =
          (segment.record->outputs.col(output_).segment(time, count) - response_).array() - level_;
      auto free = rows.block(0, shared_columns, count, free_);
      const bool alive = starting && fill_free(frees, scales, free);
      if (!starting && ends_ > 0) free.setZero();
      visit(rows, time, count, starting || ends_ > 0);
      if (starting && !alive) free.setZero();
      starting = alive;
    }
  }

 private:
  struct Path {
    const compiler::Plant::Part* part;
    compiler::Filter forced;
    /// An unknown start is about the steady state under the mean inputs.
    Vector start;
    double reach = 0;
    /// A free response below this is rounding.
    double faint = 0;
  };

  void read(const Segment& segment, Index time, Index count, bool squares) {
    inputs_.resize(count, std::ssize(data_.inputs));
    for (Index i = 0; i < inputs_.cols(); ++i) {
      const SignalStatistics& values = data_.inputs[i];
      auto column = inputs_.col(i);
      read_input(data_, segment, i, time, squares ? values.mean : data_.spec->inputs[i].rest,
                 column);
      if (!squares) continue;
      column =
          (column.array().square() - values.deviation * values.deviation) / data_.input_scale[i];
    }
  }

  void respond(const Segment& segment, Index time, Index count, bool squares) {
    response_.setZero(count);
    for (Path& path : paths_) {
      const compiler::Plant::Part& part = *path.part;
      read(segment, time - part.delay, count, squares);
      for (Index i = 0; i < inputs_.cols(); ++i) {
        if (part.D(output_, i) != 0) response_ += part.D(output_, i) * inputs_.col(i);
      }
      states_.resize(count, part.states());
      path.forced.run(inputs_, states_);
      for (Index k = 0; k < part.states(); ++k) {
        if (part.C(output_, k) != 0) response_ += part.C(output_, k) * states_.col(k);
      }
    }
  }

  /// Each C·A^t is scaled by its peak in the first block. Returns whether anything is left of them.
  bool fill_free(std::vector<compiler::Filter>& frees, Vector& scales,
                 Eigen::Ref<Rows> free) const {
    const bool is_first = scales.size() == 0;
    scales.resize(free_);
    bool alive = false;
    for (Index p = 0, k = 0; const Path& path : paths_) {
      frees[p++].run(Rows(free.rows(), 0), free.middleCols(k, path.start.size()));
      for (const Index end = k + path.start.size(); k < end; ++k) {
        if (is_first)
          scales[k] = path.reach / std::max(free.col(k).cwiseAbs().maxCoeff(), path.faint);
        free.col(k) *= scales[k];
        alive = alive || std::abs(free(free.rows() - 1, k)) > 1e-9 * path.reach;
      }
    }
    return alive;
  }

  const Dataset& data_;
  Index output_;
  double level_;
  std::vector<Path> paths_;
  std::list<Growth> growths_;
  /// The columns for the start, and for the growing modes' end.
  Index free_ = 0;
  Index ends_ = 0;
  double unsettled_ = 0;
  double growth_rate_ = 0;
  Rows inputs_;
  Rows states_;
  Vector response_;
};

/// A plant, and the most probable level and starts that go with it.
struct Fitted {
  const Dataset* data;
  std::shared_ptr<const compiler::Plant> plant;
  Index output;
  bool has_level;
  double shift;
  /// For each segment with an unknown start in turn.
  Rows starts;

  void operator()(const Stretch& stretch, bool bend, const Account::Visitor& visit) const {
    const Segment& segment = data->segments[stretch.segment];
    Simulation simulation(*data, *plant, output, has_level);
    const Index place = std::count_if(data->segments.data(), &segment, [&](const Segment& own) {
      return simulation.has_start(own);
    });
    Vector bent = Vector::Zero(bend ? stretch.to - segment.first : 0);
    if (bend) {
      simulation.run(
          segment, stretch.to, true, [&](const Rows& rows, Index time, Index count, bool) {
            bent.segment(time - segment.first, count) = rows.col(response_column).head(count);
          });
    }
    Vector residuals;
    // The free responses are scaled by a whole first block.
    const Index end = std::max(stretch.to, std::min(segment.first + block_rows, segment.end));
    simulation.run(
        segment, end, false, [&](const Rows& rows, Index time, Index whole, bool starting) {
          const Index first = std::max(time, stretch.from);
          const Index count = std::min(time + whole, stretch.to) - first;
          if (count <= 0) return;
          const auto own = rows.middleRows(first - time, count);
          residuals = own.col(residual_column).array() - shift;
          for (Index k = 0; starting && k < starts.cols(); ++k)
            residuals -= starts(place, k) * own.col(shared_columns + k);
          visit({first, residuals, bend ? bent.segment(first - segment.first, count) : bent.head(0),
                 own.leftCols(has_level ? 0 : 1)});
        });
  }
};

Account account_of(const Fitted& fitted, const Colour& colour, double variance, double least) {
  const compiler::Plant& plant = *fitted.plant;
  Account account{fitted.data,
                  fitted.output,
                  colour,
                  variance,
                  least,
                  std::vector<Index>(plant.inputs),
                  Vector::Zero(plant.inputs),
                  fitted.has_level ? 0 : 1,
                  std::nullopt,
                  fitted};
  for (const compiler::Plant::Part& part : plant.parts) {
    if (part.delay == 0) account.feedthrough += part.D.row(fitted.output);
    for (Index i = 0; i < plant.inputs; ++i) {
      const bool acts = part.D(fitted.output, i) != 0 ||
                        (!part.B.col(i).isZero(0) && !part.C.row(fitted.output).isZero(0));
      if (acts) account.delays[i] = std::max(account.delays[i], part.delay);
    }
  }
  return account;
}

/// Integrates the starts, the level and the noise's variance out of one colour's sums.
Explanation integrated(GramSums sums, Fitted fitted, const Simulation& simulation,
                       const Colour& colour) {
  const double centre = simulation.level();
  const Dataset& data = *fitted.data;
  const SignalStatistics& measured = data.outputs[fitted.output];
  const auto& noise = data.spec->noise;
  const double size = std::hypot(measured.deviation, fitted.has_level ? measured.mean - centre : 0);
  const double least =
      std::max({std::pow(least_noise * size, 2), std::pow(1e-13 * measured.mean, 2), 1e-200});
  const bool known = noise && noise->variance;
  const double freedom = static_cast<double>(measured.count) - (fitted.has_level ? 0 : 1);
  const double rounding = 1e-13 * sums.gram.shared(residual_column, residual_column);
  const Index first = sums.gram.corner();
  const Index last = first + residual_column;

  Explanation result{.variance = known ? std::max((*noise->variance)[fitted.output], least)
                                       : least + 1e-4 * size * size,
                     .growth_rate = simulation.growth_rate()};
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
    deviations = Vector::Constant(first, 1 / std::sqrt(result.variance));
    log_determinant = sums.gram.integrate_starts(deviations, work);
    if (!fitted.has_level) log_determinant += eliminate(work, first, first + 1).log_product;
    if (!known) result.variance = std::max(work(last, last), rounding) / freedom + least;
  }
  result.log_weight = weight(std::max(work(last, last), rounding));
  if (!fitted.has_level) {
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
  Simulation simulation(data, *plant, output, has_level);
  std::vector<GramBuilder> builders;
  builders.reserve(colours.size());
  for (const Colour& colour : colours)
    builders.emplace_back(colour, shared_columns, simulation.free_columns(), data.spacing[output]);
  Rows copy;
  for (const Segment& segment : data.segments) {
    simulation.run(segment, segment.end, false, [&](Rows& rows, Index, Index count, bool starting) {
      for (GramBuilder& builder : builders)
        builder.add(&builder == &builders.back() ? rows : copy = rows, count, starting);
    });
    for (GramBuilder& builder : builders) builder.end_stretch(simulation.has_start(segment));
  }
  std::vector<Explanation> result;
  for (std::size_t c = 0; c < colours.size(); ++c) {
    result.push_back(integrated(builders[c].sums(), {&data, plant, output, has_level, 0},
                                simulation, colours[c]));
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
