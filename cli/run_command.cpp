#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <iostream>

#include "design_options.hpp"
#include "ltlpc/runtime/run.hpp"
#include "ltlpc/runtime/wording.hpp"
#include "terminal.hpp"
#include "verification_output.hpp"

namespace ltlpc::cli {
namespace {

namespace fs = std::filesystem;

std::atomic<bool> plant_runs = false;
/// The signal that the plant is being stopped for.
std::atomic<int> interruption = 0;

/// The folder is in order at every instant, so with no plant running it only remains to say so.
void end_by(int signal) {
  constexpr std::string_view message =
      "\nltlpc: interrupted. All that was measured is kept; the same command line resumes the "
      "run.\n";
  std::ignore = ::write(STDERR_FILENO, message.data(), message.size());
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void interrupt(int signal) {
  if (interruption.exchange(signal) == 0 && !plant_runs.exchange(false)) end_by(signal);
}

void protect_folder(const Arguments& arguments) {
  for (const std::string& output : {arguments.witness, arguments.report}) {
    if (output.empty()) continue;
    const fs::path file = fs::weakly_canonical(fs::absolute(output));
    if (runtime::is_run_file(file.filename()) &&
        file == fs::weakly_canonical(fs::absolute(arguments.dir) / file.filename())) {
      throw std::invalid_argument(
          fmt::format("{} is a name that the run uses; choose another", grammar::ticked(output)));
    }
  }
}

std::string line_for(const runtime::Round& round) {
  std::string line = round.experiments == 0 ? "At the start:"
                                            : fmt::format("Experiment {}{}:", round.experiments,
                                                          round.recalled ? " (recalled)" : "");
  if (round.verification == nullptr) return line + " too little is known yet";
  for (const runtime::Assessment& assessment : round.verification->properties) {
    line += fmt::format(" {} {}", assessment.name, to_string(assessment.verdict));
    line += assessment.supported() ? ", " + wording::chance(assessment)
                                   : fmt::format(" ({})", wording::code(assessment.reason.value()));
    line += ';';
  }
  line.pop_back();
  return line;
}

}  // namespace

int run_command(const Job& job) {
  const Arguments& arguments = job.arguments;
  protect_folder(arguments);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) {
    if (std::signal(signal, interrupt) == SIG_IGN) std::signal(signal, SIG_IGN);
  }

  std::vector<RoundSummary> history;
  runtime::RunOptions options{design_options(job), arguments.max_experiments, arguments.dir};
  options.on_note = tell;
  options.on_round = [&](const runtime::Round& round) {
    arguments.json() ? tell(line_for(round)) : print(line_for(round) + '\n');
    if (round.verification == nullptr) return;
    RoundSummary& summary = history.emplace_back(RoundSummary{round.experiments});
    for (const runtime::Assessment& assessment : round.verification->properties) {
      summary.confidences.push_back(assessment.mass.inside);
    }
  };
  const auto relay = [](std::string_view text) {
    clear_progress();
    std::cerr << text << std::flush;
  };
  runtime::PlantCommand plant{arguments.plant, relay, arguments.timeout};
  plant.grace = arguments.grace.value_or(plant.grace);
  plant.running = &plant_runs;
  runtime::RunResult result;
  try {
    result = runtime::run(job.spec, job.read_records(), plant, options);
  } catch (const std::exception& fault) {
    if (interruption == 0) throw;
    tell(fault.what());
    end_by(interruption);
  }
  if (!arguments.json()) print("\n");
  return present(job, {result.verification, result.experiments, history});
}

}  // namespace ltlpc::cli
