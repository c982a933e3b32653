#include <algorithm>
#include <cmath>

#include "identify/checks/checks.hpp"

namespace ltlpc::runtime {

Finding clipping_check(const Dataset& data, Index output) {
  const SignalStatistics& values = data.outputs[output];
  // Noise thins measurements out towards their extremes, even when they are quantised.
  const double band = (values.highest - values.lowest) / 10;
  const std::array limits{values.lowest, values.highest};
  std::array<Index, 2> at{};
  std::array<Index, 2> near{};
  for (const Segment& segment : data.segments) {
    for (Index t = segment.first; t < segment.end; ++t) {
      for (std::size_t side = 0; side < 2; ++side) {
        const double distance = std::abs(segment.record->outputs(t, output) - limits[side]);
        at[side] += distance == 0 ? 1 : 0;
        near[side] += distance < band ? 1 : 0;
      }
    }
  }
  for (std::size_t side = 0; side < 2 && band > 0; ++side) {
    if (at[side] < std::max<Index>(5, values.count / 50) || 3 * at[side] < near[side] ||
        at[side] == near[side])
      continue;
    const double share = static_cast<double>(at[side]) / static_cast<double>(values.count);
    return {Cause::clipping, Status::warning, output, {}, share, limits[side]};
  }
  return {Cause::clipping, Status::ok, output};
}

}  // namespace ltlpc::runtime
