#include "ltlpc/solver/execution.hpp"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <utility>

#include "ltlpc/solver/stop.hpp"

namespace ltlpc::solver {
namespace {

thread_local const Execution* innermost = nullptr;

}  // namespace

void stop_loop_if_asked() {
  if (innermost != nullptr) innermost->stop_if_asked();
}

void Execution::for_each(std::size_t count, const std::function<void(std::size_t)>& body) const {
  const auto step = [&](std::size_t i) {
    struct Restorer {
      const Execution* outer;
      ~Restorer() { innermost = outer; }
    } const restorer{std::exchange(innermost, this)};
    stop_if_asked();
    body(i);
  };
  if (count <= 1 || threads == 1) {
    for (std::size_t i = 0; i < count; ++i) step(i);
    return;
  }
  // A loop that inherited a cancellation, from a sibling or the host, would silently skip bodies.
  tbb::task_group_context context(tbb::task_group_context::isolated);
  const auto loop = [&] { tbb::parallel_for(std::size_t{0}, count, step, context); };
  if (threads > 0 && threads < tbb::this_task_arena::max_concurrency()) {
    tbb::task_arena(threads).execute(loop);
  } else {
    loop();
  }
}

}  // namespace ltlpc::solver
