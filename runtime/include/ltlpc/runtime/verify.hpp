#pragma once

#include <span>
#include <string>
#include <vector>

#include "ltlpc/runtime/assessment.hpp"
#include "ltlpc/runtime/summary.hpp"

namespace ltlpc::runtime {

/// One test of the records against the model.
struct Check {
  enum class Status { ok, warning, misfit };
  std::string name;
  Status status = Status::ok;
  /// The finding, its size, and what to do next.
  std::string detail;
};

struct Verification {
  Posterior posterior;
  Summary summary;
  std::vector<Check> checks;
  /// In the specification's order. Every verdict is `misfit` where a check is.
  std::vector<Assessment> properties;
};

/// Infers, checks the records against the model, and assesses every property.
[[nodiscard]] Verification verify(const compiler::Specification& spec,
                                  std::span<const Record> records,
                                  const VerifyOptions& options = {});

}  // namespace ltlpc::runtime
