#pragma once

#include <deque>
#include <unordered_set>
#include <vector>

#include "facets/outline.hpp"
#include "ltlpc/solver/execution.hpp"

namespace ltlpc::solver::facets {

/// Goes from each facet of a cone to its neighbours. It never looks at a row that is far from the
/// cone, so its work grows with the facets and the vertices on each, whatever the sums may hold.
class Walk {
 public:
  /// A facet, with only those of its rays that no earlier facet had.
  struct Stop {
    Pick pick;
    Outline outline;
  };

  /// The cone has an interior, and two dimensions or more.
  Walk(const Cone& cone, bool keep_rays, Budget& budget);

  [[nodiscard]] bool finished() const { return queue_.empty(); }
  [[nodiscard]] Index visited() const { return std::ssize(facets_) - std::ssize(queue_); }
  [[nodiscard]] Index found() const { return std::ssize(facets_); }

  /// Visits the next few facets, in parallel, allowing each at most `most_each` of the budget.
  std::vector<Stop> advance(const Execution& execution, double most_each);

 private:
  const Cone& cone_;
  bool keep_rays_;
  Budget& budget_;
  std::deque<Pick> queue_;
  std::unordered_set<std::uint64_t> facets_;
  std::unordered_set<std::uint64_t> rays_;
};

}  // namespace ltlpc::solver::facets
