#include "run/folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>

#include "ltlpc/grammar/syntax_tree.hpp"
#include "ltlpc/runtime/files.hpp"
#include "ltlpc/runtime/run.hpp"

namespace ltlpc::runtime {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view spec_copy = "run-spec.ltl";

const fs::path& created(const fs::path& path) {
  std::error_code fault;
  fs::create_directories(path, fault);
  if (fault) throw std::system_error(fault, "cannot make the folder " + shown(path));
  return path;
}

/// The number after "kind-" at the start of a name, or 0.
Index number_in(const std::string& name, const std::string& kind) {
  if (!name.starts_with(kind + '-')) return 0;
  return std::clamp(std::strtoll(name.c_str() + kind.size() + 1, nullptr, 10), 0LL, 1LL << 60);
}

void require_absent(const fs::path& file) {
  if (!fs::exists(fs::symlink_status(file))) return;
  throw std::system_error(std::make_error_code(std::errc::file_exists),
                          "will not replace " + shown(file));
}

}  // namespace

bool is_run_file(const fs::path& name) {
  const auto numbered = [&](const char* kind) { return number_in(name.string(), kind) > 0; };
  return name == spec_copy || std::ranges::any_of(std::array{"input", "record", "pending", "failed",
                                                             "cut", "stderr", "unused"},
                                                  numbered);
}

RunFolder::RunFolder(const Path& path, const compiler::Specification& spec)
    : path_(path), lock_(created(path), O_RDONLY | O_DIRECTORY) {
  const auto take = [&](const Descriptor& lock) {
    if (lock.try_lock()) return;
    throw std::invalid_argument(fmt::format(
        "another run is using {}; wait for it to end, or choose another folder", shown(path)));
  };
  take(lock_);
  const Path copy = path / spec_copy;
  if (fs::exists(copy) && read_file(copy, grammar::max_source_bytes) != spec.source.text) {
    throw std::invalid_argument(
        fmt::format("{} belongs to another specification; choose a new folder. If the plant is the "
                    "same, delete "
                    "{} to go on with its records",
                    shown(path), shown(copy)));
  }
  if (!fs::exists(copy)) write(copy, spec.source.text);
  take(shared_lock_.emplace(copy, O_RDWR));
}

std::vector<Index> RunFolder::recorded() const {
  std::vector<Index> numbers;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_)) {
    const Index number = number_in(entry.path().filename(), "record");
    if (number > 0 && entry.path().filename() == record(number).filename())
      numbers.push_back(number);
  }
  std::ranges::sort(numbers);
  return numbers;
}

std::uintmax_t RunFolder::largest_output() const {
  std::uintmax_t largest = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_)) {
    const std::string name = entry.path().filename();
    if (number_in(name, "record") + number_in(name, "failed") > 0 && entry.is_regular_file())
      largest = std::max(largest, entry.file_size());
  }
  return largest;
}

std::error_code RunFolder::lack_of_room(std::uintmax_t size, std::uintmax_t more) const {
  // Only a trial tells: the free space knows nothing of quotas.
  std::string trial = path_ / ".ltlpc-XXXXXX";
  const int file = ::mkostemp(trial.data(), O_CLOEXEC);
  if (file < 0) return {errno, std::generic_category()};
  ::unlink(trial.c_str());
  const int fault = ::posix_fallocate(file, static_cast<off_t>(size), static_cast<off_t>(more));
  ::close(file);
  return {fault == ENOSPC || fault == EDQUOT || fault == EFBIG ? fault : 0,
          std::generic_category()};
}

RunFolder::Path RunFolder::named(std::string_view kind, Index number,
                                 std::string_view ending) const {
  return path_ / fmt::format("{}-{:03}{}", kind, number, ending);
}

RunFolder::Path RunFolder::fresh(std::string_view kind, Index number,
                                 std::string_view extension) const {
  for (int attempt = 1;; ++attempt) {
    Path file = named(kind, number, fmt::format("-{}{}", attempt, extension));
    if (!fs::exists(fs::symlink_status(file))) return file;
  }
}

void RunFolder::write(const Path& file, std::string_view text) const {
  require_absent(file);
  write_file(file, [&](std::ostream& stream) { stream << text; });
}

void RunFolder::rename(const Path& from, const Path& to) const {
  require_absent(to);
  Descriptor(from, O_RDONLY).sync();
  fs::rename(from, to);
  lock_.sync();
}

}  // namespace ltlpc::runtime
