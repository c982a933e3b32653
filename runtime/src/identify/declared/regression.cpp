#include "identify/declared/regression.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "identify/kernels.hpp"
#include "identify/whitener.hpp"

namespace ltlpc::runtime {

void Fit::outputs(const Regressors::Block& block, std::size_t segment, Vector& result) const {
  const auto rows = block.rows.topRows(block.count);
  result.noalias() = rows.leftCols(weights.size()) * weights;
  if (block.starting && starts[segment].size() > 0) {
    result.noalias() +=
        rows.middleCols(weights.size() + 1, starts[segment].size()) * starts[segment];
  }
}

void Fit::residuals(const Regressors::Block& block, std::size_t segment, Vector& result) const {
  outputs(block, segment, result);
  result = block.rows.col(weights.size()).head(block.count) - result;
}

Regression::Regression(const Dataset& data, Structure structure, Index output, Colour colour,
                       const solver::Execution& execution)
    : data_(&data),
      structure_(std::move(structure)),
      output_(output),
      colour_(std::move(colour)),
      centre_(centre_of(data, structure_, output)),
      gram_{Rows::Zero(structure_.weights() + 1, structure_.weights() + 1)} {
  const auto work = lots(data, structure_.memory);
  std::vector<Sums> sums(work.size());
  execution.for_each(work.size(), [&](std::size_t i) { sums[i] = gather(work[i]); });
  Rows& shared = gram_.shared;
  std::vector<double> starts;
  for (const Sums& part : sums) {
    shared.triangularView<Eigen::Upper>() += part.gram.topLeftCorner(shared.rows(), shared.cols());
    log_determinant_ += part.log_determinant;
    for (const auto& [segment, products] : part.starts) {
      started_.push_back(segment);
      starts.insert(starts.end(), products.data(), products.data() + products.size());
    }
  }
  gram_.starts =
      Rows::Map(starts.data(), std::ssize(started_) * structure_.states(), structure_.columns());
  // Elimination allows for the rounding of one start only.
  if (started_.size() > 1) shared.diagonal() *= 1 + rounding(structure_.columns());
  if (!shared.allFinite()) {
    throw solver::LimitError(fmt::format("the model's response to the records of '{}' overflows",
                                         data.spec->outputs[output].name));
  }
}

Regression::Sums Regression::gather(const std::vector<Stretch>& lot) const {
  const Index kept = structure_.weights() + 1;
  const Index free = structure_.states();
  const Index width = padded(kept + free);
  Sums sums{Rows::Zero(padded(kept), padded(kept))};
  Regressors regressors(*data_, structure_, output_);
  Whitener whitener(colour_, width, data_->spacing[output_]);
  Rows wide;
  for (const Stretch& stretch : lot) {
    whitener.restart();
    bool started = false;
    regressors.run(stretch, [&](const Regressors::Block& block) {
      const Index count = whitener.run(block.rows, block.count, kept - 1);
      const double log_determinant = whitener.take_log_determinant();
      if (block.lead_in || count == 0) return;
      sums.log_determinant += log_determinant;
      if (!block.starting) {
        add_gram(block.rows, count, kept, sums.gram);
        return;
      }
      if (!std::exchange(started, true)) wide.setZero(width, width);
      add_gram(block.rows, count, kept + free, wide);
    });
    if (!started) continue;
    sums.gram.topLeftCorner(kept, kept) += wide.topLeftCorner(kept, kept);
    Rows products(free, free + kept);
    products << wide.block(kept, kept, free, free), wide.block(0, kept, kept, free).transpose();
    sums.starts.push_back({stretch.segment, std::move(products)});
  }
  return sums;
}

double Regression::least_variance() const {
  const SignalStatistics& values = data_->outputs[output_];
  const double size = std::hypot(values.deviation, values.mean - centre_.output);
  return std::max({std::pow(1e-7 * size, 2), std::pow(1e-15 * values.mean, 2), 1e-200});
}

std::optional<double> Regression::known_variance() const {
  const auto& noise = data_->spec->noise;
  if (!noise || !noise->variance) return std::nullopt;
  return std::max((*noise->variance)[output_], least_variance());
}

Fit Regression::fit(const Vector& weights, const Vector& start_deviations) const {
  Fit result{centred({weights, Matrix(weights.size(), 0)}).mean,
             std::vector<Vector>(data_->segments.size())};
  const Rows starts = gram_.best_starts(start_deviations, result.weights);
  for (Index s = 0; s < starts.rows(); ++s) result.starts[started_[s]] = starts.row(s);
  return result;
}

solver::Gaussian Regression::shifted(solver::Gaussian weights, double sign) const {
  if (structure_.model.offset) return weights;
  const Index offset = weights.mean.size() - 1;
  weights.mean[offset] += sign * (centre_.columns.dot(weights.mean) - centre_.output);
  weights.factor.row(offset) += sign * (centre_.columns.transpose() * weights.factor).eval();
  return weights;
}

solver::Gaussian Regression::centred(solver::Gaussian weights) const {
  return shifted(std::move(weights), 1);
}

solver::Gaussian Regression::in_plant_units(solver::Gaussian weights) const {
  return shifted(std::move(weights), -1);
}

}  // namespace ltlpc::runtime
