#include "run/processes.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <cctype>
#include <cstdlib>
#include <map>
#include <string_view>

#include "ltlpc/grammar/source.hpp"

// A forked child calls these, so they use no lock but the allocator's, which fork() leaves free.
namespace ltlpc::runtime {
namespace {

std::vector<int> numbered_entries(const char* folder) {
  std::vector<int> numbers;
  DIR* const listing = ::opendir(folder);
  if (listing == nullptr) return numbers;
  while (const dirent* entry = ::readdir(listing)) {
    if (std::isdigit(entry->d_name[0]) != 0) numbers.push_back(std::atoi(entry->d_name));
  }
  ::closedir(listing);
  return numbers;
}

struct Process {
  std::string name;
  pid_t parent = 0;
  pid_t group = 0;
};

/// From "pid (name) state parent group ...", where the name may hold anything. All 0 if it is gone.
Process process_of(pid_t number) {
  std::array<char, 512> buffer{};
  const int file = ::open(fmt::format("/proc/{}/stat", number).c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return {};
  std::ignore = ::read(file, buffer.data(), buffer.size() - 8);
  ::close(file);
  const std::string_view text = buffer.data();
  const std::size_t end = text.rfind(')');
  if (end == std::string_view::npos) return {};
  const std::size_t start = text.find('(') + 1;
  char* next = nullptr;
  const auto parent = static_cast<pid_t>(std::strtol(&buffer[end + 3], &next, 10));
  return {std::string(text.substr(start, end - start)), parent, std::atoi(next)};
}

}  // namespace

std::set<pid_t> descendant_groups() {
  std::multimap<pid_t, std::pair<pid_t, pid_t>> children;
  for (const pid_t number : numbered_entries("/proc")) {
    const Process process = process_of(number);
    children.emplace(process.parent, std::pair(number, process.group));
  }
  std::set<pid_t> groups;
  for (std::vector<pid_t> parents{::getpid()}; !parents.empty();) {
    const auto child = children.extract(parents.back());
    if (child.empty()) {
      parents.pop_back();
      continue;
    }
    parents.push_back(child.mapped().first);
    groups.insert(child.mapped().second);
  }
  // To kill(), -1 is every process, and 0 the caller's own group.
  std::erase_if(groups, [](pid_t group) { return group <= 1 || group == ::getpgrp(); });
  return groups;
}

std::vector<std::string> writers_of(const std::filesystem::path& file) {
  std::vector<std::string> names;
  for (const pid_t number : numbered_entries("/proc")) {
    std::error_code hidden;
    if (std::filesystem::equivalent(fmt::format("/proc/{}/fd/1", number), file, hidden))
      names.push_back(fmt::format("{} ({})", number, grammar::printable(process_of(number).name)));
  }
  return names;
}

void close_private_descriptors() {
  for (const int descriptor : numbered_entries("/dev/fd")) {
    const int flags = ::fcntl(descriptor, F_GETFD);
    if (flags >= 0 && (flags & FD_CLOEXEC) != 0) ::close(descriptor);
  }
}

}  // namespace ltlpc::runtime
