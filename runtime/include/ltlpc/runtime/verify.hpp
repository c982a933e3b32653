#pragma once

#include <span>
#include <string>
#include <vector>

#include "ltlpc/runtime/assessment.hpp"
#include "ltlpc/runtime/summary.hpp"

namespace ltlpc::runtime {

/// A finding in words.
struct Check {
  using Status = runtime::Status;
  std::string name;
  Status status = Status::ok;
  /// The finding, its size, and what to do next.
  std::string detail;
};

/// The linear loop under the declared controller.
struct LoopSummary {
  /// Inside is the chance that it is stable.
  solver::Mass stable;
  /// The 5%, 50% and 95% quantiles of compiler::Stability's margins, for one controlled input.
  std::optional<std::array<double, 3>> gain_margin;
  std::optional<std::array<double, 3>> lower_gain_margin;
  std::optional<std::array<double, 3>> phase_margin;
};

struct Verification {
  Identified posterior;
  Summary summary;
  std::vector<Check> checks;
  /// In the specification's order.
  std::vector<Assessment> properties;
  /// Absent with no controller, or if the records misfit the model.
  std::optional<LoopSummary> loop;
};

/// Assesses every property.
[[nodiscard]] Verification decide(const compiler::Specification& spec, Identified plant,
                                  const VerifyOptions& options = {});

/// Identifies the plant from a copy of the records, and decides.
[[nodiscard]] Verification verify(const compiler::Specification& spec,
                                  std::span<const Record> records,
                                  const VerifyOptions& options = {});

}  // namespace ltlpc::runtime
