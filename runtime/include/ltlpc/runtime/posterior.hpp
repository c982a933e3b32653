#pragma once

#include <span>

#include "ltlpc/runtime/identified.hpp"

namespace ltlpc::runtime {

/// A posterior never travels without the findings that say how far it can be trusted.
using Posterior = Identified;

/// identify(), on a copy of the records.
[[nodiscard]] Posterior infer(const compiler::Specification& spec, std::span<const Record> records,
                              const solver::Execution& execution = {});

}  // namespace ltlpc::runtime
