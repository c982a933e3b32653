#pragma once

#include "ltlpc/compiler/property.hpp"
#include "reporter.hpp"

namespace ltlpc::compiler {

/// Checks the times of a property's nodes, and fills in its horizon and its conjuncts.
void derive_obligations(Property& property, Reporter& reporter);

}  // namespace ltlpc::compiler
