#pragma once

#include <sys/types.h>

#include <filesystem>
#include <set>
#include <string>
#include <vector>

/// What /proc and /dev/fd tell of processes. Where a system has neither, the lists are empty.
namespace ltlpc::runtime {

/// The process groups of all that descend from this process.
[[nodiscard]] std::set<pid_t> descendant_groups();

/// The other processes that have this file as their standard output, each as "1234 (python3)".
[[nodiscard]] std::vector<std::string> writers_of(const std::filesystem::path& file);

/// Closes what starting another program would.
void close_private_descriptors();

}  // namespace ltlpc::runtime
