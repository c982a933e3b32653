#include "gaps.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace ltlpc::runtime::reader {
namespace {

/// A change by less than this share of an input's range is no move.
constexpr double still_share = 0.05;

/// The readings that a silence follows: a step well above the usual one and those around it, by
/// more than their jitter, and which the next does not make up for.
std::vector<std::size_t> silences(const std::vector<double>& times, double usual, double period) {
  constexpr std::size_t around = 9;
  const double shortest = quantile(some_steps(times), 0.1);
  const double factor = 1 + std::max(0.5, 2 * (1 - shortest / usual));
  const auto pace = [&](std::size_t begin, std::size_t end) {
    if (end > times.size() || end < begin + around) return 0.0;
    return quantile(some_steps(std::span(times).subspan(begin, end - begin)), 0.25);
  };
  std::vector<std::size_t> found;
  for (std::size_t i = 0; i + 1 < times.size(); ++i) {
    const double step = times[i + 1] - times[i];
    if (step <= factor * usual || step - usual < period / 2) continue;
    const auto made_up = [&](std::size_t first) {
      return first < times.size() - 2 && times[first + 2] - times[first] < 2.5 * usual;
    };
    const double local =
        std::max(pace(i - std::min(i, around), i + 1), pace(i + 1, i + 2 + around));
    if (step > factor * local && !made_up(i) && !made_up(i - 1)) found.push_back(i);
  }
  return found;
}

/// The share of a series' steps that are the usual one.
double regular_share(const Series& series) {
  const std::vector<double> steps = some_steps(series.times);
  const auto is_usual = [&](double step) { return std::abs(step / series.usual_step - 1) < 0.25; };
  return static_cast<double>(std::ranges::count_if(steps, is_usual)) /
         static_cast<double>(steps.size());
}

/// Whether an input is read on a schedule, and not only when it changes.
bool is_polled(const Series& input, const Series& clock) {
  if (10 * input.size() >= 9 * clock.size()) return input.size() > 1;
  std::vector<double> values = input.values;
  const bool repeats = 10 * std::ranges::unique(values).size() > values.size();
  return input.size() > (repeats ? 8 : 20) && regular_share(input) >= (repeats ? 0.6 : 0.95);
}

/// An output that is logged only on change often moves by its resolution, and never repeats itself
/// unless an input moved. Its silence then says that nothing happened.
bool is_logged_on_change(const Series& output, const std::vector<Series>& inputs) {
  const Eigen::Map<const Eigen::ArrayXd> values(output.values.data(), std::ssize(output));
  const auto changes = (values.tail(values.size() - 1) - values.head(values.size() - 1)).abs();
  if (changes.size() < 10 || regular_share(output) > 0.98) return false;
  const double resolution = (changes > 0).select(changes, HUGE_VAL).minCoeff();
  const Index least = (changes > 0 && changes < 1.1 * resolution).count();
  if (least < 5 || 10 * least < changes.size()) return false;
  std::size_t repeats = 0;
  for (std::size_t i = 1; i < output.size(); ++i) {
    const auto moves = [&](const Series& input) {
      const std::size_t count = input.count_until(output.times[i]);
      return count > 1 && input.values[count - 1] != input.values[count - 2] &&
             input.times[count - 1] > output.times[i - 1];
    };
    repeats += output.values[i] == output.values[i - 1] && std::ranges::none_of(inputs, moves);
  }
  return 100 * repeats < output.size();
}

/// How restless an input is.
struct Habits {
  Habits(const Series& input, double rest) {
    const auto [lowest, highest] = std::ranges::minmax(input.values);
    still = still_share * (std::fmax(highest, rest) - std::fmin(lowest, rest));
    double level = input.values.front();
    for (double before = NAN; const double value : input.values) {
      if (std::abs(value - level) <= still) continue;
      ++moves;
      returns += std::abs(value - before) <= still ? 1 : 0;
      before = std::exchange(level, value);
    }
  }

  /// With m moves expected in a silence, and a share q of moves that undo the last, it went and
  /// came back with a chance of about q·m²/2. An eighth is taken as "may well have".
  [[nodiscard]] bool may_have_returned(double share_of_record) const {
    return std::pow(moves * share_of_record, 2) * returns / moves > 0.25;
  }

  double still = 0;
  /// Counted from 1, since what did not happen while it was watched still can.
  double moves = 1;
  double returns = 1;
};

}  // namespace

Series::Series(const Table& table, const Rows& signals, Index column) {
  for (Index row = 0; row < table.rows(); ++row) {
    const double value = column < signals.cols() ? signals(row, column) : 0;
    if (std::isnan(value)) continue;
    if (times.empty() || table.times[row] > times.back()) {
      times.push_back(table.times[row]);
      values.push_back(value);
      rows.push_back(row);
    } else {
      ++superseded;
      values.back() = value;
      rows.back() = row;
    }
  }
  usual_step = quantile(some_steps(times), 0.5);
}

Series::Series(const Table& table) : Series(table, Rows(), 0) {}

std::size_t Series::count_until(double time) const {
  return std::ranges::upper_bound(times, time) - times.begin();
}

Gaps find_gaps(const std::vector<Series>& inputs, const Series& output, const Series& clock,
               double period, const Vector& rests) {
  const bool on_change = is_logged_on_change(output, inputs);
  Gaps gaps;
  std::set<double> bridged;
  for (std::size_t number = 0; number < inputs.size(); ++number) {
    const Series& input = inputs[number];
    const Habits habits(input, rests.size() > 0 ? rests[static_cast<Index>(number)] : NAN);
    // An input that is logged on change is watched for as long as the logger runs.
    const bool polled = !on_change && is_polled(input, clock);
    const Series& watch = polled ? input : clock;
    const double watched = watch.usual_step * static_cast<double>(watch.size());
    std::vector<double> times = watch.times;
    if (clock.times.back() > watch.times.back()) times.push_back(clock.times.back());
    for (const std::size_t i : silences(times, watch.usual_step, period)) {
      const double length = times[i + 1] - times[i];
      const std::size_t before = input.count_until(times[i] + period / 20);
      const std::size_t after = input.count_until(times[i + 1] + period / 20);
      // A reading within the silence shows that the logger ran.
      const bool moved =
          before > 0 && after > before && input.times[before] > times[i + 1] - period &&
          std::abs(input.values[after - 1] - input.values[before - 1]) > habits.still;
      const bool split = on_change ? 2 * length > times.back() - times.front()
                                   : moved || (polled ? habits.may_have_returned(length / watched)
                                                      : 2 * length > watched);
      if (split) gaps.splits.emplace_back(times[i], i + 1 < watch.size() ? times[i + 1] : HUGE_VAL);
      if (!split && !on_change) bridged.insert(times[i]);
    }
  }
  for (const auto& split : gaps.splits) bridged.erase(split.first);
  gaps.bridged = std::ssize(bridged);
  return gaps;
}

}  // namespace ltlpc::runtime::reader
