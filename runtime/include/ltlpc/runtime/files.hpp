#pragma once

#include <filesystem>
#include <functional>
#include <ostream>
#include <string>

namespace ltlpc::runtime {

/// A file's bytes. Throws std::system_error, or LimitError past `limit` bytes.
[[nodiscard]] std::string read_file(const std::filesystem::path& file, std::size_t limit);

/// Writes a file whole or not at all, and onto the disk before it returns. Throws
/// std::system_error.
void write_file(const std::filesystem::path& file, const std::function<void(std::ostream&)>& write);

}  // namespace ltlpc::runtime
