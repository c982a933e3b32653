#include "support/workspace.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

#include <cstdlib>
#include <fstream>
#include <stdexcept>

#include "ltlpc/runtime/files.hpp"

namespace ltlpc::testing {
namespace {

namespace fs = std::filesystem;

fs::path from_environment(const char* variable) {
  const char* value = std::getenv(variable);
  if (value == nullptr) throw std::runtime_error(fmt::format("{} is not set; use ctest", variable));
  return value;
}

}  // namespace

fs::path source_path(const std::string& name) { return from_environment("LTLPC_SOURCE") / name; }

Workspace::Workspace() {
  std::string pattern = fs::temp_directory_path() / "ltlpc-XXXXXX";
  if (::mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot make " + pattern);
  folder_ = pattern;
  fs::copy(source_path("examples"), folder_ / "examples", fs::copy_options::recursive);
}

Workspace::~Workspace() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

void Workspace::write(const std::string& name, const std::string& bytes) const {
  std::ofstream(folder_ / name, std::ios::binary) << bytes;
}

std::string Workspace::read(const std::string& name) const {
  return runtime::read_file(folder_ / name, 1 << 30);
}

bool Workspace::has(const std::string& name) const { return fs::exists(folder_ / name); }

Workspace::Result Workspace::run(const std::string& command) const {
  const int status = std::system(
      fmt::format("cd '{}' && PATH='{}':$PATH && {{ {}\n}} </dev/null >.out 2>.err",
                  folder_.string(), from_environment("LTLPC").parent_path().string(), command)
          .c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read(".out"), read(".err")};
}

}  // namespace ltlpc::testing
