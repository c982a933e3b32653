#pragma once

#include <optional>
#include <string>
#include <vector>

#include "logic/search.hpp"
#include "ltlpc/compiler/check.hpp"

namespace ltlpc::compiler::logic {

/// Given a search that has found a counterexample, one that has found the earliest that it could
/// within the budget; absent if that is no earlier.
[[nodiscard]] std::optional<Search> earliest_violation(const Search& found, const Vector& response,
                                                       std::uint64_t budget);

struct Violation {
  Witness witness;
  /// Sentences that explain it.
  std::vector<std::string> notes;
};

/// The counterexample that a search has found, for a person and for replay: in plant units, with
/// room to spare and few digits, and no longer than it needs to be.
[[nodiscard]] Violation violation_of(const Search& found, const Property& property,
                                     const Vector& response, std::uint64_t budget);

}  // namespace ltlpc::compiler::logic
