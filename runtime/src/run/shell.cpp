#include "run/shell.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <thread>

#include "ltlpc/runtime/files.hpp"
#include "run/descriptor.hpp"
#include "run/guard.hpp"
#include "run/processes.hpp"

namespace ltlpc::runtime {
namespace {

constexpr std::chrono::milliseconds pause{20};
/// The bytes that are set aside for standard error.
constexpr std::uintmax_t expected_errors = 1 << 14;

/// This program's environment, with one variable set anew.
std::vector<char*> environment_with(std::string& setting) {
  const std::string name = setting.substr(0, setting.find('=') + 1);
  std::vector<char*> environment{setting.data()};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!std::string_view(*entry).starts_with(name)) environment.push_back(*entry);
  }
  environment.push_back(nullptr);
  return environment;
}

/// Hands on what has been added to a file, up to a megabyte at a time.
void relay(InputFile& file, const std::function<void(std::string_view)>& listener) {
  std::array<char, 4096> buffer{};
  for (int piece = 0; listener && piece < 256; ++piece) {
    const std::size_t count = file.read(buffer);
    if (count == 0) return;
    listener({buffer.data(), count});
  }
}

std::string failure_of(const Guard::Report& report, const Guard::Orders& orders) {
  using enum Guard::End;
  if (report.survivors) {
    return fmt::format("(process {}) left a process that cannot be stopped, so look to the rig",
                       report.leader);
  }
  switch (report.end) {
    case recalled:
      return "was stopped";
    case timed_out:
      return fmt::format("was stopped at the timeout of {:g} s", orders.timeout);
    case flooded:
      return fmt::format("was stopped for printing past the limit of {} MB", orders.limit >> 20);
    case unguarded:
      return report.leader > 0 ? "was stopped, since its guard was killed" : "could not be started";
    case exited:
      break;
  }
  const int status = report.status;
  if (WIFSIGNALED(status)) return fmt::format("was ended by signal {}", WTERMSIG(status));
  return status == 0 ? "" : fmt::format("failed with exit status {}", WEXITSTATUS(status));
}

/// Keeps the flag set for as long as it lives, unless another clears it.
class Raised {
 public:
  explicit Raised(std::atomic<bool>* flag) : flag_(flag != nullptr ? *flag : own_) { flag_ = true; }
  Raised(const Raised&) = delete;
  Raised& operator=(const Raised&) = delete;
  ~Raised() { flag_ = false; }

  [[nodiscard]] std::atomic<bool>& flag() const { return flag_; }

 private:
  std::atomic<bool> own_;
  std::atomic<bool>& flag_;
};

}  // namespace

CommandEnd run_command(const PlantCommand& plant, Index experiment, const Streams& streams,
                       double timeout) {
  constexpr int new_file = O_WRONLY | O_CREAT | O_EXCL | O_APPEND;
  const Descriptor input(streams.input, O_RDONLY);
  const Descriptor output(streams.output, new_file);
  const Descriptor errors(streams.errors, new_file);
  InputFile errors_so_far(streams.errors);
  output.reserve(streams.expected);
  errors.reserve(expected_errors);
  // The command and its guard inherit the lock, which tells a later run that they are still there.
  std::ignore = output.try_lock();

  std::array<std::string, 4> words{"/bin/sh", "-c", plant.command,
                                   fmt::format("LTLPC_EXPERIMENT={}", experiment)};
  const std::array<char*, 4> arguments{words[0].data(), words[1].data(), words[2].data(), nullptr};
  const std::vector<char*> environment = environment_with(words[3]);
  const Guard::Orders orders{arguments.data(),
                             environment.data(),
                             {input.number(), output.number(), errors.number()},
                             streams.limit,
                             timeout,
                             plant.grace};
  const Raised running(plant.running);
  Guard guard(orders);
  std::optional<Guard::Report> report;
  while (!report) {
    if (!running.flag()) guard.recall();
    report = guard.wait(pause.count());
    relay(errors_so_far, plant.on_error_output);
  }
  output.release();
  errors.release();
  if (std::filesystem::is_empty(streams.errors)) std::filesystem::remove(streams.errors);
  return {failure_of(*report, orders), !running.flag().exchange(false)};
}

bool await_writer(const std::filesystem::path& output, double timeout,
                  const std::function<void(const std::string&)>& waiting) {
  const Descriptor file(output, O_RDWR);
  if (file.try_lock()) return true;
  std::vector<std::string> writers = writers_of(output);
  writers.resize(std::min<std::size_t>(writers.size(), 8));
  waiting(writers.empty() ? "" : fmt::format("process {}", fmt::join(writers, ", ")));
  for (std::chrono::duration<double> waited{}; !file.try_lock(); waited += pause) {
    if (waited.count() > timeout) return false;
    std::this_thread::sleep_for(pause);
  }
  return true;
}

}  // namespace ltlpc::runtime
