#pragma once

#include <filesystem>
#include <functional>
#include <ostream>
#include <span>
#include <string>

#include "ltlpc/solver/execution.hpp"
#include "ltlpc/solver/linear.hpp"

namespace ltlpc::runtime {

/// A file open for reading, or standard input for "-". Throws std::system_error.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& file);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] int descriptor() const { return descriptor_; }
  /// Fills the buffer, unless the file ends first, and returns the number of bytes.
  std::size_t read(std::span<char> buffer);

 private:
  std::string name_;
  int descriptor_;
};

/// A file's bytes. Throws std::system_error, or LimitError past `limit` bytes.
[[nodiscard]] std::string read_file(const std::filesystem::path& file, std::size_t limit);

/// Whether the name stands for a stream that is already open, as /dev/stderr does. Whatever file
/// lies behind it is added to, and never replaced.
[[nodiscard]] bool is_open_stream(const std::filesystem::path& file);

/// Throws the std::system_error that write_file would, where that can be foreseen.
void check_writable(const std::filesystem::path& file);

/// Writes a file whole or not at all, and onto the disk before it returns. Throws
/// std::system_error.
void write_file(const std::filesystem::path& file, const std::function<void(std::ostream&)>& write);

/// Writes `count` lines in order, as `lines(first, end)` formats them. That runs on threads, a few
/// thousand lines at a time, so a large table never stands in memory as text.
void write_lines(std::ostream& out, Index count,
                 const std::function<std::string(Index, Index)>& lines,
                 const solver::Execution& execution);

}  // namespace ltlpc::runtime
