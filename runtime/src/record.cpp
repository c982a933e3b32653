#include "ltlpc/runtime/record.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "ltlpc/grammar/source.hpp"

namespace ltlpc::runtime {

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
          fmt::format("{}:1: error: the period is {:.4g} s here, but {:.4g} s in {}; resample the "
                      "records to one "
                      "period, or name the time columns' units, as in \"time (ms)\"",
                      grammar::printable(record.name), *record.period, *period, origin));
    }
    if (period) continue;
    period = record.period;
    origin = grammar::printable(record.name);
  }
  return period;
}

}  // namespace ltlpc::runtime
