#pragma once

#include <filesystem>
#include <optional>
#include <string_view>
#include <system_error>
#include <vector>

#include "ltlpc/compiler/specification.hpp"
#include "run/descriptor.hpp"

namespace ltlpc::runtime {

/// The files of one run. It is the run's alone while this lives, and no file in it is replaced.
class RunFolder {
 public:
  using Path = std::filesystem::path;

  /// Makes it if need be. Throws std::invalid_argument if another run is using it, or if it was
  /// begun under another specification.
  RunFolder(const Path& path, const compiler::Specification& spec);

  /// The numbers of the experiments that have a record, rising.
  [[nodiscard]] std::vector<Index> recorded() const;

  [[nodiscard]] Path input(Index number) const { return named("input", number, ".csv"); }
  [[nodiscard]] Path record(Index number) const { return named("record", number, ".csv"); }
  /// The plant's standard output, until it is known to be a record.
  [[nodiscard]] Path pending(Index number) const { return named("pending", number, ".txt"); }
  /// A name that is still free, such as failed-003-1.txt.
  [[nodiscard]] Path fresh(std::string_view kind, Index number, std::string_view extension) const;

  /// The size of the largest output that a plant has left here.
  [[nodiscard]] std::uintmax_t largest_output() const;
  /// What stands in the way of adding so many bytes to a file of this size: a full disk, a quota or
  /// a limit on a file's size.
  [[nodiscard]] std::error_code lack_of_room(std::uintmax_t size, std::uintmax_t more) const;

  void write(const Path& file, std::string_view text) const;
  void rename(const Path& from, const Path& to) const;

 private:
  [[nodiscard]] Path named(std::string_view kind, Index number, std::string_view ending) const;

  Path path_;
  Descriptor lock_;
  /// Other machines on NFS see only a lock on a file that is open for writing.
  std::optional<Descriptor> shared_lock_;
};

}  // namespace ltlpc::runtime
