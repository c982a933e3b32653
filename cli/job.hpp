#pragma once

#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <span>

#include "arguments.hpp"
#include "host.hpp"
#include "ltlpc/runtime/assessment.hpp"

namespace ltlpc::cli {

/// What a command found. Each form is made when it is asked for, and refers to the job.
struct Result {
  std::function<nlohmann::ordered_json()> json;
  Writer text;
  /// Only some commands have these: a page of HTML, and a saved plant.
  Writer report;
  Writer plant;
};

/// What every command starts from, and leaves its result in.
struct Job {
  /// Reads the specification, and refuses now any output that is an input or cannot be written.
  Job(Arguments given, Host& within);
  Job(const Job&) = delete;

  [[nodiscard]] std::vector<runtime::Record> read_records() const;
  /// Those of --validate.
  [[nodiscard]] std::vector<runtime::Record> read_unused_records() const;
  /// The plant of --identified, or else that of the records. It can be taken once.
  [[nodiscard]] runtime::Identified identified() const;
  /// A file of the free signals alone, or for `design` of those that it sets, with no gap in time.
  [[nodiscard]] Rows read_inputs(const std::string& file) const;
  [[nodiscard]] runtime::VerifyOptions verify_options() const;

  /// Writes to a file, whole or not at all; or to standard output, if the name is empty or "-".
  void emit(const std::string& file, const Writer& write) const;
  void emit(const std::string& file, std::string_view text) const;
  /// The result, in the format that was asked for.
  void emit_result(const std::string& file = "") const;
  void print(std::string_view text) const { emit("", text); }

  Host& host;
  Arguments arguments;
  Result result;
  compiler::Specification spec;
  /// For an experiment under --property; otherwise empty.
  std::vector<compiler::Property> all_properties;
  solver::Execution execution;
  /// For times that belong to no one property: the unit of a flag, or of the first formula with
  /// one.
  compiler::Clock clock;

 private:
  void open();
  void open_saved_plant();
  void count_durations();
  [[nodiscard]] std::string read_text(const std::string& file, std::size_t limit) const;
  [[nodiscard]] runtime::Record read(const compiler::Specification& signals,
                                     const std::string& file, runtime::Content content,
                                     const runtime::ReadOptions& part) const;
  [[nodiscard]] runtime::Record read_free_signals(const std::string& file) const;

  /// What was read early for its period, since standard input can be read only once.
  mutable std::vector<runtime::Record> read_ahead_;
  mutable std::optional<runtime::Identified> saved_;
};

/// Throws if writing this file could destroy a record, which has over `spare_columns` columns.
void protect_record(const compiler::Specification& spec, const std::string& file,
                    Index spare_columns = 0);

[[nodiscard]] Vector to_vector(const std::vector<double>& values);

/// The exit code for these verdicts.
[[nodiscard]] int exit_code(std::span<const compiler::Verdict> verdicts);

// Each command returns its exit code.
int inspect_command(Job& job);
int compile_command(Job& job);
int check_command(Job& job);
int identify_command(Job& job);
int verify_command(Job& job);
int tune_command(Job& job);
int simulate_command(Job& job);
int design_command(Job& job);
int run_command(Job& job);

}  // namespace ltlpc::cli
