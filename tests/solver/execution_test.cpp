#include "ltlpc/solver/execution.hpp"

#include <doctest/doctest.h>
#include <oneapi/tbb/task_group.h>

#include <atomic>
#include <chrono>
#include <thread>

#include "ltlpc/solver/stop.hpp"

namespace ltlpc::solver {
namespace {

int bodies_run(const Execution& execution) {
  std::atomic<int> count = 0;
  execution.for_each(100, [&](std::size_t) { ++count; });
  return count;
}

TEST_CASE("a loop runs every body within a host's task group that is cancelled") {
  for (const int threads : {0, 1, 2}) {
    int count = 0;
    tbb::task_group group;
    group.run_and_wait([&] {
      group.cancel();
      count = bodies_run({.threads = threads});
    });
    CHECK(count == 100);
  }
}

TEST_CASE("a flag stops a loop, and code within its body that has no Execution") {
  for (const int threads : {0, 1}) {
    std::atomic<bool> stop = false;
    const Execution execution{.threads = threads, .stop = &stop};
    CHECK(bodies_run(execution) == 100);
    const auto body = [&](std::size_t) {
      stop = true;
      stop_loop_if_asked();
    };
    CHECK_THROWS_AS(execution.for_each(1, body), Stopped);
    CHECK_THROWS_AS(bodies_run(execution), Stopped);
    CHECK_NOTHROW(stop_loop_if_asked());
  }
}

TEST_CASE("a nested loop runs every body after a sibling has thrown") {
  // With one core there is no sibling, so each wait ends by itself.
  const auto wait_for = [](const auto& condition) {
    for (int i = 0; i < 2000 && !condition(); ++i) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  };
  const Execution execution;
  std::atomic<bool> started = false;
  int count = 0;
  const auto body = [&](std::size_t i) {
    if (i == 1) {
      wait_for([&] { return started.load(); });
      throw LimitError("the sibling");
    }
    started = true;
    wait_for(tbb::is_current_task_group_canceling);
    count = bodies_run(execution);
  };
  CHECK_THROWS_WITH_AS(execution.for_each(2, body), "the sibling", LimitError);
  CHECK(count == 100);
}

}  // namespace
}  // namespace ltlpc::solver
