#include <fmt/format.h>

#include "design_options.hpp"
#include "ltlpc/runtime/free_signals.hpp"
#include "ltlpc/runtime/run.hpp"
#include "ltlpc/runtime/wording.hpp"
#include "verification_output.hpp"

namespace ltlpc::cli {
namespace {

namespace fs = std::filesystem;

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

/// What the host's plant gave. It is the outputs alone if it has just as many columns, and
/// columns with no names are in the declared order.
runtime::Record measured(const compiler::Specification& spec, const Rows& inputs,
                         runtime::Frame frame) {
  auto& columns = frame.columns;
  Matrix applied = inputs;
  if (columns.size() == spec.outputs.size()) {
    // A record of another length is refused later, when it can be kept.
    const auto rows = std::visit([](auto cells) { return cells.size(); }, columns.front().cells);
    applied.conservativeResizeLike(Matrix::Zero(static_cast<Index>(rows), inputs.cols()));
    const compiler::Specification set = runtime::for_designed_signals(spec);
    for (Index i = 0; i < inputs.cols(); ++i) {
      const std::span<const double> cells(applied.data() + i * applied.rows(), rows);
      columns.insert(columns.begin() + i, {set.inputs[i].name, cells});
    }
  }
  if (const auto width = spec.inputs.size(); columns.size() == width + spec.outputs.size()) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (columns[i].name.empty())
        columns[i].name = i < width ? spec.inputs[i].name : spec.outputs[i - width].name;
    }
  }
  return frame_record(spec, frame, "<plant>", runtime::Content::inputs_and_outputs, {},
                      {.every_row = true});
}

runtime::RunResult experiments(const Job& job, const runtime::RunOptions& options) {
  const Arguments& arguments = job.arguments;
  if (!job.host.plant) {
    runtime::PlantCommand plant{arguments.plant, job.host.relay, arguments.timeout};
    plant.grace = arguments.grace.value_or(plant.grace);
    plant.running = &job.host.plant_runs;
    return runtime::run(job.spec, job.read_records(), plant, options);
  }
  if (arguments.timeout || arguments.grace)
    throw std::invalid_argument("--timeout and --grace can stop a command, but not a function");
  const auto plant = [&](const Rows& inputs, Index experiment) {
    return measured(job.spec, inputs, job.host.plant(inputs, experiment));
  };
  return runtime::run(job.spec, job.read_records(), plant, options);
}

}  // namespace

int run_command(Job& job) {
  const Arguments& arguments = job.arguments;
  protect_folder(arguments);

  std::vector<RoundSummary> history;
  runtime::RunOptions options{design_options(job), arguments.max_experiments, arguments.dir};
  options.on_note = job.host.tell;
  options.on_round = [&](const runtime::Round& round) {
    arguments.json() ? job.host.tell(line_for(round)) : job.print(line_for(round) + '\n');
    if (round.verification == nullptr) return;
    RoundSummary& summary = history.emplace_back(RoundSummary{round.experiments});
    for (const runtime::Assessment& assessment : round.verification->properties) {
      summary.confidences.push_back(assessment.mass.inside);
    }
  };
  runtime::RunResult result = experiments(job, options);
  if (!arguments.json()) job.print("\n");
  return present(job, {std::move(result.verification), result.experiments, history});
}

}  // namespace ltlpc::cli
