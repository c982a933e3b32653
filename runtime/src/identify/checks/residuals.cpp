#include "identify/checks/residuals.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "identify/kernels.hpp"
#include "identify/whitener.hpp"
#include "ltlpc/compiler/physical_model.hpp"

namespace ltlpc::runtime {
namespace {

constexpr Index most_lags = 40;
constexpr Index most_lags_in_all = 480;

constexpr Index parts = 4;

/// Where the groups of Residuals begin among the columns, and the residual's own, which is last.
struct Groups {
  explicit Groups(const Account& account)
      : inputs(std::ssize(account.delays)),
        lags_each(std::min(
            {most_lags, most_lags_in_all / std::max<Index>(inputs, 1),
             account.data->outputs[account.output].count / std::max<Index>(5 * inputs, 1)})),
        curves(account.own),
        lags(curves + 3),
        levels(lags + 1 + inputs * lags_each),
        gains(levels + parts - 1),
        residual(gains + 2 * (parts - 1)) {}

  Index inputs;
  Index lags_each;
  Index curves;
  Index lags;
  Index levels;
  Index gains;
  Index residual;
};

/// Which part a row is in.
Index part_of(const Dataset& data, const Segment& segment, Index time) {
  const Record* const first = data.segments.front().record;
  const Index records = data.segments.back().record - first + 1;
  if (records == 1) return parts * time / segment.record->rows();
  return (segment.record - first) * std::min(parts, records) / records;
}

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
  Probe(const Account& account, const std::vector<bool>& controlled)
      : account_(account),
        controlled_(controlled),
        data_(*account.data),
        at_(account),
        whitener_(account.colour, padded(at_.residual + 1), data_.spacing[account.output]),
        sampler_(data_.outputs[account.output].count),
        rows_(Rows::Zero(block_rows, padded(at_.residual + 1))) {}

  void add(const Stretch& stretch, Rows& gram, ResidualSums& sums) {
    const Segment& segment = data_.segments[stretch.segment];
    whitener_.restart();
    previous_ = level_ = std::nan("");
    account_.run(stretch, true, [&](const Account::Block& block) {
      const ResidualSums own = summed(block, stretch.segment);
      sums += own;
      const double weight = sampler_.weight(own.squares);
      if (weight == 0) {
        whitener_.restart();
        level_ = std::nan("");
        return;
      }
      fill_own(segment, block);
      fill_lags(segment, block);
      const Index count = whitener_.run(rows_, block.residuals.size(), at_.residual);
      if (weight != 1) rows_.topRows(count) *= std::sqrt(weight);
      add_gram(rows_, count, at_.residual + 1, gram);
    });
  }

 private:
  void fill_own(const Segment& segment, const Account::Block& block) {
    const Index count = block.residuals.size();
    const SignalStatistics& measured = data_.outputs[account_.output];
    const double scale = measured.deviation > 0 ? 1 / measured.deviation : 0;
    rows_.topLeftCorner(count, at_.curves) = block.own;
    rows_.block(0, at_.levels, count, at_.residual - at_.levels).setZero();
    for (Index t = 0; t < count; ++t) {
      rows_(t, at_.residual) = block.residuals[t];
      if (std::isnan(block.residuals[t])) continue;
      const double fitted =
          segment.record->outputs(block.time + t, account_.output) - block.residuals[t];
      const double level = std::clamp((fitted - measured.mean) * scale, -1e9, 1e9);
      const double change = level - std::exchange(level_, level);
      rows_.row(t).segment<4>(at_.curves) << level * level - 1, level * level * level,
          block.bent[t], 1;
      const Index part = part_of(data_, segment, block.time + t) - 1;
      if (part < 0) continue;
      rows_(t, at_.levels + part) = 1;
      rows_.row(t).segment<2>(at_.gains + 2 * part) << level, std::isnan(change) ? 0 : change;
    }
  }

  void fill_lags(const Segment& segment, const Account::Block& block) {
    const Index lags = at_.lags_each;
    recent_.resize(block.residuals.size() + lags - 1);
    for (Index i = 0; i < at_.inputs; ++i) {
      // After a long delay, the lags to look at are those around its end.
      const Index oldest = block.time -
                           std::max<Index>(controlled_[i] ? 1 : 0, account_.delays[i] - lags / 2) -
                           (lags - 1);
      read_input(data_, segment, i, oldest, data_.inputs[i].mean, recent_);
      for (Index t = 0; t < block.residuals.size(); ++t) {
        std::copy_n(recent_.data() + t, lags, &rows_(t, at_.lags + 1 + i * lags));
      }
    }
  }

  ResidualSums summed(const Account::Block& block, std::size_t segment) {
    ResidualSums sums{.segment = segment};
    const auto outputs = data_.segments[segment].record->outputs.col(account_.output);
    const double mean = data_.outputs[account_.output].mean;
    for (Index t = 0; t < block.residuals.size(); ++t) {
      const double value = block.residuals[t];
      if (std::isnan(value)) continue;
      ++sums.count;
      sums.total += value;
      sums.squares += value * value;
      const double measured = outputs[block.time + t] - mean;
      sums.measured += measured;
      sums.measured_squares += measured * measured;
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

  const Account& account_;
  const std::vector<bool>& controlled_;
  const Dataset& data_;
  Groups at_;
  Whitener whitener_;
  Sampler sampler_;
  Rows rows_;
  Vector recent_;
  /// The last residual, and the last fitted output in units of its deviation.
  double previous_ = 0;
  double level_ = 0;
};

}  // namespace

void ResidualSums::operator+=(const ResidualSums& other) {
  count += other.count;
  measured += other.measured;
  measured_squares += other.measured_squares;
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

Residuals examine_residuals(const Account& account, const std::vector<bool>& controlled,
                            const solver::Execution& execution) {
  const Groups at(account);
  const Index width = padded(at.residual + 1);
  const auto work = lots(*account.data, account.memory);
  std::vector<Rows> grams(work.size(), Rows::Zero(width, width));
  std::vector<ResidualSums> sums(work.size());
  execution.for_each(work.size(), [&](std::size_t i) {
    Probe probe(account, controlled);
    for (const Stretch& stretch : work[i]) probe.add(stretch, grams[i], sums[i]);
  });

  Residuals result;
  Rows gram = Rows::Zero(at.residual + 1, width);
  for (std::size_t i = 0; i < work.size(); ++i) {
    gram += grams[i].topRows(gram.rows());
    result.sums += sums[i];
  }
  double freedom = result.sums.count;
  result.own = take_share(gram, 0, at.curves, freedom);
  result.curves = take_share(gram, at.curves, at.lags, freedom);
  result.lags = take_share(gram, at.lags, at.levels, freedom);
  take_share(gram, at.levels, at.gains, freedom);
  result.parts = take_share(gram, at.gains, at.residual, freedom);

  const auto deviation = [&, count = std::max(1.0, result.sums.count)](double total,
                                                                       double squares) {
    return std::sqrt(std::max(0.0, squares / count - std::pow(total / count, 2)));
  };
  // Under drift, an unknown offset need not lie at the residuals' mean.
  const compiler::Specification& spec = *account.data->spec;
  const bool has_offset = spec.physical ? spec.physical->has_constant(account.output)
                                        : spec.model && spec.model->offset;
  result.deviation = deviation(has_offset ? 0 : result.sums.total, result.sums.squares);
  result.output_deviation = deviation(result.sums.measured, result.sums.measured_squares);
  return result;
}

}  // namespace ltlpc::runtime
