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
  /// The command is ended once it has printed more bytes than this.
  std::uintmax_t limit = 0;
};

/// Runs the command to its end. Returns how it failed, as a clause; empty if it did not.
[[nodiscard]] std::string run_command(const PlantCommand& plant, Index experiment,
                                      const Streams& streams);

/// Returns when no command has this file as its output any more; calls `waiting` first if one has.
void await_writer(const std::filesystem::path& output, const std::function<void()>& waiting);

}  // namespace ltlpc::runtime
