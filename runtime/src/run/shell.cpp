#include "run/shell.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <system_error>
#include <thread>

#include "ltlpc/runtime/files.hpp"
#include "run/descriptor.hpp"

namespace ltlpc::runtime {
namespace {

constexpr std::chrono::microseconds longest_pause{20'000};

/// It stays in this process group, so that Ctrl-C reaches it and it can use the terminal.
pid_t spawn(std::string command, Index experiment, const std::array<int, 3>& streams) {
  constexpr std::string_view name = "LTLPC_EXPERIMENT=";
  std::string setting = fmt::format("{}{}", name, experiment);
  std::vector<char*> environment{setting.data()};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!std::string_view(*entry).starts_with(name)) environment.push_back(*entry);
  }
  environment.push_back(nullptr);
  std::string shell = "/bin/sh";
  std::string flag = "-c";
  const std::array<char*, 4> arguments{shell.data(), flag.data(), command.data(), nullptr};

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int target = 0; target < 3; ++target) {
    posix_spawn_file_actions_adddup2(&actions, streams[target], target);
  }
  pid_t child = 0;
  const int fault =
      posix_spawn(&child, shell.c_str(), &actions, nullptr, arguments.data(), environment.data());
  posix_spawn_file_actions_destroy(&actions);
  if (fault != 0)
    throw std::system_error(fault, std::generic_category(), "cannot start the plant command");
  return child;
}

std::uintmax_t size_of(const Descriptor& file) {
  struct stat status{};
  return ::fstat(file.number(), &status) == 0 ? status.st_size : 0;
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

std::string failure_of(int status) {
  if (WIFSIGNALED(status)) return fmt::format("was ended by signal {}", WTERMSIG(status));
  return WEXITSTATUS(status) == 0 ? ""
                                  : fmt::format("failed with exit status {}", WEXITSTATUS(status));
}

}  // namespace

std::string run_command(const PlantCommand& plant, Index experiment, const Streams& streams) {
  constexpr int new_file = O_WRONLY | O_CREAT | O_EXCL | O_APPEND;
  const Descriptor input(streams.input, O_RDONLY);
  const Descriptor output(streams.output, new_file);
  const Descriptor errors(streams.errors, new_file);
  InputFile errors_so_far(streams.errors);
  // The command inherits the lock, which tells a later run that it is still at work.
  std::ignore = output.try_lock();
  const pid_t child =
      spawn(plant.command, experiment, {input.number(), output.number(), errors.number()});

  int status = 0;
  bool flooded = false;
  for (std::chrono::microseconds pause{100};; pause = std::min(pause * 5 / 4, longest_pause)) {
    const pid_t ended = ::waitpid(child, &status, WNOHANG);
    if (ended < 0 && errno != EINTR) {
      throw std::system_error(errno, std::generic_category(),
                              "cannot learn how the plant command ended");
    }
    relay(errors_so_far, plant.on_error_output);
    if (ended == child) break;
    if (const std::uintmax_t size = size_of(output) + size_of(errors); size > streams.limit) {
      if (!flooded || size > 2 * streams.limit) ::kill(child, flooded ? SIGKILL : SIGTERM);
      flooded = true;
    }
    std::this_thread::sleep_for(pause);
  }
  if (size_of(errors) == 0) std::filesystem::remove(streams.errors);
  if (flooded)
    return fmt::format("was ended for printing past the limit of {} MB", streams.limit >> 20);
  return failure_of(status);
}

void await_writer(const std::filesystem::path& output, const std::function<void()>& waiting) {
  const Descriptor file(output, O_RDONLY);
  if (file.try_lock()) return;
  waiting();
  while (!file.try_lock()) std::this_thread::sleep_for(longest_pause);
}

}  // namespace ltlpc::runtime
