#include <algorithm>
#include <cmath>

#include "ltlpc/runtime/diagnostics.hpp"

namespace ltlpc::runtime {
namespace {

void centre(Vector& values) {
  double total = 0;
  double count = 0;
  for (const double value : values) {
    total += std::isnan(value) ? 0 : value;
    count += std::isnan(value) ? 0 : 1;
  }
  values.array() -= total / count;
}

/// One column of all records in a row, about its mean. Each segment has so many NaN before it that
/// no lag spans two.
Vector joined(const std::vector<Record>& records, Index apart, const auto& column_of) {
  Index end = 0;
  for (const Record& record : records)
    end += record.rows() + apart * (1 + std::ssize(record.breaks));
  Vector all = Vector::Constant(end, NAN);
  end = 0;
  for (std::size_t r = 0; r < records.size(); ++r) {
    auto next = records[r].breaks.begin();
    for (Index row = 0; const double value : column_of(r)) {
      const bool broken = next != records[r].breaks.end() && *next == row;
      end += broken || row == 0 ? apart : 0;
      next += broken ? 1 : 0;
      all[end++] = value;
      ++row;
    }
  }
  centre(all);
  return all;
}

/// What the noise model does not predict. Its prediction stands in for a value that is lacking.
Vector whitened(Vector values, const Vector& ar) {
  Vector past = Vector::Zero(ar.size());
  for (Index t = 0; t < values.size() && ar.size() > 0; ++t) {
    const double predicted = ar.dot(past);
    std::shift_right(past.data(), past.data() + past.size(), 1);
    past[0] = std::isnan(values[t]) ? predicted : values[t];
    values[t] -= predicted;
  }
  centre(values);
  return values;
}

/// Of joined columns, a block at a time, so that every lag finds the block in the cache.
Correlation correlation(const Vector& later, const Vector& earlier, Index lags) {
  constexpr Index block = 1024;
  Eigen::ArrayXd products = Eigen::ArrayXd::Zero(lags);
  Eigen::ArrayXd pairs = products;
  Eigen::Array2d squares = Eigen::Array2d::Zero();
  Eigen::Array2d counts = squares;
  for (Index first = lags; first < later.size(); first += block) {
    const Index length = std::min(block, later.size() - first);
    // The values, with 0 for what is not known; and 1 for what is.
    const auto take = [&](const Vector& all, Index before, Index side) {
      std::pair<Vector, Vector> part{all.segment(first - before, before + length),
                                     Vector::Ones(before + length)};
      auto& [values, known] = part;
      for (Index t = 0; t < values.size(); ++t) {
        if (std::isnan(values[t])) values[t] = known[t] = 0;
      }
      squares[side] += values.tail(length).squaredNorm();
      counts[side] += known.tail(length).sum();
      return part;
    };
    const auto [x, x_known] = take(later, 0, 0);
    const auto [y, y_known] = take(earlier, lags, 1);
    const bool whole = y_known.minCoeff() > 0;
    if (whole) pairs += x_known.sum();
    for (Index lag = 0; lag < lags; ++lag) {
      products[lag] += x.dot(y.segment(lags - lag, length));
      if (!whole) pairs[lag] += x_known.dot(y_known.segment(lags - lag, length));
    }
  }
  return {products / pairs / (squares / counts).sqrt().prod(), (2.576 / pairs.sqrt()).min(1.0)};
}

}  // namespace

ResidualCorrelations residual_correlations(const Identified& plant, std::span<const Rows> residuals,
                                           Index output, Index lags) {
  const std::vector<Record>& records = *plant.records;
  const Vector ar = plant.noise.empty() ? Vector() : plant.noise[output].ar;
  const Index apart = std::max(lags, ar.size());
  Vector own = joined(records, apart, [&](std::size_t r) { return residuals[r].col(output); });
  ResidualCorrelations result{correlation(own, own, lags)};
  const Vector white = whitened(std::move(own), ar);
  result.whitened = ar.size() > 0 ? correlation(white, white, lags) : result.own;
  for (Index i = 0; i < records.front().inputs.cols(); ++i) {
    Vector input = joined(records, apart, [&](std::size_t r) { return records[r].inputs.col(i); });
    result.inputs.push_back(correlation(white, whitened(std::move(input), ar), lags));
  }
  return result;
}

}  // namespace ltlpc::runtime
