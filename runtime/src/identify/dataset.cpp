#include "identify/dataset.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "identify/dead_time.hpp"

namespace ltlpc::runtime {
namespace {

/// Delays up to this are always searched; longer ones when the signals' correlation points to them.
constexpr Index searched_delay = 100;
constexpr Index longest_dead_time = 2000;

std::vector<Segment> cut_at_gaps(const compiler::Specification& spec,
                                 std::span<const Record> records) {
  std::vector<Segment> segments;
  for (const Record& record : records) {
    validate(spec, record);
    Index begin = 0;
    for (std::size_t i = 0; i <= record.breaks.size(); ++i) {
      const Index end = i < record.breaks.size() ? record.breaks[i] : record.rows();
      segments.push_back({&record, begin, end, begin, i == 0 && spec.records.start_at_rest});
      begin = end;
    }
  }
  return segments;
}

SignalStatistics statistics(const std::vector<Segment>& segments, Rows Record::* signals,
                            Index column) {
  SignalStatistics result;
  // Sums about the first value, so that a large level costs no digits.
  double origin = 0;
  double sum = 0;
  double squares = 0;
  Eigen::Array<double, 512, 1> piece;
  for (const Segment& segment : segments) {
    const Rows& values = segment.record->*signals;
    for (Index t = segment.first; t < segment.end; t += piece.size()) {
      Index count = 0;
      for (const double value :
           values.col(column).segment(t, std::min(piece.size(), segment.end - t))) {
        piece[count] = value;
        count += std::isnan(value) ? 0 : 1;
      }
      if (count == 0) continue;
      const auto measured = piece.head(count);
      if (result.count == 0) origin = measured[0];
      result.count += count;
      sum += (measured - origin).sum();
      squares += (measured - origin).square().sum();
      result.lowest = std::min(result.lowest, measured.minCoeff());
      result.highest = std::max(result.highest, measured.maxCoeff());
    }
  }
  const auto count = static_cast<double>(std::max<Index>(result.count, 1));
  result.mean = origin + sum / count;
  result.deviation = std::sqrt(std::max(0.0, squares / count - std::pow(sum / count, 2)));
  return result;
}

Index median_spacing(const std::vector<Segment>& segments, Index output) {
  std::map<Index, Index> counts;
  Index total = 0;
  for (const Segment& segment : segments) {
    Index previous = -1;
    for (Index t = segment.first; t < segment.end; ++t) {
      if (std::isnan(segment.record->outputs(t, output))) continue;
      if (previous >= 0) {
        ++counts[t - previous];
        ++total;
      }
      previous = t;
    }
  }
  Index seen = 0;
  for (const auto& [spacing, count] : counts) {
    seen += count;
    if (2 * seen >= total) return spacing;
  }
  return 1;
}

Dataset survey(const compiler::Specification& spec, std::vector<Segment> segments,
               Index longest_delay) {
  std::erase_if(segments, [](const Segment& segment) { return segment.first >= segment.end; });
  Dataset data{.spec = &spec, .segments = std::move(segments), .longest_delay = longest_delay};
  for (const Segment& segment : data.segments) {
    data.longest_segment = std::max(data.longest_segment, segment.end - segment.begin);
    data.from_rest = data.from_rest || (segment.at_rest && segment.first == segment.begin);
  }
  data.input_scale.resize(std::ssize(spec.inputs));
  for (Index i = 0; i < std::ssize(spec.inputs); ++i) {
    data.inputs.push_back(statistics(data.segments, &Record::inputs, i));
    data.input_scale[i] = data.movement(i) > 0 ? data.movement(i) : 1;
  }
  for (Index o = 0; o < std::ssize(spec.outputs); ++o) {
    data.outputs.push_back(statistics(data.segments, &Record::outputs, o));
    const bool complete = data.outputs.back().count == data.inputs.front().count;
    data.spacing.push_back(complete ? 1 : median_spacing(data.segments, o));
  }
  return data;
}

Dataset without_first_rows(const compiler::Specification& spec, std::vector<Segment> segments,
                           Index dropped, Index longest_delay) {
  for (Segment& segment : segments) segment.first += segment.at_rest ? 0 : dropped;
  return survey(spec, std::move(segments), longest_delay);
}

}  // namespace

double Dataset::movement(Index input) const {
  const SignalStatistics& values = inputs[input];
  if (values.count == 0) return 0;
  return std::hypot(values.deviation, from_rest ? values.mean - spec->inputs[input].rest : 0);
}

Dataset make_dataset(const compiler::Specification& spec, std::span<const Record> records,
                     Index longest_delay) {
  return without_first_rows(spec, cut_at_gaps(spec, records), longest_delay, longest_delay);
}

Dataset make_dataset(const compiler::Specification& spec, std::span<const Record> records) {
  if (spec.model) return make_dataset(spec, records, spec.model->delay);
  const Dataset all = make_dataset(spec, records, 0);
  const Index length = all.inputs.front().count / std::ssize(all.segments);
  Index delay = std::min({length / 8, std::max<Index>(20, length / 20), searched_delay});
  std::vector<Index> lags = correlated_lags(all, std::min(length / 2, longest_dead_time));
  for (const Index lag : lags) delay = std::max(delay, lag + 3);
  // An input that seldom moves is taken to have held its first value through the delay. That keeps
  // the first rows, which in a step test are the only ones from before the step.
  const bool held = switching_rate(all) * static_cast<double>(delay) < 0.25;
  Dataset data = without_first_rows(spec, all.segments, held ? 0 : delay, delay);
  data.likely_delays = std::move(lags);
  return data;
}

Dataset subset(const Dataset& whole, std::vector<Segment> segments) {
  return survey(*whole.spec, std::move(segments), whole.longest_delay);
}

}  // namespace ltlpc::runtime
