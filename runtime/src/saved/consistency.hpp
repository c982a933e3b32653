#pragma once

#include "ltlpc/runtime/identified.hpp"

namespace ltlpc::runtime {

/// Throws std::invalid_argument unless every size and index in a plant that was read fits the
/// others and the specification.
void require_consistent(const compiler::Specification& spec, const Identified& plant);

}  // namespace ltlpc::runtime
