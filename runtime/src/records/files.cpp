#include "ltlpc/runtime/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "ltlpc/grammar/source.hpp"
#include "ltlpc/solver/execution.hpp"

namespace ltlpc::runtime {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(std::string_view action, const fs::path& file) {
  const int cause = errno != 0 ? errno : EIO;
  throw std::system_error(cause, std::generic_category(),
                          fmt::format("cannot {} {}", action, grammar::printable(file.string())));
}

bool write_through(const fs::path& file, const std::function<void(std::ostream&)>& write) {
  errno = 0;
  std::ofstream stream(file,
                       std::ios::binary | (is_open_stream(file) ? std::ios::app : std::ios::trunc));
  if (stream) write(stream);
  if (stream) stream.close();
  return stream.good();
}

bool sync(const fs::path& path) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  return descriptor >= 0 && (::fsync(descriptor) | ::close(descriptor)) == 0;
}

/// A file beside the target, removed unless it was renamed.
struct Draft {
  fs::path path;

  ~Draft() { ::unlink(path.c_str()); }
};

}  // namespace

InputFile::InputFile(const fs::path& file)
    : name_(file == "-" ? "<stdin>" : file.string()),
      descriptor_(file == "-" ? ::dup(STDIN_FILENO) : ::open(file.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) fail("read", file);
}

InputFile::~InputFile() { ::close(descriptor_); }

std::size_t InputFile::read(std::span<char> buffer) {
  std::size_t filled = 0;
  while (filled < buffer.size()) {
    const ssize_t count = ::read(descriptor_, buffer.data() + filled, buffer.size() - filled);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) fail("read", name_);
    filled += std::max<ssize_t>(count, 0);
  }
  return filled;
}

std::string read_file(const fs::path& file, std::size_t limit) {
  InputFile input(file);
  std::string bytes;
  for (std::size_t filled = 0, size = 4096;; size *= 2) {
    bytes.resize(std::min(size, limit + 1));
    filled += input.read(std::span(bytes).subspan(filled));
    if (filled > limit) {
      throw solver::LimitError(fmt::format("{} passes the size limit of {} MB",
                                           grammar::printable(input.name()), limit >> 20));
    }
    if (filled < bytes.size()) return bytes.erase(filled);
  }
}

bool is_open_stream(const fs::path& file) {
  const fs::path folder = file.parent_path();
  return file == "/dev/stdout" || file == "/dev/stderr" || folder == "/dev/fd" ||
         folder == "/proc/self/fd";
}

void check_writable(const fs::path& file) {
  if (fs::is_directory(file) || !file.has_filename()) {
    errno = EISDIR;
    fail("write", file);
  }
  const fs::path place =
      fs::exists(file) ? file : fs::weakly_canonical(fs::absolute(file)).parent_path();
  if (::access(place.c_str(), W_OK) != 0) fail("write", file);
}

void write_file(const fs::path& file, const std::function<void(std::ostream&)>& write) {
  check_writable(file);
  // A device or a pipe cannot be replaced.
  if (is_open_stream(file) || (fs::exists(file) && !fs::is_regular_file(file))) {
    if (!write_through(file, write)) fail("write", file);
    return;
  }
  static std::atomic<unsigned> drafts = 0;
  const fs::path target = fs::weakly_canonical(fs::absolute(file));
  const Draft draft{target.parent_path() / fmt::format(".ltlpc-{}-{}.part", ::getpid(), drafts++)};
  if (!write_through(draft.path, write) || !sync(draft.path)) fail("write", file);
  if (fs::exists(target)) fs::permissions(draft.path, fs::status(target).permissions());
  if (::rename(draft.path.c_str(), target.c_str()) != 0) fail("write", file);
  // Some file systems cannot sync a folder; the file is whole all the same.
  sync(target.parent_path());
}

void write_lines(std::ostream& out, Index count,
                 const std::function<std::string(Index, Index)>& lines,
                 const solver::Execution& execution) {
  constexpr Index piece = 1024;
  std::vector<std::string> texts(std::min<Index>(16, (count + piece - 1) / piece));
  for (Index first = 0; first < count && out; first += std::ssize(texts) * piece) {
    execution.for_each(texts.size(), [&](std::size_t i) {
      const Index begin = std::min(first + static_cast<Index>(i) * piece, count);
      texts[i] = lines(begin, std::min(begin + piece, count));
    });
    for (const std::string& text : texts) out << text;
  }
}

}  // namespace ltlpc::runtime
