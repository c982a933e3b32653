#include "exact/adaptive_table.hpp"

#include <fmt/format.h>

#include "ltlpc/solver/execution.hpp"

namespace ltlpc::solver::exact {

const Table<Wide>& AdaptiveTable::wide(std::size_t level) const {
  for (; level < bits.size(); ++level) {
    Level<Wide>& slot = wide_[level];
    const std::scoped_lock lock(slot.mutex);
    try {
      if (!slot.tried) slot.table = build_(level);
    } catch (const TooFewBits&) {
      slot.table.reset();
    }
    slot.tried = true;
    if (slot.table) return *slot.table;
  }
  throw LimitError(fmt::format(
      "telling the facets apart needs more than {} bits of precision; shorten the horizon",
      bits.back()));
}

const Table<Ball>& AdaptiveTable::balls() const {
  const std::scoped_lock lock(balls_.mutex);
  if (!balls_.table) {
    balls_.table = attempt_wide(
        [](const Table<Wide>& table) { return table.map([](const Wide& x) { return x.ball(); }); });
  }
  return *balls_.table;
}

}  // namespace ltlpc::solver::exact
