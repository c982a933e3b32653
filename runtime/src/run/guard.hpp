#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <optional>

namespace ltlpc::runtime {

/// A process that starts a command, and sees to it that nothing of the command is left running.
///
/// It has a session of its own, so no signal that is meant for this program reaches the command. It
/// adopts the command's orphans, and watches a socket that closes however this program ends. Then,
/// or at any other end, all of them get SIGTERM, the grace, and SIGKILL.
class Guard {
 public:
  struct Orders {
    /// As for execve().
    char* const* arguments = nullptr;
    char* const* environment = nullptr;
    /// Standard input, output and error. The last two are files, which may hold `limit` bytes.
    std::array<int, 3> streams{};
    std::uintmax_t limit = 0;
    /// In seconds.
    double timeout = 0;
    double grace = 0;
  };

  enum class End { exited, recalled, timed_out, flooded, unguarded };
  struct Report {
    End end = End::unguarded;
    /// As waitpid() gives it, if the command has `exited`.
    int status = 0;
    /// The command's process, which leads its group.
    pid_t leader = 0;
    /// Something outlasted SIGKILL, as another user's process does.
    bool survivors = false;
  };

  /// Throws std::system_error.
  explicit Guard(const Orders& orders);
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;
  /// Stops the command, and waits for that.
  ~Guard();

  /// Has the command stopped.
  void recall() const;
  /// The report, if all has ended within so many milliseconds.
  [[nodiscard]] std::optional<Report> wait(int milliseconds);

 private:
  double grace_;
  int socket_ = -1;
  /// 0 once it has ended.
  pid_t process_ = 0;
  Report report_;
};

}  // namespace ltlpc::runtime
