#include "terminal.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <functional>
#include <iostream>
#include <mutex>
#include <thread>
#include <utility>

namespace ltlpc::cli {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool is_terminal(int descriptor) { return ::isatty(descriptor) != 0 && variable("TERM") != "dumb"; }

/// A thread of its own draws it, so that it moves also while the work has nothing to report.
class ProgressLine {
 public:
  ~ProgressLine() { clear(); }

  void set(std::string_view task, double fraction) {
    const std::scoped_lock lock(mutex_);
    if (task_.empty()) start_ = Clock::now();
    task_ = task;
    fraction_ = std::min(fraction, 1.0);
    if (!painter_.joinable()) painter_ = std::jthread(std::bind_front(&ProgressLine::paint, this));
  }

  void clear() {
    const std::scoped_lock lock(mutex_);
    task_.clear();
    erase();
  }

  /// Writes a line above it.
  void tell(std::string_view message) {
    const std::scoped_lock lock(mutex_);
    erase();
    std::cerr << message << '\n';
  }

 private:
  void erase() {
    if (std::exchange(shown_, false)) std::cerr << "\r\x1b[K";
  }

  void paint(const std::stop_token& stop) {
    std::condition_variable_any pause;
    std::unique_lock lock(mutex_);
    while (!pause.wait_for(lock, stop, 200ms, [&] { return stop.stop_requested(); })) {
      if (task_.empty() || Clock::now() - start_ < 1s) continue;
      const std::string share = fraction_ > 0 ? fmt::format(" {:.0f}%", 100 * fraction_) : "";
      std::cerr << fmt::format("\r\x1b[K{}{} ({} s)", task_, share, (Clock::now() - start_) / 1s);
      shown_ = true;
    }
  }

  std::mutex mutex_;
  std::string task_;
  double fraction_ = 0;
  Clock::time_point start_;
  bool shown_ = false;
  std::jthread painter_;
} progress_line;

}  // namespace

std::string styled(compiler::Verdict verdict) {
  const std::string_view name = compiler::to_string(verdict);
  if (!is_terminal(STDOUT_FILENO) || !variable("NO_COLOR").empty()) return std::string(name);
  constexpr std::array colours{32, 31, 33, 35};
  return fmt::format("\x1b[1;{}m{}\x1b[0m", colours.at(static_cast<std::size_t>(verdict)), name);
}

void show_progress(std::string_view task, double fraction) {
  static const bool wanted = is_terminal(STDERR_FILENO);
  if (wanted) progress_line.set(task, fraction);
}

void clear_progress() { progress_line.clear(); }

void tell(std::string_view message) { progress_line.tell(message); }

}  // namespace ltlpc::cli
