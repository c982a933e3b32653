#pragma once

#include "ltlpc/compiler/specification.hpp"

namespace ltlpc::compiler {

/// Throws a SourceError at the first operator that keeps a property from being convex.
void require_convex(const Specification& spec, const Property& property);

}  // namespace ltlpc::compiler
