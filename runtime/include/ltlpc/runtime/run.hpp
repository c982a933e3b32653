#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "ltlpc/runtime/design.hpp"

namespace ltlpc::runtime {

/// Applies the inputs and returns what was measured, in as many rows. The inputs that it returns
/// are the ones believed. It is given Design::inputs, and returns all the plant's inputs, with the
/// controlled ones and the recorded disturbances. Experiments are numbered from 1.
using Plant = std::function<Record(const Rows& inputs, Index experiment)>;

/// A plant behind a shell command, which reads the input as CSV on standard input and writes the
/// record on standard output. LTLPC_EXPERIMENT holds the experiment's number.
///
/// However an experiment ends, even by this process's death, all that the command has started gets
/// SIGTERM, and after the grace SIGKILL.
struct PlantCommand {
  std::string command;
  /// Given what the command writes on standard error, as it comes.
  std::function<void(std::string_view)> on_error_output;
  /// The seconds that one experiment may take. Absent, an hour more than ten times its length if
  /// the period is declared, and otherwise any time.
  std::optional<double> timeout;
  /// The seconds that it has to shut the rig down.
  double grace = 5;
  /// If given, it is true while the command runs. A thread or a signal handler that clears it has
  /// the command stopped, and run() then throws PlantError.
  std::atomic<bool>* running = nullptr;
};

/// An experiment gave no record that can be used. The message says where its output is kept.
class PlantError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Where a run stands after some experiments.
struct Round {
  Index experiments = 0;
  /// Null while too little is known to tell anything.
  const Verification* verification = nullptr;
  /// The last experiment was found in the folder, and not made now.
  bool recalled = false;
};

struct RunOptions {
  DesignOptions design;
  /// Those found in the folder count too.
  Index max_experiments = 20;
  /// Keeps every input and record, and is resumed from. It may be empty, unless the plant is a
  /// command.
  std::filesystem::path folder;
  /// Told before the first experiment, and after each.
  std::function<void(const Round&)> on_round;
  /// Told sentences for the user.
  std::function<void(const std::string&)> on_note;
};

struct RunResult {
  /// What verify() says of `records`.
  Verification verification;
  /// Those given and those measured, each once.
  std::vector<Record> records;
  Index experiments = 0;
};

/// Designs, measures, infers and checks until every property is decided, the records misfit the
/// model, no useful input is safe, or the experiments are used up. Each input ends at rest.
/// `records` were measured before. Whatever it throws, the folder holds all that was measured.
[[nodiscard]] RunResult run(const compiler::Specification& spec, std::vector<Record> records,
                            const Plant& plant, const RunOptions& options);
[[nodiscard]] RunResult run(const compiler::Specification& spec, std::vector<Record> records,
                            const PlantCommand& plant, const RunOptions& options);

/// Whether a run may give this name to a file in its folder.
[[nodiscard]] bool is_run_file(const std::filesystem::path& name);

}  // namespace ltlpc::runtime
