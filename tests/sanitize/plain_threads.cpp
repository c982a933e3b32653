// Execution::for_each on plain threads. The thread sanitizer cannot see into the packaged oneTBB,
// and would take each of its hand-overs for a race.
#include <atomic>
#include <future>

#include "ltlpc/solver/execution.hpp"
#include "ltlpc/solver/stop.hpp"

namespace ltlpc::solver {

void stop_loop_if_asked() {}

void Execution::for_each(std::size_t count, const std::function<void(std::size_t)>& body) const {
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t i = next++; i < count; i = next++) {
      stop_if_asked();
      body(i);
    }
  };
  if (count <= 1 || threads == 1) return work();
  std::future<void> other = std::async(std::launch::async, work);
  work();
  other.get();
}

}  // namespace ltlpc::solver
