#include "identify/residuals.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "identify/kernels.hpp"
#include "identify/whitener.hpp"

namespace ltlpc::runtime {
namespace {

constexpr Index most_lags = 40;
constexpr Index most_lags_in_all = 480;

/// Where the groups of Residuals begin among the columns, and the residual's own, which is last.
struct Columns {
  Columns(const Task& task, const Structure& structure)
      : lags_each(std::min({most_lags, most_lags_in_all / structure.inputs(),
                            task.data.outputs[task.output].count / (5 * structure.inputs())})),
        curves(structure.weights()),
        lags(curves + 2 + std::ssize(structure.branches)),
        residual(lags + 1 + structure.inputs() * lags_each) {}

  Index lags_each;
  Index curves;
  Index lags;
  Index residual;
};

/// Picks the blocks of a long record that enter that regression, evenly and in proportion to their
/// residuals, so that a short bad stretch is not missed. A quarter of a million rows settle any
/// share that matters.
class Sampler {
 public:
  explicit Sampler(Index count) : rate_((1 << 18) / static_cast<double>(count)) {}

  /// For the next block, with this sum of squares: 0 to skip it, or how many blocks it stands for.
  double weight(double squares) {
    if (rate_ >= 1) return 1;
    squares_ += squares;
    ++blocks_;
    const double relative = squares_ > 0 ? squares * blocks_ / squares_ : 1;
    const double chance = std::min(1.0, std::max(rate_, 0.02) * (1 + relative) / 2);
    credit_ += chance;
    if (credit_ < 1) return 0;
    credit_ -= 1;
    return 1 / chance;
  }

 private:
  double rate_;
  double squares_ = 0;
  double blocks_ = 0;
  double credit_ = 0.5;
};

/// Makes the rows of that regression for one lot, and sums them.
class Probe {
 public:
  Probe(const Task& task, const Fit& fit, const Colour& colour)
      : task_(task),
        fit_(fit),
        at_(task, fit.structure),
        regressors_(task.data, fit.structure, task.output),
        whitener_(colour, padded(at_.residual + 1), task.data.spacing[task.output]),
        sampler_(task.data.outputs[task.output].count),
        rows_(Rows::Zero(Regressors::block_rows, padded(at_.residual + 1))),
        states_(Regressors::block_rows, fit.structure.states()) {}

  void add(const Stretch& stretch, Rows& gram, ResidualSums& sums) {
    const Segment& segment = task_.data.segments[stretch.segment];
    whitener_.restart();
    bent_.clear();
    for (const Branch& branch : fit_.structure.branches) bent_.emplace_back(branch.basis);
    previous_ = std::nan("");
    regressors_.run(stretch, [&](const Regressors::Block& block) {
      fit_.residuals(block, stretch.segment, residuals_);
      run_bent(segment, block);
      if (block.lead_in) return;
      const ResidualSums own = summed(block, stretch.segment);
      sums += own;
      const double weight = sampler_.weight(own.squares);
      if (weight == 0) {
        whitener_.restart();
        return;
      }
      fill_own(block);
      fill_lags(segment, block);
      const Index count = whitener_.run(rows_, block.count, at_.residual);
      if (weight != 1) rows_.topRows(count) *= std::sqrt(weight);
      add_gram(rows_, count, at_.residual + 1, gram);
    });
  }

 private:
  void fill_own(const Regressors::Block& block) {
    const SignalStatistics& measured = task_.data.outputs[task_.output];
    const double scale = measured.deviation > 0 ? 1 / measured.deviation : 0;
    rows_.topLeftCorner(block.count, at_.curves) =
        block.rows.topLeftCorner(block.count, at_.curves);
    for (Index t = 0; t < block.count; ++t) {
      const double fitted = block.rows(t, at_.curves) + block.known[t] - residuals_[t];
      const double level = std::clamp((fitted - measured.mean) * scale, -1e9, 1e9);
      rows_(t, at_.curves) = level * level - 1;
      rows_(t, at_.curves + 1) = level * level * level;
      rows_(t, at_.lags) = 1;
      rows_(t, at_.residual) = residuals_[t];
    }
    Index state = 0;
    Index column = at_.curves + 2;
    for (const Branch& branch : fit_.structure.branches) {
      rows_.col(column++).head(block.count).noalias() =
          states_.block(0, state, block.count, branch.states()) *
          fit_.weights.segment(state, branch.states());
      state += branch.states();
    }
  }

  /// The states under the inputs' squares.
  void run_bent(const Segment& segment, const Regressors::Block& block) {
    Index state = 0;
    for (std::size_t b = 0; b < bent_.size(); ++b) {
      const Branch& branch = fit_.structure.branches[b];
      squares_.resize(block.count, branch.inputs());
      for (Index i = 0; i < branch.inputs(); ++i) {
        const Index input = branch.first_input + i;
        const SignalStatistics& values = task_.data.inputs[input];
        recent_.resize(block.count);
        read_input(task_.data, segment, input, block.time - branch.delay, values.mean, recent_);
        squares_.col(i) = (recent_.array().square() - values.deviation * values.deviation) *
                          (1 / task_.data.input_scale[input]);
      }
      bent_[b].run(squares_, states_.middleCols(state, branch.states()));
      state += branch.states();
    }
  }

  void fill_lags(const Segment& segment, const Regressors::Block& block) {
    const Index lags = at_.lags_each;
    recent_.resize(block.count + lags - 1);
    auto branch = fit_.structure.branches.begin();
    for (Index i = 0; i < fit_.structure.inputs(); ++i) {
      while (i >= branch->first_input + branch->inputs()) ++branch;
      // After a long delay, the lags to look at are those around its end.
      const Index oldest = block.time - std::max<Index>(0, branch->delay - lags / 2) - (lags - 1);
      read_input(task_.data, segment, i, oldest, task_.data.inputs[i].mean, recent_);
      for (Index t = 0; t < block.count; ++t) {
        std::copy_n(recent_.data() + t, lags, &rows_(t, at_.lags + 1 + i * lags));
      }
    }
  }

  ResidualSums summed(const Regressors::Block& block, std::size_t segment) {
    ResidualSums sums{.segment = segment};
    for (Index t = 0; t < block.count; ++t) {
      const double value = residuals_[t];
      if (std::isnan(value)) continue;
      sums.total += value;
      sums.squares += value * value;
      if (std::abs(value) > sums.largest) {
        sums.largest = std::abs(value);
        sums.row = block.time + t;
      }
      const double product = value * std::exchange(previous_, value);
      if (std::isnan(product)) continue;
      sums.products += product;
      ++sums.pairs;
    }
    return sums;
  }

  const Task& task_;
  const Fit& fit_;
  Columns at_;
  Regressors regressors_;
  Whitener whitener_;
  std::vector<compiler::Filter> bent_;
  Sampler sampler_;
  Rows rows_;
  Rows states_;
  Rows squares_;
  Vector residuals_;
  Vector recent_;
  double previous_ = 0;
};

}  // namespace

void ResidualSums::operator+=(const ResidualSums& other) {
  total += other.total;
  squares += other.squares;
  products += other.products;
  pairs += other.pairs;
  if (other.largest <= largest) return;
  largest = other.largest;
  segment = other.segment;
  row = other.row;
}

Residuals::Share take_share(Rows& gram, Index first, Index end, double& freedom) {
  const Index last = gram.rows() - 1;
  const double before = std::max(0.0, gram(last, last));
  const auto terms = static_cast<double>(eliminate(gram, first, end).rank);
  freedom -= terms;
  return {before, std::max(0.0, gram(last, last)), terms, freedom};
}

std::vector<Vector> residuals_by_segment(const Task& task, const Fit& fit) {
  std::vector<Vector> result;
  Regressors regressors(task.data, fit.structure, task.output);
  Vector residuals;
  for (std::size_t s = 0; s < task.data.segments.size(); ++s) {
    const Segment& segment = task.data.segments[s];
    Vector& series =
        result.emplace_back(Vector::Constant(segment.end - segment.first, std::nan("")));
    regressors.run({s, segment.first, segment.end}, [&](const Regressors::Block& block) {
      fit.residuals(block, s, residuals);
      for (Index t = std::max<Index>(0, segment.first - block.time); t < block.count; ++t) {
        series[block.time + t - segment.first] = residuals[t];
      }
    });
  }
  return result;
}

Residuals examine_residuals(const Task& task, const Explorer& explorer) {
  const Fit fit = explorer.fit();
  const Columns at(task, fit.structure);
  const Index width = padded(at.residual + 1);
  const auto work = lots(task.data, fit.structure);
  std::vector<Rows> grams(work.size(), Rows::Zero(width, width));
  std::vector<ResidualSums> sums(work.size());
  task.execution.for_each(work.size(), [&](std::size_t i) {
    Probe probe(task, fit, explorer.colour());
    for (const Stretch& stretch : work[i]) probe.add(stretch, grams[i], sums[i]);
  });

  Residuals result;
  Rows gram = Rows::Zero(at.residual + 1, width);
  for (std::size_t i = 0; i < work.size(); ++i) {
    gram += grams[i].topRows(gram.rows());
    result.sums += sums[i];
  }
  auto freedom = static_cast<double>(task.data.outputs[task.output].count);
  result.own = take_share(gram, 0, at.curves, freedom);
  result.curves = take_share(gram, at.curves, at.lags, freedom);
  result.lags = take_share(gram, at.lags, at.residual, freedom);
  return result;
}

}  // namespace ltlpc::runtime
