#include "identify/clipping.hpp"

#include <algorithm>
#include <cmath>

#include "identify/learned/learner.hpp"

namespace ltlpc::runtime {
namespace {

constexpr Index least_pile = 5;
/// The rows from which the plant is learned that tells clipping from settling.
constexpr Index telling_rows = 1 << 14;

}  // namespace

// Noise thins readings out towards their extremes, even when they are quantised. So a pile there is
// clipped, or comes from an output that settles with next to no noise.
std::optional<Clipping::End> Clipping::piled_end(const Dataset& data, Index output, double side) {
  const SignalStatistics& values = data.outputs[output];
  End end{output, side, side > 0 ? values.highest : values.lowest,
          (values.highest - values.lowest) / 10};
  Index at_end = 0;
  Index at_next = 0;
  for (const Segment& segment : data.segments) {
    for (Index t = segment.first; t < segment.end; ++t) {
      const double distance = side * (end.level - segment.record->outputs(t, output));
      if (!(distance <= end.gap)) continue;
      if (distance > 0 && distance < end.gap) std::tie(end.gap, at_next) = std::pair(distance, 0);
      ++(distance == 0 ? at_end : at_next);
    }
  }
  if (at_next == 0 || at_end < std::max(least_pile, 2 * at_next)) return std::nullopt;
  end.share = static_cast<double>(at_end) / static_cast<double>(values.count);
  return end;
}

// Whether the plant that the other rows show goes past the end, by more than rounding and noise.
bool Clipping::is_passed(const End& end, const Dataset& data, std::span<const Vector> fitted) {
  double excess = 0;
  double piled = 0;
  double squares = 0;
  for (std::size_t s = 0; s < fitted.size(); ++s) {
    const Segment& segment = data.segments[s];
    for (Index t = segment.first; t < segment.end; ++t) {
      const double& cell = segment.record->outputs(t, end.output);
      const double model = fitted[s][t - segment.begin];
      if (!std::isnan(cell)) {
        squares += std::pow(cell - model, 2);
      } else if (std::ranges::binary_search(end.cells, &cell, std::less())) {
        excess += end.side * (model - end.level);
        ++piled;
      }
    }
  }
  const double noise = std::sqrt(squares / static_cast<double>(data.outputs[end.output].count));
  return excess > piled * (end.gap + noise / 2);
}

Clipping::Clipping(const Dataset& data, std::span<Record> records,
                   const solver::Execution& execution) {
  for (Index output = 0; output < std::ssize(data.outputs); ++output) {
    for (const double side : {-1.0, 1.0}) {
      if (std::optional<End> end = piled_end(data, output, side)) ends_.push_back(std::move(*end));
    }
  }
  if (ends_.empty()) return;
  for (End& end : ends_) {
    for (Record& record : records) {
      for (double& cell : record.outputs.col(end.output)) {
        if (cell != end.level) continue;
        cell = NAN;
        end.cells.push_back(&cell);
      }
    }
    std::ranges::sort(end.cells, std::less());
  }
  const Dataset rest = subset(data, liveliest(data, telling_rows));
  std::vector<std::vector<Vector>> fitted(data.outputs.size());
  execution.for_each(can_learn_freely(rest) ? fitted.size() : 0, [&](std::size_t o) {
    const auto output = static_cast<Index>(o);
    if (std::ranges::contains(ends_, output, &End::output))
      fitted[o] = learned::Learner(rest, output, false, execution).fitted();
  });
  const auto settled = std::ranges::stable_partition(
      ends_, [&](const End& end) { return is_passed(end, rest, fitted[end.output]); });
  for (const End& end : settled) end.restore();
  ends_.erase(settled.begin(), settled.end());
}

Finding Clipping::finding(Index output) const {
  Finding result{Cause::clipping, Status::ok, output};
  for (const End& end : ends_) {
    if (end.output == output && end.share > result.size)
      result = {Cause::clipping, Status::warning, output, {}, end.share, end.level};
  }
  return result;
}

void Clipping::restore() const {
  for (const End& end : ends_) end.restore();
}

}  // namespace ltlpc::runtime
