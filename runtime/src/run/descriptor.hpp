#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace ltlpc::runtime {

/// An open file or folder, which no other program inherits unless it is handed over.
class Descriptor {
 public:
  /// With the flags of open(2). Throws std::system_error.
  Descriptor(std::filesystem::path path, int flags);
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  [[nodiscard]] int number() const { return number_; }
  /// False if another holds the lock. It lasts until every process that shares this descriptor has
  /// closed it or died. A file system that has no locks always grants it.
  [[nodiscard]] bool try_lock() const;
  /// Onto the disk, where the file system can.
  void sync() const;
  /// Sets room aside for the file to grow this large, where the file system can.
  void reserve(std::uintmax_t bytes) const;
  /// Gives back what it has not used of that.
  void release() const;

 private:
  std::filesystem::path path_;
  int number_;
};

/// A path for a message.
[[nodiscard]] std::string shown(const std::filesystem::path& path);

}  // namespace ltlpc::runtime
