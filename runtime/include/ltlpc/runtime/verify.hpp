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

struct Verification {
  Identified posterior;
  Summary summary;
  std::vector<Check> checks;
  /// In the specification's order.
  std::vector<Assessment> properties;
};

/// Assesses every property.
[[nodiscard]] Verification decide(const compiler::Specification& spec, Identified plant,
                                  const VerifyOptions& options = {});

/// Identifies the plant from a copy of the records, and decides.
[[nodiscard]] Verification verify(const compiler::Specification& spec,
                                  std::span<const Record> records,
                                  const VerifyOptions& options = {});

}  // namespace ltlpc::runtime
