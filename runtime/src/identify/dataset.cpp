#include "identify/dataset.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace ltlpc::runtime {
namespace {

constexpr Index lot_rows = 1 << 17;

std::vector<Segment> cut_at_gaps(const compiler::Specification& spec,
                                 std::span<const Record> records) {
  std::vector<Segment> segments;
  for (const Record& record : records) {
    validate(spec, record);
    Index begin = 0;
    for (std::size_t i = 0; i <= record.breaks.size(); ++i) {
      const Index end = i < record.breaks.size() ? record.breaks[i] : record.rows();
      segments.push_back({&record, begin, end, begin, i == 0 && record.starts_at_rest(spec)});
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

Dataset survey(const compiler::Specification& spec, std::vector<Segment> segments) {
  std::erase_if(segments, [](const Segment& segment) { return segment.first >= segment.end; });
  Dataset data{.spec = &spec, .segments = std::move(segments)};
  for (const Segment& segment : data.segments) {
    data.rows += segment.end - segment.first;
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
    const bool complete = data.outputs.back().count == data.rows;
    data.spacing.push_back(complete ? 1 : median_spacing(data.segments, o));
  }
  return data;
}

}  // namespace

double Dataset::movement(Index input) const {
  const SignalStatistics& values = inputs[input];
  if (values.count == 0) return 0;
  return std::hypot(values.deviation, from_rest ? values.mean - spec->inputs[input].rest : 0);
}

Dataset make_dataset(const compiler::Specification& spec, std::span<const Record> records,
                     Index delay) {
  std::vector<Segment> segments = cut_at_gaps(spec, records);
  for (Segment& segment : segments) segment.first += segment.at_rest ? 0 : delay;
  return survey(spec, std::move(segments));
}

std::vector<std::vector<Stretch>> lots(const Dataset& data, std::optional<Index> memory) {
  // A stretch within a segment finds its state by running over the model's memory first.
  const Index longest = memory ? std::max(lot_rows, 8 * *memory) : data.longest_segment;
  std::vector<std::vector<Stretch>> result;
  Index filled = lot_rows;
  for (std::size_t s = 0; s < data.segments.size(); ++s) {
    const Segment& segment = data.segments[s];
    for (Index from = segment.first; from < segment.end; from += longest) {
      if (filled >= lot_rows) {
        result.emplace_back();
        filled = 0;
      }
      result.back().push_back({s, from, std::min(from + longest, segment.end)});
      filled += result.back().back().to - from;
    }
  }
  return result;
}

std::vector<Stretch> liveliest(const Dataset& data, Index rows) {
  constexpr Index shortest = 512;
  std::vector<Stretch> result;
  for (Index taken = 0; result.size() < data.segments.size() && taken < 2 * rows;) {
    const Segment& segment = data.segments[result.size()];
    const Index length = segment.end - segment.first;
    const Index share = std::min(length, std::max(shortest, length * rows / data.rows));
    Index best = segment.first;
    double most = 0;
    for (Index from = best; share < length && from + share <= segment.end; from += share) {
      const auto inputs = segment.record->inputs.middleRows(from, share);
      double movement = 1;
      for (Index i = 0; i < inputs.cols(); ++i) {
        const auto sample = inputs.col(i)(Eigen::seq(0, share - 1, 1 + share / shortest));
        movement *= 1e-3 + (sample.array() - sample.mean()).abs().mean() / data.input_scale[i];
      }
      if (movement > most) std::tie(best, most) = std::pair(from, movement);
    }
    result.push_back({result.size(), best, best + share});
    taken += share;
  }
  return result;
}

Dataset subset(const Dataset& whole, std::span<const Stretch> stretches) {
  std::vector<Segment> segments;
  for (const auto& [place, from, to] : stretches) {
    const Segment& segment = whole.segments[place];
    const Index begin = from == segment.first ? segment.begin : from;
    segments.push_back(
        {segment.record, begin, to, from, segment.at_rest && begin == segment.begin});
  }
  return survey(*whole.spec, std::move(segments));
}

void read_input(const Dataset& data, const Segment& segment, Index input, Index time, double origin,
                Eigen::Ref<Vector, 0, Eigen::InnerStride<>> values) {
  const auto recorded = segment.record->inputs.col(input);
  const double before = segment.at_rest ? data.spec->inputs[input].rest : recorded[segment.begin];
  const Index early = std::clamp<Index>(segment.begin - time, 0, values.size());
  values.head(early).setConstant(before - origin);
  const Index late = values.size() - early;
  if (late == 0) return;
  const auto source = recorded.segment(time + early, late);
  if (values.innerStride() == 1 && source.innerStride() == 1) {
    // Known to be contiguous, the copy takes vector instructions.
    Vector::Map(&values[early], late) = Vector::Map(source.data(), late).array() - origin;
  } else {
    values.tail(late) = source.array() - origin;
  }
}

}  // namespace ltlpc::runtime
