#include "commands.hpp"

namespace ltlpc::cli {

int execute(Job& job) {
  const std::map<std::string, int (*)(Job&)> commands{
      {"inspect", inspect_command},   {"identify", identify_command}, {"verify", verify_command},
      {"tune", tune_command},         {"compile", compile_command},   {"check", check_command},
      {"simulate", simulate_command}, {"design", design_command},     {"run", run_command},
  };
  return commands.at(job.arguments.command)(job);
}

std::string message_of(const std::exception& fault) {
  // These name a place in a file.
  if (dynamic_cast<const grammar::SourceError*>(&fault) != nullptr ||
      dynamic_cast<const runtime::RecordError*>(&fault) != nullptr) {
    return fault.what();
  }
  if (dynamic_cast<const std::bad_alloc*>(&fault) != nullptr)
    return "ltlpc: error: out of memory; use a shorter horizon, a lower order or fewer rows";
  return std::string("ltlpc: error: ") + fault.what();
}

}  // namespace ltlpc::cli
