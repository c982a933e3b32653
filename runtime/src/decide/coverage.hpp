#pragma once

#include <vector>

#include "ltlpc/compiler/margins.hpp"
#include "ltlpc/runtime/identified.hpp"

/// Whether the records reach as far as the specification asks.
namespace ltlpc::runtime {

/// For each input, how far the range that it reaches passes the tested one. None
/// without records.
[[nodiscard]] std::vector<Finding> range_findings(const compiler::Specification& spec,
                                                  const compiler::InputReach& reach,
                                                  const Summary& summary);

/// Whether much of an output's swing builds up later than the property looks.
[[nodiscard]] Finding horizon_finding(const compiler::Specification& spec,
                                      const compiler::Property& property, const Summary& summary);

}  // namespace ltlpc::runtime
