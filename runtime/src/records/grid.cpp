#include "grid.hpp"

#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "bytes.hpp"
#include "gaps.hpp"
#include "ltlpc/grammar/source.hpp"

namespace ltlpc::runtime::reader {
namespace {

using Times = std::span<const double>;
/// Readings this share of a step apart are of one instant.
constexpr double instant = 0.05;

/// How the steps of a clock behave.
struct Pace {
  explicit Pace(Times times) : step(quantile(some_steps(times), 0.5)) {
    // The mean of the steps near the median, since rounding and jitter move the median itself.
    const std::vector<double> some = some_steps(times);
    const auto near = [&](double own) { return own > 0.25 * step && own < 1.75 * step; };
    double sum = 0;
    for (const double own : some) sum += near(own) ? own : 0;
    if (some.empty()) return;
    const double median = step;
    step = sum / static_cast<double>(std::ranges::count_if(some, near));
    constexpr std::size_t window = 32;
    for (std::size_t first = 1; first < times.size() && steady; first += window) {
      double count = 0;
      double changes = 0;
      double last = sum = 0;
      for (std::size_t i = first; i < std::min(first + window, times.size()); ++i) {
        const double own = times[i] - times[i - 1];
        even = even && std::abs(own - step) < 0.45 * step;
        if (!near(own)) continue;
        changes += count++ > 0 ? (own - last) * (own - last) : 0;
        sum += last = own;
      }
      jitter += changes / 2;
      steady = first + window > times.size() ||
               (count >= window / 4.0 &&
                std::abs(sum - count * step) <= 0.08 * count * step + 6 * std::sqrt(changes / 2));
    }
    jitter = std::sqrt(jitter / static_cast<double>(times.size())) / step;
    even = even && steady;
    if (!steady) step = median;
    if (even) step = (times.back() - times.front()) / static_cast<double>(times.size() - 1);
  }

  double step = 0;
  /// The deviation of the steps, as a share of one.
  double jitter = 0;
  /// The steps keep their mean, but for jitter and lost readings.
  bool steady = true;
  /// And none is lost.
  bool even = true;
};

/// The times of a grid's points. A point that has a reading takes that reading's time, so that the
/// inputs before it are the ones that led to it.
struct Points {
  std::vector<double> times;
  /// Readings that had a point with another, and points that had none.
  Index odd = 0;
  /// Over the short steps between readings.
  double span = 0;
  double steps = 0;
};

/// Lays points through a stretch of readings. The grid moves by `pull` of each reading's distance
/// from its point: by none if it is rigid, and by all for a clock that times each step from the
/// last.
void lay_points(Times clock, double period, double pull, double reach, Points& points) {
  std::vector<double>& times = points.times;
  times.push_back(clock[0]);
  double point = clock[0];
  double error = 0;
  for (std::size_t i = 1; i < clock.size(); ++i) {
    const double anchor = point + pull * error;
    double steps = std::round((clock[i] - anchor) / period);
    // A late or an early reading, between two that are on time.
    if (pull > 0 && steps <= 2 && i + 1 < clock.size() &&
        std::round((clock[i + 1] - anchor) / period) == 2)
      steps = 1;
    points.odd += steps == 1 ? 0 : 1;
    if (steps >= 1) {
      const double from = times.back();
      point = anchor + steps * period;
      error = HUGE_VAL;
      for (double k = 1; k <= steps; ++k) times.push_back(from + (point - from) * k / steps);
      points.span += steps < 8 ? clock[i] - from : 0;
      points.steps += steps < 8 ? steps : 0;
    }
    if (std::abs(clock[i] - point) >= std::abs(error)) continue;
    error = clock[i] - point;
    if (pull > 0 || std::abs(error) <= reach) times.back() = clock[i];
  }
  if (times.back() > clock.back()) times.pop_back();
}

/// Whether a signal moves more from one reading to the next than its noise does. Its second
/// differences are then smaller than its first, where white noise has them √3 times as large.
bool is_smooth(const Series& series) {
  const std::vector<double>& y = series.values;
  double balance = 0;
  for (std::size_t i = 2; i < y.size(); ++i)
    balance += 1.5 * std::pow(y[i] - y[i - 1], 2) - std::pow(y[i] - 2 * y[i - 1] + y[i - 2], 2);
  return balance > 0;
}

class Gridder {
 public:
  Gridder(Table table, const Request& request)
      : table_(std::move(table)), request_(request), settings_(request.settings) {}

  Record finish(bool every_row) && {
    if (table_.is_timed() && table_.rows() > 1) {
      const Pace rows(span_of(table_.times));
      period_ = rows.step;
      uneven_ = !every_row && rows.jitter > instant && table_.has_true_times(1.75 * rows.step);
      const bool complete =
          !has_nan(table_.inputs) && !has_nan(table_.setpoints) &&
          (!has_nan(table_.outputs) || 2 * table_.outputs.array().isNaN().count() < table_.rows());
      if (!rows.even || uneven_ || !complete || !table_.cuts.empty() || !keeps_period())
        resample(every_row);
      check_period();
      if (table_.in_seconds) table_.period = settings_.resample.value_or(shortened(period_));
    }
    if (table_.is_timed() && table_.rows() == 1) list_series();
    if (!table_.is_timed() && has_nan(table_.inputs))
      throw Fault{
          0, "an input has blank cells, and this column's time never moves; fill them in", {}};
    for (Index o = 0, count = has_nan(table_.outputs) ? table_.outputs.cols() : 0; o < count; ++o)
      table_.note(Treatment::Kind::missed, table_.outputs.col(o).array().isNaN().count(),
                  name(1, o));
    table_.note(Treatment::Kind::split, std::ssize(table_.breaks));
    return std::move(table_);
  }

 private:
  [[nodiscard]] const std::string& name(std::size_t kind, std::size_t number) const {
    return request_.signals[number + (kind > 0 ? request_.counts[0] : 0)].name;
  }

  /// Without the digits that rounding adds to a mean of steps.
  static double shortened(double value) {
    const std::string text = fmt::format("{:.7g}", value);
    fast_float::from_chars(text.data(), text.data() + text.size(), value);
    return value;
  }

  [[nodiscard]] bool keeps_period() const {
    return !settings_.resample || std::abs(period_ / *settings_.resample - 1) < 0.005;
  }

  void check_period() const {
    const std::optional<double> declared = settings_.period;
    if (!declared || !table_.in_seconds || period_ == 0 || same_period(period_, *declared)) return;
    throw Fault{
        0, fmt::format("the rows are {:.4g} s apart, but the specification has period = {:.4g}; {}",
                       period_, *declared, period_advice(period_, *declared))};
  }

  /// The series that the grid follows: the fastest output's, or the rows if they are as fast.
  [[nodiscard]] const Series& choose_clock(const Series& rows, bool every_row) {
    for (const Series& output : outputs_) {
      if (output.size() > 1 &&
          (fastest_ == nullptr || output.usual_step < 0.9 * fastest_->usual_step))
        fastest_ = &output;
    }
    if (fastest_ == nullptr) return *(fastest_ = &rows);
    const bool as_fast =
        rows.usual_step > 0.8 * fastest_->usual_step && 2 * rows.size() < 3 * fastest_->size();
    const bool declared = settings_.period && same_period(Pace(rows.times).step, *settings_.period);
    return as_fast || declared || every_row ? rows : *fastest_;
  }

  void list_series() {
    for (Index i = 0; i < table_.inputs.cols(); ++i) {
      if (inputs_.emplace_back(table_, table_.inputs, i).size() == 0)
        throw Fault{0, fmt::format("{} has no reading", grammar::ticked(name(0, i))), {}};
    }
    for (Index o = 0; o < table_.outputs.cols(); ++o)
      outputs_.emplace_back(table_, table_.outputs, o);
  }

  void resample(bool every_row) {
    list_series();
    const Series rows(table_);
    const Series& clock = choose_clock(rows, every_row);
    const Pace pace(clock.times);
    period_ = pace.step;
    if (period_ == 0) throw Fault{0, "all readings have one time", {}};
    check_period();
    const bool follow = pace.steady && !uneven_ && keeps_period();
    interpolate_ = !follow && is_smooth(*fastest_);
    step_ = keeps_period() ? period_ : *settings_.resample;
    if (settings_.start_at_rest && !table_.late_start) rests_ = request_.rests;
    const Gaps gaps = find_gaps(inputs_, *fastest_, clock, step_, rests_);
    table_.cuts.append_range(gaps.splits);
    std::ranges::sort(table_.cuts);
    table_.cuts.emplace_back(HUGE_VAL, HUGE_VAL);
    table_.note(Treatment::Kind::bridged, gaps.bridged);

    Points points = lay_out(clock, follow ? 1 : 0);
    if (follow && points.odd > 0 && points.steps > 0) {
      // Jitter may add up from step to step, or scatter about a steady beat.
      if (!settings_.resample) step_ = points.span / points.steps;
      const Index odd = lay_out(clock, 1).odd;
      if (points = lay_out(clock, 0.125); points.odd > odd) points = lay_out(clock, 1);
    }
    if (follow && points.steps > 0) step_ = period_ = points.span / points.steps;
    fill(points.times, clock);
  }

  /// The points of all stretches between cuts, from when the inputs are known. Sets the breaks.
  Points lay_out(const Series& clock, double pull) {
    double begin = table_.times[0];
    for (const Series& input : inputs_)
      begin = rests_.size() > 0 ? begin : std::max(begin, input.times[0]);
    const auto width = static_cast<double>(request_.signals.size());
    Points points;
    table_.breaks.clear();
    for (const auto& [end, next] : table_.cuts) {
      const std::size_t first = clock.count_until(begin - instant * step_);
      const std::size_t last = clock.count_until(end + instant * step_);
      if (first < last && (points.times.empty() || clock.times[first] > points.times.back())) {
        // Inputs that come before the first reading count too.
        const double lead = (clock.times[first] - begin) / step_;
        const double earlier =
            rests_.size() > 0 && begin == table_.times[0]
                ? std::ceil(lead - instant)
                : std::min(std::floor(lead + instant), static_cast<double>(last - first));
        const double count = earlier + (clock.times[last - 1] - clock.times[first]) / step_;
        if ((count + static_cast<double>(points.times.size())) * width > max_numbers) {
          throw Fault{
              0,
              fmt::format("with a step of {:.4g}, the record passes the limit of {} numbers; give "
                          "`resample` a longer one, or choose a part with --from and --to",
                          step_, max_numbers)};
        }
        if (!points.times.empty()) table_.breaks.push_back(std::ssize(points.times));
        for (double k = earlier; k > 0; --k) points.times.push_back(clock.times[first] - k * step_);
        lay_points(Times(clock.times).subspan(first, last - first), step_, pull,
                   interpolate_ ? instant * reach_of(clock) : reach_of(clock), points);
      }
      begin = std::max(begin, next);
    }
    if (points.times.empty())
      throw Fault{0, "no output has a reading while the inputs are known", {}};
    return points;
  }

  /// How far from a point a reading may lie.
  [[nodiscard]] double reach_of(const Series& series) const {
    return series.size() > 1 ? std::min(0.5 * step_, 0.75 * series.usual_step) : 0.5 * step_;
  }

  /// Each reading goes to its nearest point, which keeps the nearest of them.
  void measure(const Series& output, Times points,
               Eigen::Ref<Vector, 0, Eigen::InnerStride<>> values, const std::string& signal) {
    values.setConstant(NAN);
    const auto distance = [&](std::size_t i, std::size_t point) {
      return std::abs(output.times[i] - points[point]);
    };
    double nearest = reach_of(output);
    Index outside = 0;
    for (std::size_t i = 0, point = 0; i < output.size(); ++i) {
      for (; point + 1 < points.size() && distance(i, point + 1) <= distance(i, point); ++point)
        nearest = reach_of(output);
      outside += distance(i, point) > step_ ? 1 : 0;
      if (distance(i, point) > nearest) continue;
      nearest = distance(i, point);
      values[static_cast<Index>(point)] = output.values[i];
      const std::size_t other = output.times[i] < points[point] ? i + 1 : i - 1;
      if (!interpolate_ || nearest == 0 || other >= output.size()) continue;
      const double apart = std::abs(output.times[other] - output.times[i]);
      if (apart < nearest || apart > 3 * output.usual_step) continue;
      values[static_cast<Index>(point)] =
          std::lerp(output.values[i], output.values[other], nearest / apart);
    }
    table_.note(Treatment::Kind::superseded, output.superseded);
    table_.note(Treatment::Kind::trimmed, outside);
    table_.note(Treatment::Kind::unused,
                std::ssize(output) - outside - (!values.array().isNaN()).count(), signal);
  }

  /// The mean from each point to the next of a signal that keeps its value between readings.
  /// Returns the points at which it had no new reading, and the steps within which it moved.
  std::pair<Index, Index> hold(const Series& input, double before, Times points,
                               Eigen::Ref<Vector, 0, Eigen::InnerStride<>> values) const {
    const double slack = instant * (input.size() > 1 ? std::min(step_, input.usual_step) : step_);
    std::pair<Index, Index> counts;
    auto next_break = table_.breaks.begin();
    for (std::size_t point = 0, i = 0; point < points.size(); ++point) {
      const bool broken =
          next_break != table_.breaks.end() && std::cmp_equal(*next_break, point + 1);
      next_break += broken ? 1 : 0;
      const double end =
          broken || point + 1 == points.size() ? points[point] + step_ : points[point + 1];
      const std::size_t known = i;
      while (i < input.size() && input.times[i] <= points[point] + slack) ++i;
      const double first = i > 0 ? input.values[i - 1] : before;
      double mean = first;
      for (double last = first; !broken && i < input.size() && input.times[i] < end - slack; ++i) {
        mean += (input.values[i] - last) * (end - input.times[i]) / (end - points[point]);
        last = input.values[i];
      }
      values[static_cast<Index>(point)] = mean;
      counts.first += i == known ? 1 : 0;
      counts.second += mean != first ? 1 : 0;
    }
    return counts;
  }

  void fill(Times points, const Series& clock) {
    const Index count = std::ssize(points);
    if (!std::ranges::equal(points, table_.times))
      table_.note(Treatment::Kind::resampled, table_.rows());
    Rows setpoints(count, table_.setpoints.cols());
    for (Index i = 0; i < setpoints.cols(); ++i)
      hold(Series(table_, table_.setpoints, i), NAN, points, setpoints.col(i));
    table_.setpoints = std::move(setpoints);
    table_.inputs.resize(count, Eigen::NoChange);
    table_.outputs.resize(count, Eigen::NoChange);
    for (Index i = 0; i < table_.inputs.cols(); ++i) {
      const double before = rests_.size() > 0 ? rests_[i] : inputs_[i].values[0];
      const auto [held, averaged] = hold(inputs_[i], before, points, table_.inputs.col(i));
      table_.note(Treatment::Kind::superseded, inputs_[i].superseded);
      table_.note(Treatment::Kind::held, held, name(0, i));
      table_.note(Treatment::Kind::averaged, averaged, name(0, i));
    }
    for (Index o = 0; o < table_.outputs.cols(); ++o)
      measure(outputs_[o], points, table_.outputs.col(o), name(1, o));
    std::vector<Index> file_rows;
    for (std::size_t i = 0; const double point : points) {
      while (i + 1 < clock.size() && clock.times[i + 1] <= point) ++i;
      file_rows.push_back(table_.file_row(clock.rows[i]));
    }
    table_.file_rows = std::move(file_rows);
    table_.late_start = table_.late_start || points[0] > table_.times[0] + step_ / 2;
    table_.start_time += points[0] - table_.times[0];
  }

  Table table_;
  const Request& request_;
  const compiler::RecordSettings& settings_;
  std::vector<Series> inputs_;
  std::vector<Series> outputs_;
  const Series* fastest_ = nullptr;
  /// The rows were really taken at uneven times.
  bool uneven_ = false;
  /// The points keep their own times, and outputs are read off between the readings on each side.
  /// A noisy output is not, since a controller would pass that noise on to the inputs before it.
  bool interpolate_ = false;
  /// Empty unless the record starts at rest.
  Vector rests_;
  /// The file's own, and the grid's.
  double period_ = 0;
  double step_ = 0;
};

}  // namespace

Record to_grid(Table table, const Request& request, bool every_row) {
  return Gridder(std::move(table), request).finish(every_row);
}

std::string period_advice(double own, double other) {
  const double ratio = std::max(own / other, other / own);
  const auto is_ratio = [&](double factor) { return same_period(ratio, factor); };
  const std::string resample = fmt::format("`records(resample = {:.4g} s)`", std::max(own, other));
  if (std::ranges::none_of(std::array{60.0, 1e3, 3600.0, 86400.0, 1e6, 1e9}, is_ratio))
    return fmt::format("`period` states the files' own, and {} puts them on another", resample);
  return fmt::format(
      "if a time column does not count seconds, give its unit, as in `records(unit = ms)` or the "
      "heading \"time (ms)\"; otherwise use {}",
      resample);
}

}  // namespace ltlpc::runtime::reader
