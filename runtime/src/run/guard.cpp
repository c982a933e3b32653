#include "run/guard.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <functional>
#include <system_error>

#include "run/processes.hpp"

namespace ltlpc::runtime {
namespace {

using End = Guard::End;

constexpr std::array stop_signals{SIGTERM, SIGINT, SIGHUP, SIGQUIT};
/// Seconds for what a finished command leaves behind to end by itself, as a `tee` does; and for
/// SIGKILL to work.
constexpr double lingering = 0.25;
constexpr double dying = 2;

/// Whether `done` became true within so many seconds.
bool wait_until(double seconds, const std::function<bool()>& done) {
  const auto start = std::chrono::steady_clock::now();
  for (int turn = 0; !done(); ++turn) {
    if (std::chrono::steady_clock::now() - start > std::chrono::duration<double>(seconds))
      return false;
    ::poll(nullptr, 0, std::min(1 + turn / 16, 20));
  }
  return true;
}

/// Returns whether all are `gone`. What they start in order to shut down is left its time, unless
/// that is `cut_short`.
bool stop_groups(const std::function<std::set<pid_t>()>& groups, double grace,
                 const std::function<bool()>& gone, const std::function<bool()>& cut_short) {
  if (gone()) return true;
  for (const pid_t group : groups()) {
    ::kill(-group, SIGTERM);
    ::kill(-group, SIGCONT);
  }
  wait_until(grace, [&] { return gone() || cut_short(); });
  return wait_until(dying, [&] {
    if (gone()) return true;
    for (const pid_t group : groups()) ::kill(-group, SIGKILL);
    return false;
  });
}

[[noreturn]] void become_command(const Guard::Orders& orders) {
  ::setpgid(0, 0);
#ifdef __linux__
  ::prctl(PR_SET_PDEATHSIG, SIGTERM);
#endif
  // A shell cannot trap a signal that it finds ignored.
  for (const int signal : stop_signals) std::signal(signal, SIG_DFL);
  // Python ignores these two.
  for (const int signal : {SIGPIPE, SIGXFSZ}) std::signal(signal, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  ::execve(orders.arguments[0], orders.arguments, orders.environment);
  ::_exit(127);
}

bool is_recalled(int socket) {
  pollfd closed{socket, POLLIN, 0};
  sigset_t pending;
  ::sigpending(&pending);
  return ::poll(&closed, 1, 0) > 0 ||
         std::ranges::any_of(stop_signals, [&](int own) { return sigismember(&pending, own) > 0; });
}

std::uintmax_t printed() {
  std::uintmax_t sum = 0;
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    struct stat status{};
    if (::fstat(stream, &status) == 0) sum += status.st_size;
  }
  return sum;
}

/// Watches the command of `report.leader` to its end, and fills in the rest.
void supervise(const Guard::Orders& orders, int socket, Guard::Report& report) {
  bool exited = false;
  const auto gone = [&] {
    int status = 0;
    pid_t ended = 0;
    while ((ended = ::waitpid(-1, &status, WNOHANG)) > 0) {
      if (ended == report.leader) report.status = status;
      exited = exited || ended == report.leader;
    }
    return ended < 0 && ::kill(-report.leader, 0) != 0;
  };
  report.end = End::timed_out;
  wait_until(orders.timeout, [&] {
    if (gone() || exited) report.end = End::exited;
    if (!exited && is_recalled(socket)) report.end = End::recalled;
    if (printed() > orders.limit) report.end = End::flooded;
    return report.end != End::timed_out;
  });
  if (report.end == End::exited && report.status == 0) wait_until(lingering, gone);
  const auto groups = [&] {
    std::set<pid_t> all = descendant_groups();
    if (::kill(-report.leader, 0) == 0) all.insert(report.leader);
    return all;
  };
  report.survivors =
      !stop_groups(groups, orders.grace, gone, [&] { return printed() > 2 * orders.limit; });
}

/// Every signal is blocked here. It reports when the command has started, and when all is over.
[[noreturn]] void become_guard(const Guard::Orders& orders, int socket) noexcept {
  ::setsid();
#ifdef __linux__
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  // So that it outlives a kill by the program's name.
  ::prctl(PR_SET_NAME, "plant-guard");
#endif
  std::signal(SIGCHLD, SIG_DFL);
  for (int target = 0; target < 3; ++target) ::dup2(orders.streams[target], target);
  // The folder's lock is among them, and a resumed run needs that.
  ::fcntl(socket, F_SETFD, 0);
  close_private_descriptors();
  ::fcntl(socket, F_SETFD, FD_CLOEXEC);

  Guard::Report report{.leader = ::fork()};
  if (report.leader == 0) become_command(orders);
  if (report.leader > 0) {
    ::setpgid(report.leader, report.leader);
    std::ignore = ::write(socket, &report, sizeof report);
    supervise(orders, socket, report);
    std::ignore = ::write(socket, &report, sizeof report);
  }
  ::_exit(0);
}

[[noreturn]] void fail_to_start(int cause) {
  throw std::system_error(cause, std::generic_category(), "cannot start the plant command");
}

}  // namespace

Guard::Guard(const Orders& orders) : grace_(orders.grace) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) fail_to_start(errno);
  sigset_t all;
  sigset_t usual;
  sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &usual);
  process_ = ::fork();
  if (process_ == 0) {
    ::close(ends[0]);
    become_guard(orders, ends[1]);
  }
  const int cause = errno;
  ::pthread_sigmask(SIG_SETMASK, &usual, nullptr);
  ::close(ends[1]);
  socket_ = ends[0];
  if (process_ > 0) return;
  ::close(socket_);
  fail_to_start(cause);
}

Guard::~Guard() {
  recall();
  while (process_ != 0) std::ignore = wait(-1);
  ::close(socket_);
}

void Guard::recall() const { ::shutdown(socket_, SHUT_WR); }

std::optional<Guard::Report> Guard::wait(int milliseconds) {
  pollfd news{socket_, POLLIN, 0};
  if (process_ == 0) return report_;
  if (::poll(&news, 1, milliseconds) <= 0 || ::read(socket_, &report_, sizeof report_) > 0)
    return std::nullopt;
  while (::waitpid(process_, nullptr, 0) < 0 && errno == EINTR) {
  }
  process_ = 0;
  // The guard itself was killed, so this process does what it can in its place.
  if (const pid_t leader = report_.leader; report_.end == End::unguarded && leader > 0) {
    stop_groups([=] { return std::set{leader}; }, grace_, [=] { return ::kill(-leader, 0) != 0; },
                [] { return false; });
  }
  return report_;
}

}  // namespace ltlpc::runtime
