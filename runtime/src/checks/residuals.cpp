#include <algorithm>
#include <cmath>
#include <utility>

#include "checks/checks.hpp"
#include "inference/kernels.hpp"
#include "inference/whitener.hpp"

namespace ltlpc::runtime {
namespace {

constexpr Index most_lags = 40;
constexpr Index powers = 2;

/// A regression of the residuals on all that a right model would have left no trace of. Its columns
/// are the model's own, the powers, a constant, each input's lags, and the residual.
class Probe {
 public:
  struct Sums {
    Rows gram;
    double total = 0;
    double squares = 0;
    double products = 0;
    double pairs = 0;
  };

  Probe(const Task& task, const Explorer& explorer)
      : task_(task),
        fit_(explorer.fit()),
        colour_(explorer.colour()),
        inputs_(std::ssize(task.data.inputs)),
        lags_(std::min(most_lags, task.data.outputs[task.output].count / (5 * inputs_))) {}

  [[nodiscard]] const Structure& structure() const { return fit_.structure; }
  [[nodiscard]] Index own() const { return fit_.weights.size(); }
  [[nodiscard]] Index residual() const { return own() + powers + 1 + inputs_ * lags_; }

  [[nodiscard]] Sums gather(const std::vector<Stretch>& lot) const {
    const Index width = padded(residual() + 1);
    Sums sums{Rows::Zero(width, width)};
    Regressors regressors(task_.data, structure(), task_.output);
    Whitener whitener(colour_, width, task_.data.spacing[task_.output]);
    Rows rows = Rows::Zero(Regressors::block_rows, width);
    Vector fitted;
    for (const Stretch& stretch : lot) {
      whitener.restart();
      double previous = std::nan("");
      regressors.run(stretch, [&](const Regressors::Block& block) {
        fit_.outputs(block, stretch.segment, fitted);
        fill(block, fitted, rows);
        fill_lags(task_.data.segments[stretch.segment], block, rows);
        for (Index t = 0; t < block.count && !block.lead_in; ++t) {
          const double value = rows(t, residual());
          if (std::isnan(value)) continue;
          sums.total += value;
          sums.squares += value * value;
          const double product = value * std::exchange(previous, value);
          if (std::isnan(product)) continue;
          sums.products += product;
          ++sums.pairs;
        }
        const Index count = whitener.run(rows, block.count, residual());
        if (!block.lead_in) add_gram(rows, count, residual() + 1, sums.gram);
      });
    }
    return sums;
  }

 private:
  void fill(const Regressors::Block& block, const Vector& fitted, Rows& rows) const {
    const SignalStatistics& measured = task_.data.outputs[task_.output];
    const double scale = measured.deviation > 0 ? 1 / measured.deviation : 0;
    for (Index t = 0; t < block.count; ++t) {
      const double* const source = &block.rows(t, 0);
      double* const row = std::copy_n(source, own(), &rows(t, 0));
      const double level =
          std::clamp((fitted[t] + block.known[t] - measured.mean) * scale, -1e9, 1e9);
      row[0] = level * level - 1;
      row[1] = level * level * level;
      row[2] = 1;
      rows(t, residual()) = source[own()] - fitted[t];
    }
  }

  void fill_lags(const Segment& segment, const Regressors::Block& block, Rows& rows) const {
    Vector recent(block.count + lags_);
    for (Index i = 0; i < inputs_; ++i) {
      const auto values = segment.record->inputs.col(i);
      const double before =
          segment.at_rest ? task_.data.spec->inputs[i].rest : values[segment.begin];
      // After a long delay, the lags to look at are those around its end.
      const Index delay = std::ranges::find_if(structure().branches, [&](const Branch& branch) {
                            return i < branch.first_input + branch.inputs();
                          })->delay;
      const Index oldest = block.time - std::max<Index>(0, delay - lags_ / 2) - (lags_ - 1);
      for (Index k = 0; k < block.count + lags_ - 1; ++k) {
        recent[k] =
            (oldest + k < segment.begin ? before : values[oldest + k]) - task_.data.inputs[i].mean;
      }
      for (Index t = 0; t < block.count; ++t) {
        rows.row(t).segment(own() + powers + 1 + i * lags_, lags_) = recent.segment(t, lags_);
      }
    }
  }

  const Task& task_;
  Fit fit_;
  Colour colour_;
  Index inputs_;
  Index lags_;
};

}  // namespace

Residuals examine_residuals(const Task& task, const Explorer& explorer) {
  const Probe probe(task, explorer);
  const auto work = lots(task.data, probe.structure());
  std::vector<Probe::Sums> parts(work.size());
  task.execution.for_each(work.size(), [&](std::size_t i) { parts[i] = probe.gather(work[i]); });

  const Index last = probe.residual();
  const auto count = static_cast<double>(task.data.outputs[task.output].count);
  Rows gram = Rows::Zero(last + 1, padded(last + 1));
  Residuals result;
  for (const Probe::Sums& part : parts) {
    gram += part.gram.topRows(last + 1);
    result.mean += part.total / count;
    result.variance += part.squares / count;
    result.covariance += part.products;
    result.pairs += part.pairs;
  }
  result.covariance /= std::max(1.0, result.pairs);
  double freedom = count;
  const auto share = [&](Index first, Index end) {
    const double before = std::max(0.0, gram(last, last));
    const auto terms = static_cast<double>(eliminate(gram, first, end).rank);
    freedom -= terms;
    return Residuals::Share{before, std::max(0.0, gram(last, last)), terms, freedom};
  };
  result.own = share(0, probe.own());
  result.powers = share(probe.own(), probe.own() + powers);
  result.lags = share(probe.own() + powers, last);
  return result;
}

}  // namespace ltlpc::runtime
