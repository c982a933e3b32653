#pragma once

#include <optional>

#include "decide/question.hpp"
#include "ltlpc/runtime/assessment.hpp"
#include "ltlpc/solver/sampling.hpp"

namespace ltlpc::runtime {

struct SampledMass {
  solver::Mass mass;
  /// A plant that violates the property, if one was drawn; its `normals` are for the question's own
  /// factors.
  std::optional<solver::Draw> violator;
  Sampling sampling;
};

/// The probability that a property holds, from deciding it for plants drawn at random. A draw that
/// cannot be decided counts as a violation, and the share of such draws is added to the error.
[[nodiscard]] SampledMass sampled_mass(const Question& question, const VerifyOptions& options);

}  // namespace ltlpc::runtime
