#include <fmt/format.h>

#include <cmath>

#include "ltlpc/grammar/spelling.hpp"
#include "ltlpc/runtime/description.hpp"
#include "ltlpc/runtime/summary.hpp"

namespace ltlpc::runtime {

Validation validation(const compiler::Specification& spec, const Identified& plant, Record record) {
  const std::optional<double> period = plant.summary.period;
  if (period && record.period && !same_period(*period, *record.period)) {
    throw RecordError(fmt::format(
        "{}: error: the period is {:.4g} s here, but {:.4g} s in the records that the plant was "
        "learned from; put all on one, as with `records(resample = {:.4g} s)`",
        grammar::printable(record.name), *record.period, *period,
        std::max(*period, *record.period)));
  }
  for (const Record& used : *plant.records) {
    if (!same_numbers(record, used)) continue;
    throw RecordError(fmt::format(
        "{}: error: the plant was learned from these very numbers, in {}, so they cannot test it; "
        "validate on another record",
        grammar::printable(record.name), grammar::ticked(used.name)));
  }
  FittedRecord fitted = fitted_record(spec, plant, record);
  const Index outputs = record.outputs.cols();
  Validation result{
      {}, std::move(fitted.outputs), Vector(outputs), Vector(outputs), Vector(outputs)};
  for (Index o = 0; o < outputs; ++o) {
    const Eigen::ArrayXd errors = fitted.residuals.col(o);
    const auto known = !errors.isNaN();
    const auto mean = [&](const Eigen::ArrayXd& values) {
      return known.select(values, 0).sum() / static_cast<double>(known.count());
    };
    const Eigen::ArrayXd measured = record.outputs.col(o);
    const double variance = mean((measured - mean(measured)).square());
    const auto fit = [&](double bias) {
      return variance > 0 ? 1 - std::sqrt(mean((errors - bias).square()) / variance) : NAN;
    };
    result.biases[o] = mean(errors);
    result.fits[o] = fit(0);
    result.unbiased_fits[o] = fit(result.biases[o]);
  }
  result.record = std::move(record);
  return result;
}

}  // namespace ltlpc::runtime
