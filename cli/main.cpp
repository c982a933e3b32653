#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <iostream>

#include "commands.hpp"
#include "terminal.hpp"

namespace ltlpc::cli {
namespace {

void print(const Writer& write) {
  clear_progress();
  write(std::cout);
  if (!std::cout.flush()) {
    throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
  }
}

void relay(std::string_view text) {
  clear_progress();
  std::cerr << text << std::flush;
}

Host terminal{print, tell, relay, show_progress, styled};
/// The signal that the plant is being stopped for.
std::atomic<int> interruption = 0;

/// A run's folder is in order at every instant, so with no plant running it only remains to say so.
void end_by(int signal) {
  constexpr std::string_view message =
      "\nltlpc: interrupted. All that was measured is kept; the same command line resumes the "
      "run.\n";
  std::ignore = ::write(STDERR_FILENO, message.data(), message.size());
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void interrupt(int signal) {
  if (interruption.exchange(signal) == 0 && !terminal.plant_runs.exchange(false)) end_by(signal);
}

void catch_interruptions() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) {
    if (std::signal(signal, interrupt) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

int dispatch(std::vector<std::string> words) {
  try {
    std::optional<Arguments> arguments = parse_arguments(std::move(words));
    if (!arguments) {
      print([](std::ostream&) {});
      return 0;
    }
    Job job(std::move(*arguments), terminal);
    if (job.arguments.command == "run") catch_interruptions();
    return execute(job);
  } catch (const std::exception& fault) {
    tell(interruption == 0 ? message_of(fault) : fault.what());
  }
  if (interruption != 0) end_by(interruption);
  return 2;
}

}  // namespace
}  // namespace ltlpc::cli

int main(int argc, char** argv) {
  // A closed pipe or a full quota is then an error of the write. Unlike an ignored signal, a
  // handled one is not passed on to a plant command.
  for (const int signal : {SIGPIPE, SIGXFSZ}) std::signal(signal, [](int) {});
  std::ios::sync_with_stdio(false);
  return ltlpc::cli::dispatch({argv + 1, argv + argc});
}
