#include "identify/declared/regression.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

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
      centre_(centre_of(data, structure_, output)) {
  const auto work = lots(data, structure_.memory);
  const GramBuilder blank(colour_, structure_.weights() + 1, structure_.states(),
                          data.spacing[output]);
  std::vector<GramBuilder> builders(work.size() + 1, blank);
  std::vector<std::vector<std::size_t>> started(work.size());
  execution.for_each(work.size(), [&](std::size_t i) {
    Regressors regressors(data, structure_, output);
    for (const Stretch& stretch : work[i]) {
      regressors.run(stretch, [&](const Regressors::Block& block) {
        builders[i].add(block.rows, block.count, block.starting, block.lead_in);
      });
      if (builders[i].end_stretch()) started[i].push_back(stretch.segment);
    }
  });
  for (std::size_t i = 0; i < work.size(); ++i) {
    builders.back().add(builders[i]);
    started_.append_range(started[i]);
  }
  sums_ = builders.back().sums();
  if (!sums_.gram.shared.allFinite()) {
    throw solver::LimitError(fmt::format("the model's response to the records of '{}' overflows",
                                         data.spec->outputs[output].name));
  }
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
  const Rows starts = sums_.gram.best_starts(start_deviations, result.weights);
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
