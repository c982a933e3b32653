#pragma once

#include <filesystem>
#include <string>

namespace ltlpc::testing {

/// A temporary folder in which to run the program as a user would. It starts with a copy of
/// examples/, and `ltlpc` is on the path of its commands.
class Workspace {
 public:
  struct Result {
    int exit = 0;
    std::string out;
    std::string err;
  };

  Workspace();
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  [[nodiscard]] const std::filesystem::path& path() const { return folder_; }
  void write(const std::string& name, const std::string& bytes) const;
  [[nodiscard]] std::string read(const std::string& name) const;
  [[nodiscard]] bool has(const std::string& name) const;
  /// Runs a shell command in the folder.
  [[nodiscard]] Result run(const std::string& command) const;

 private:
  std::filesystem::path folder_;
};

/// A file of the source tree.
[[nodiscard]] std::filesystem::path source_path(const std::string& name);

}  // namespace ltlpc::testing
