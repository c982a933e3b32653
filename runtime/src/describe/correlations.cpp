#include <cmath>

#include "ltlpc/runtime/diagnostics.hpp"

namespace ltlpc::runtime {
namespace {

/// One column of all records in a row, with so many NaN between segments that no lag spans two.
Vector joined(const std::vector<Record>& records, Index apart, const auto& column_of) {
  std::vector<double> all;
  for (std::size_t r = 0; r < records.size(); ++r) {
    auto next = records[r].breaks.begin();
    for (Index row = 0; const double value : column_of(r)) {
      const bool broken = next != records[r].breaks.end() && *next == row;
      if (broken || row == 0) all.insert(all.end(), apart, NAN);
      next += broken ? 1 : 0;
      all.push_back(value);
      ++row;
    }
  }
  return Vector::Map(all.data(), std::ssize(all));
}

Vector centred(const Vector& values) {
  const auto lacking = values.array().isNaN();
  return values.array() - lacking.select(0, values).sum() / static_cast<double>((!lacking).count());
}

/// What the noise model does not predict. Its prediction stands in for a value that is lacking.
Vector whitened(Vector values, const Vector& ar) {
  Vector white = values = centred(values);
  values.head(ar.size()).setZero();
  for (Index t = ar.size(); t < values.size(); ++t) {
    const double predicted = ar.reverse().dot(values.segment(t - ar.size(), ar.size()));
    white[t] -= predicted;
    if (std::isnan(values[t])) values[t] = predicted;
  }
  return white;
}

Correlation correlation(const Vector& later, const Vector& earlier, Index lags) {
  // Standard scores, with 0 for what is not known; and 1 for what is.
  const auto scores = [](const Vector& values) {
    const auto lacking = values.array().isNaN();
    const Vector known = (!lacking).cast<double>();
    const Vector moves = lacking.select(0, centred(values));
    return std::pair{Vector(moves * std::sqrt(known.sum()) / moves.norm()), known};
  };
  const auto [x, x_known] = scores(later);
  const auto [y, y_known] = scores(earlier);
  Correlation result{Vector(lags), Vector(lags)};
  for (Index lag = 0; lag < lags; ++lag) {
    const Index length = x.size() - lag;
    const double pairs = x_known.tail(length).dot(y_known.head(length));
    result.values[lag] = x.tail(length).dot(y.head(length)) / pairs;
    result.bounds[lag] = std::min(2.576 / std::sqrt(pairs), 1.0);
  }
  return result;
}

}  // namespace

ResidualCorrelations residual_correlations(const Identified& plant, std::span<const Rows> residuals,
                                           Index output, Index lags) {
  const std::vector<Record>& records = *plant.records;
  const Vector ar = plant.noise.empty() ? Vector() : plant.noise[output].ar;
  const Index apart = std::max(lags, ar.size());
  const Vector own =
      joined(records, apart, [&](std::size_t r) { return residuals[r].col(output); });
  const Vector white = whitened(own, ar);
  ResidualCorrelations result{correlation(own, own, lags), correlation(white, white, lags)};
  for (Index i = 0; i < records.front().inputs.cols(); ++i) {
    const Vector input =
        joined(records, apart, [&](std::size_t r) { return records[r].inputs.col(i); });
    result.inputs.push_back(correlation(white, whitened(input, ar), lags));
  }
  return result;
}

}  // namespace ltlpc::runtime
