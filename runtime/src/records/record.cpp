#include "ltlpc/runtime/record.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "grid.hpp"
#include "ltlpc/grammar/source.hpp"

namespace ltlpc::runtime {
namespace {

/// Sums of squares of anything smaller stay finite.
constexpr double largest_value = 1e100;

void require_in_range(const Record& record, const Rows& values, bool may_be_missed,
                      const auto& signals) {
  const auto bad = [&](double value) {
    return may_be_missed ? std::abs(value) > largest_value : !(std::abs(value) <= largest_value);
  };
  const double* const end = values.data() + values.size();
  const double* const found = std::find_if(values.data(), end, bad);
  if (found == end) return;
  const Index place = found - values.data();
  throw RecordError(fmt::format("{}: error: '{}' is {} in row {}; it must be a number within ±{}",
                                record.name, signals[place % values.cols()].name, *found,
                                place / values.cols() + 1, largest_value));
}

}  // namespace

Index Record::file_row(Index row) const {
  const Index listed = std::ssize(file_rows);
  if (row < listed) return file_rows[row];
  return row + (listed > 0 ? file_rows.back() + 1 - listed : 0);
}

void validate(const compiler::Specification& spec, const Record& record) {
  const auto require = [&](bool condition, std::string_view fault) {
    if (!condition) throw RecordError(fmt::format("{}: error: {}", record.name, fault));
  };
  require(record.rows() > 0, "the record has no rows");
  require(record.inputs.cols() == std::ssize(spec.inputs) &&
              record.outputs.cols() == std::ssize(spec.outputs),
          fmt::format("the record has {} input and {} output columns, but {} and {} are declared",
                      record.inputs.cols(), record.outputs.cols(), spec.inputs.size(),
                      spec.outputs.size()));
  require(record.outputs.rows() == record.rows(),
          fmt::format("the record has {} rows of inputs but {} of outputs", record.rows(),
                      record.outputs.rows()));
  Index previous = 0;
  for (const Index row : record.breaks) {
    require(previous < row && row < record.rows(),
            "the breaks must be rows of the record after the first, in rising order");
    previous = row;
  }
  require(!record.period || (*record.period > 0 && std::isfinite(*record.period)),
          "the period must be a positive number of seconds");
  require_in_range(record, record.inputs, false, spec.inputs);
  require_in_range(record, record.outputs, true, spec.outputs);
  require(!record.outputs.array().isNaN().all(), "every measurement in the record is missed");
}

bool same_numbers(const Record& a, const Record& b) {
  const auto same = [](const Rows& x, const Rows& y) {
    return x.rows() == y.rows() && x.cols() == y.cols() &&
           (x.array() == y.array() || (x.array().isNaN() && y.array().isNaN())).all();
  };
  return same(a.inputs, b.inputs) && same(a.outputs, b.outputs);
}

bool same_period(double first, double second) {
  return std::abs(first - second) <= 0.03 * std::max(first, second);
}

std::optional<double> common_period(std::span<const Record> records,
                                    std::optional<double> declared) {
  std::optional<double> period = declared;
  std::string origin = "the specification";
  for (const Record& record : records) {
    if (period && record.period && !same_period(*period, *record.period)) {
      throw RecordError(
          fmt::format("{}:1: error: the period is {:.4g} s here, but {:.4g} s in {}; {}",
                      grammar::printable(record.name), *record.period, *period, origin,
                      reader::period_advice(*record.period, *period)));
    }
    if (period) continue;
    period = record.period;
    origin = grammar::printable(record.name);
  }
  return period;
}

compiler::Specification timed(compiler::Specification spec, std::span<const Record> records) {
  spec.set_period(common_period(records, spec.records.sample_period()));
  return spec;
}

}  // namespace ltlpc::runtime
