#pragma once

#include <nlohmann/json.hpp>

#include "ltlpc/runtime/identified.hpp"

// The stored form of each value in a saved plant. To change one is to make a new version of the
// format, and to go on reading the old.
namespace nlohmann {

/// A list of none or one, since null stands for NaN.
template <class Value>
struct adl_serializer<std::optional<Value>> {
  static void to_json(json& form, const std::optional<Value>& value) {
    form = value ? json::array({*value}) : json::array();
  }
  static void from_json(const json& form, std::optional<Value>& value) {
    value = form.empty() ? std::nullopt : std::optional(form.at(0).get<Value>());
  }
};

/// The numbers of rows and columns, and then the entries in the matrix's own order.
template <int columns, int order>
struct adl_serializer<Eigen::Matrix<double, Eigen::Dynamic, columns, order>> {
  using Table = Eigen::Matrix<double, Eigen::Dynamic, columns, order>;

  static void to_json(json& form, const Table& table) {
    json::array_t list{table.rows(), table.cols()};
    list.insert(list.end(), table.data(), table.data() + table.size());
    form = std::move(list);
  }
  static void from_json(const json& form, Table& table) {
    const int height = form.at(0);
    const int width = form.at(1);
    const auto count = static_cast<Eigen::Index>(height) * width;
    if (std::min(height, width) < 0 || count + 2 != std::ssize(form) ||
        (columns == 1 && width != 1))
      throw std::invalid_argument("a matrix does not have its size");
    table.resize(height, width);
    std::transform(form.begin() + 2, form.end(), table.data(),
                   [](const json& entry) { return entry.get<double>(); });
  }
};

}  // namespace nlohmann

namespace ltlpc::solver {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Gaussian, mean, factor)
}  // namespace ltlpc::solver

namespace ltlpc::runtime::learned {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Branch, kind, input, delay, time_constant, second_lag, period,
                                   gain)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Curve, low, high, coefficients)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Plant::Run, gain, level)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Plant, branches, actuators, sensor, runs)
}  // namespace ltlpc::runtime::learned

namespace ltlpc::runtime {

static_assert(static_cast<int>(Cause::agreement) == 11, "findings are stored by their numbers");

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Treatment, kind, count, subject)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Record, inputs, outputs, name, breaks, period, setpoints,
                                   late_start, start_time, file_rows, treatments)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Repeat, name, original)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RowSpan, record, first, last)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Finding, check, status, output, input, size, reference, rows,
                                   parameter)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NoiseModel, ar, variance)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PathSummary::Mode, branch, share)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PathSummary, gain, delay, settling_time, steps, modes, slopes,
                                   slowest_shown, fastest_shown, doubt)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OutputSummary, paths, noise_level, fit, lowest, highest,
                                   longest_lag, slopes, run_gains, levels, set_aside, tones, trend,
                                   load_steps)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TestedRange, lower, upper, levels)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ParameterSummary, quantiles, informed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Summary, outputs, inputs, period, parameters)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Identified::Component, weight, member, parameters)

}  // namespace ltlpc::runtime
