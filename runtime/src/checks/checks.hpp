#pragma once

#include <span>
#include <vector>

#include "checks/residuals.hpp"
#include "inference/inference.hpp"
#include "inference/step_response.hpp"
#include "ltlpc/runtime/verify.hpp"

/// The tests of records against a model. Nearly every real record fails a test of significance, so
/// a misfit also needs a finding that is large.
namespace ltlpc::runtime {

/// A finding counts as real when chance gives it less often than this.
inline constexpr double significance = 1e-3;

/// Whether a property compares this output's swing.
[[nodiscard]] bool depends_on_response(const compiler::Property& property, Index output);

/// Makes a verdict undecided, and says why.
void withhold(Assessment& assessment, std::string reason);

/// Under a learned prior, whether the records show an output's response. Withholds the verdicts
/// that the prior gave instead.
[[nodiscard]] Check excitation_check(const Task& task, const Explorer& explorer,
                                     std::span<Assessment> assessments);

/// Dynamics, linearity and outliers; and the noise's colour and level, where they are declared.
[[nodiscard]] std::vector<Check> residual_checks(const Task& task, const Explorer& explorer,
                                                 const Residuals& residuals);

[[nodiscard]] Check prior_check(const std::string& output, const PriorConflict& conflict);

[[nodiscard]] Check clipping_check(const Dataset& data, Index output);
[[nodiscard]] Check range_check(const compiler::Input& input, const TestedRange& tested);
/// `paths` holds, for each output, one for each input.
[[nodiscard]] Check horizon_check(const compiler::Specification& spec,
                                  const compiler::Property& property,
                                  std::span<const std::vector<Path>> paths);

/// Whether separate records, or the halves of one, agree on each property. Where separate records
/// do not, a verdict that they do not each reach alone becomes undecided.
[[nodiscard]] std::vector<Check> agreement_checks(const Dataset& data, const Inference& whole,
                                                  const VerifyOptions& options,
                                                  std::span<Assessment> assessments);

}  // namespace ltlpc::runtime
