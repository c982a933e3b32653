#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>

#include "ltlpc/runtime/run.hpp"

namespace ltlpc::runtime {

/// A command's three streams are files and not pipes. So nothing can deadlock, and what it prints
/// is kept even if this process is killed.
struct Streams {
  std::filesystem::path input;
  /// Neither may exist yet. The second is removed if it stays empty.
  std::filesystem::path output;
  std::filesystem::path errors;
  /// The bytes that are set aside for the output, and those past which the command is stopped.
  std::uintmax_t expected = 0;
  std::uintmax_t limit = 0;
};

struct CommandEnd {
  /// How it failed, as a clause; empty if it did not.
  std::string failure;
  /// It was stopped through PlantCommand::running.
  bool interrupted = false;
};

/// Runs the command, for at most so many seconds. Nothing of it is left running afterwards.
[[nodiscard]] CommandEnd run_command(const PlantCommand& plant, Index experiment,
                                     const Streams& streams, double timeout);

/// Whether, within so many seconds, no command has this file as its output any more. If one has,
/// `waiting` is first told its processes, as far as they can be seen.
[[nodiscard]] bool await_writer(const std::filesystem::path& output, double timeout,
                                const std::function<void(const std::string&)>& waiting);

}  // namespace ltlpc::runtime
