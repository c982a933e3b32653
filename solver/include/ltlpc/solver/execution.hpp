#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string_view>

namespace ltlpc::solver {

/// A job is larger than a stated limit. The message names the limit.
class LimitError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The caller asked for the work to stop.
class Stopped : public std::exception {
 public:
  [[nodiscard]] const char* what() const noexcept override { return "stopped"; }
};

/// How work is carried out. Results depend on the seed, and never on the threads.
struct Execution {
  std::uint64_t seed = 1;
  /// At most this many threads; 0 for one on each core.
  int threads = 0;
  /// Told now and then which task is running and the fraction done. May be called from any thread.
  std::function<void(std::string_view task, double fraction)> progress;
  /// If given, the work ends with Stopped soon after another thread or a signal handler sets it.
  const std::atomic<bool>* stop = nullptr;

  /// Calls body(0), ..., body(count - 1) in parallel. Calls may nest; exceptions come through.
  void for_each(std::size_t count, const std::function<void(std::size_t)>& body) const;

  void report(std::string_view task, double fraction) const {
    stop_if_asked();
    if (progress) progress(task, fraction);
  }
  /// For long loops that neither report nor call for_each.
  void stop_if_asked() const {
    if (stop != nullptr && *stop) throw Stopped();
  }
};

}  // namespace ltlpc::solver
