#include <csignal>
#include <iostream>
#include <map>

#include "job.hpp"
#include "terminal.hpp"

namespace ltlpc::cli {
namespace {

int dispatch(std::vector<std::string> words) {
  std::optional<Arguments> arguments = parse_arguments(std::move(words));
  if (!arguments) {
    print("");
    return 0;
  }
  if (arguments->command == "inspect") return inspect_command(*arguments);
  const std::map<std::string, int (*)(const Job&)> commands{
      {"compile", compile_command},   {"identify", identify_command}, {"check", check_command},
      {"simulate", simulate_command}, {"verify", verify_command},     {"design", design_command},
      {"run", run_command},           {"tune", tune_command},
  };
  const Job job(std::move(*arguments));
  return commands.at(job.arguments.command)(job);
}

}  // namespace
}  // namespace ltlpc::cli

int main(int argc, char** argv) {
  using namespace ltlpc;
  // A closed pipe or a full quota is then an error of the write. Unlike an ignored signal, a
  // handled one is not passed on to a plant command.
  for (const int signal : {SIGPIPE, SIGXFSZ}) std::signal(signal, [](int) {});
  std::ios::sync_with_stdio(false);
  try {
    return cli::dispatch({argv + 1, argv + argc});
  } catch (const grammar::SourceError& fault) {
    cli::tell(fault.what());
  } catch (const runtime::RecordError& fault) {
    cli::tell(fault.what());
  } catch (const std::bad_alloc&) {
    cli::tell("ltlpc: error: out of memory; use a shorter horizon, a lower order or fewer rows");
  } catch (const std::exception& fault) {
    cli::tell(std::string("ltlpc: error: ") + fault.what());
  }
  return 2;
}
