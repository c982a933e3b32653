#pragma once

#include <optional>
#include <vector>

#include "job.hpp"
#include "ltlpc/runtime/description.hpp"
#include "ltlpc/runtime/tune.hpp"

namespace ltlpc::cli {

/// Where a run stood after some experiments.
struct RoundSummary {
  Index experiments = 0;
  /// One for each property.
  std::vector<double> confidences;
};

/// The result of `identify`, `verify`, `tune` or `run`.
struct Outcome {
  runtime::Verification verification;
  /// For `run`: the number of experiments made, and each round that was assessed.
  std::optional<Index> experiments;
  std::vector<RoundSummary> history;
  /// For `identify`.
  std::vector<runtime::Validation> validations;
  /// For `tune`.
  std::optional<runtime::Tuning> tuning;

  [[nodiscard]] const std::vector<runtime::Record>& records() const {
    return *verification.posterior.records;
  }
};

/// Prints the outcome as text or JSON, writes --save, --witness and --report, and returns the exit
/// code.
int present(Job& job, Outcome found);

}  // namespace ltlpc::cli
