#pragma once

#include "ltlpc/runtime/assessment.hpp"

namespace ltlpc::runtime {

/// All of an assessment but its sentences.
[[nodiscard]] Assessment answer(const compiler::Specification& spec,
                                const compiler::Property& property, const Identified& plant,
                                const VerifyOptions& options);

}  // namespace ltlpc::runtime
