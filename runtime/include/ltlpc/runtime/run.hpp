#pragma once

#include <filesystem>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "ltlpc/runtime/design.hpp"

namespace ltlpc::runtime {

/// Applies the inputs and returns what was measured, in as many rows. The inputs that it returns
/// are the ones believed. Experiments are numbered from 1.
using Plant = std::function<Record(const Rows& inputs, Index experiment)>;

/// A plant behind a shell command, which reads the input as CSV on standard input and writes the
/// record on standard output. LTLPC_EXPERIMENT holds the experiment's number.
struct PlantCommand {
  std::string command;
  /// Given what the command writes on standard error, as it comes.
  std::function<void(std::string_view)> on_error_output;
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
/// model, or the experiments are used up. `records` were measured before. Whatever it throws, the
/// folder holds all that was measured.
[[nodiscard]] RunResult run(const compiler::Specification& spec, std::vector<Record> records,
                            const Plant& plant, const RunOptions& options);
[[nodiscard]] RunResult run(const compiler::Specification& spec, std::vector<Record> records,
                            const PlantCommand& plant, const RunOptions& options);

/// Whether a run may give this name to a file in its folder.
[[nodiscard]] bool is_run_file(const std::filesystem::path& name);

}  // namespace ltlpc::runtime
