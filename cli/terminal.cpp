#include "terminal.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <iostream>
#include <mutex>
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

struct ProgressLine {
  std::mutex mutex;
  Clock::time_point due = Clock::now() + 500ms;
  bool shown = false;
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
  if (!wanted) return;
  const std::scoped_lock lock(progress_line.mutex);
  if (Clock::now() < progress_line.due) return;
  progress_line.due = Clock::now() + 100ms;
  progress_line.shown = true;
  std::cerr << fmt::format("\r\x1b[K{} {:.0f}%", task, 100 * std::clamp(fraction, 0.0, 1.0));
}

void clear_progress() {
  const std::scoped_lock lock(progress_line.mutex);
  if (std::exchange(progress_line.shown, false)) std::cerr << "\r\x1b[K";
}

void tell(std::string_view message) {
  clear_progress();
  std::cerr << message << '\n';
}

}  // namespace ltlpc::cli
