#include "facets/walk.hpp"

namespace ltlpc::solver::facets {

Walk::Walk(const Cone& cone, bool keep_rays, Budget& budget)
    : cone_(cone), keep_rays_(keep_rays), budget_(budget) {
  Facet first = first_facet(cone, budget);
  facets_.insert(first.key);
  queue_.push_back(std::move(first.pick));
}

std::vector<Walk::Stop> Walk::advance(const Execution& execution, double most_each) {
  // Batches start small, so that the caller learns early what a facet costs.
  std::vector<Stop> stops(std::min({std::ssize(queue_), visited() / 2 + 1, Index{256}}));
  for (Stop& stop : stops) {
    stop.pick = std::move(queue_.front());
    queue_.pop_front();
  }
  std::vector<Budget> budgets(stops.size(), Budget(std::min(most_each, budget_.left())));
  execution.for_each(stops.size(), [&](std::size_t i) {
    stops[i].outline = outline(cone_, stops[i].pick, budgets[i]);
  });
  for (const Budget& used : budgets) budget_.spend(used.spent());
  for (Stop& stop : stops) {
    for (Facet& neighbour : stop.outline.neighbours) {
      if (facets_.insert(neighbour.key).second) queue_.push_back(std::move(neighbour.pick));
    }
    std::erase_if(stop.outline.rays, [&](const Outline::Ray& ray) {
      return !keep_rays_ || !rays_.insert(ray.key).second;
    });
  }
  return stops;
}

}  // namespace ltlpc::solver::facets
