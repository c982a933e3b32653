#pragma once

#include "ltlpc/compiler/specification.hpp"

namespace ltlpc::compiler {

/// Throws a SourceError if no admissible input meets the premise of the whole property, or of a
/// scenario, whatever the plant.
void check_premises(const Specification& spec, const Property& property);

}  // namespace ltlpc::compiler
