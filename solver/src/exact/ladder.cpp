#include "exact/ladder.hpp"

#include <fmt/format.h>

#include "ltlpc/solver/execution.hpp"

namespace ltlpc::solver::exact {

const Table<Wide>& Ladder::wide(std::size_t level) const {
  for (; level < bits.size(); ++level) {
    Rung<Wide>& rung = wide_[level];
    const std::scoped_lock lock(rung.mutex);
    try {
      if (!rung.tried) rung.table = build_(level);
    } catch (const Doubt&) {
      rung.table.reset();
    }
    rung.tried = true;
    if (rung.table) return *rung.table;
  }
  throw LimitError(fmt::format(
      "telling the facets apart needs more than {} bits of precision; shorten the horizon",
      bits.back()));
}

const Table<Ball>& Ladder::balls() const {
  const std::scoped_lock lock(balls_.mutex);
  if (!balls_.table) {
    balls_.table = attempt_wide(
        [](const Table<Wide>& table) { return table.map([](const Wide& x) { return x.ball(); }); });
  }
  return *balls_.table;
}

}  // namespace ltlpc::solver::exact
