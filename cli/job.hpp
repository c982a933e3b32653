#pragma once

#include <functional>
#include <ostream>
#include <span>

#include "arguments.hpp"
#include "ltlpc/runtime/assessment.hpp"

namespace ltlpc::cli {

/// What every command starts from.
struct Job {
  /// Reads the specification, and refuses now any output that is an input or cannot be written.
  explicit Job(Arguments given);

  [[nodiscard]] std::vector<runtime::Record> read_records() const;
  /// Those of --validate.
  [[nodiscard]] std::vector<runtime::Record> read_unused_records() const;
  /// The plant of --identified, or else that of the records. It can be taken once.
  [[nodiscard]] runtime::Identified identified() const;
  /// A file of the free signals alone, or for `design` of those that it sets, with no gap in time.
  [[nodiscard]] Rows read_inputs(const std::string& file) const;
  [[nodiscard]] runtime::VerifyOptions verify_options() const;

  Arguments arguments;
  compiler::Specification spec;
  /// For an experiment under --property; otherwise empty.
  std::vector<compiler::Property> all_properties;
  solver::Execution execution;
  /// For times that belong to no one property: the unit of a flag, or of the first formula with
  /// one.
  compiler::Clock clock;

 private:
  void open_saved_plant();
  void count_durations();
  [[nodiscard]] runtime::Record read_free_signals(const std::string& file) const;

  /// What was read early for its period, since standard input can be read only once.
  mutable std::vector<runtime::Record> read_ahead_;
  mutable std::optional<runtime::Identified> saved_;
};

/// Writes to a file, whole or not at all; or to standard output, if the name is empty or "-".
void emit(const std::string& file, const std::function<void(std::ostream&)>& write);
void emit(const std::string& file, std::string_view text);
inline void print(std::string_view text) { emit("", text); }

[[nodiscard]] Vector to_vector(const std::vector<double>& values);

/// The exit code for these verdicts.
[[nodiscard]] int exit_code(std::span<const compiler::Verdict> verdicts);

// Each command returns its exit code.
int inspect_command(const Arguments& arguments);
int compile_command(const Job& job);
int check_command(const Job& job);
int identify_command(const Job& job);
int verify_command(const Job& job);
int tune_command(const Job& job);
int simulate_command(const Job& job);
int design_command(const Job& job);
int run_command(const Job& job);

}  // namespace ltlpc::cli
