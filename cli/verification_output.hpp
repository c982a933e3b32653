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
  const runtime::Verification& verification;
  /// For `run`: the number of experiments made, and each round that was assessed.
  std::optional<Index> experiments;
  std::vector<RoundSummary> history;
  /// For `identify`.
  std::span<const runtime::Validation> validations;
  /// For `tune`.
  const runtime::Tuning* tuning = nullptr;

  [[nodiscard]] const std::vector<runtime::Record>& records() const {
    return *verification.posterior.records;
  }
};

/// Prints the outcome as text or JSON, writes --witness and --report, and returns the exit code.
int present(const Job& job, const Outcome& outcome);

}  // namespace ltlpc::cli
