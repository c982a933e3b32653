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

struct Finding {
  Check::Status status = Check::Status::ok;
  double percent = 0;
};

/// The part of a variance that is explained beyond chance. A variance below `least` counts as that
/// large, so that the rounding of a noise-free record is no finding.
[[nodiscard]] Finding judge(const Residuals::Share& share, double least);

/// Whether a property compares this output's swing.
[[nodiscard]] bool depends_on_response(const compiler::Property& property, Index output);

/// Makes a verdict undecided, and says why.
void withhold(Assessment& assessment, std::string reason);

/// Under a learned prior, whether the records show an output's response. Withholds the verdicts
/// that the prior gave instead.
[[nodiscard]] Check excitation_check(const Task& task, const Explorer& explorer,
                                     std::span<Assessment> assessments);

/// Dynamics first, then linearity and outliers; and the noise's colour and level, where they are
/// declared.
[[nodiscard]] std::vector<Check> residual_checks(const Task& task, const Explorer& explorer,
                                                 const Residuals& residuals);

/// For a learned model, whether an input is computed from the output. `residuals` are by segment.
[[nodiscard]] Check feedback_check(const Task& task, const Explorer& explorer,
                                   std::span<const Vector> residuals);

/// What the posterior leaves out about the responses that one property sees.
struct Doubt {
  /// The share by which responses that the model lacks might change the swing.
  double share = 0;
  /// The basis is strained, so small lobes of a response may be its own ripples.
  bool ripples = false;
};

/// A response that the model lacks, long after the input.
struct LateResponse {
  Index input = 0;
  Index lag = 0;
  double gain = 0;
};

/// The strongest for each input that has one.
[[nodiscard]] std::vector<LateResponse> late_responses(const Task& task, const Explorer& explorer,
                                                       std::span<const Vector> residuals);

/// Warns of those in `dynamics`, if that has found nothing else. For each property that they bear
/// on, adds to its doubt.
void weigh_late_responses(const compiler::Specification& spec, Index output,
                          std::span<const LateResponse> found, std::span<const Path> paths,
                          Check& dynamics, std::span<Doubt> doubts);

/// Whether what the records show of the response is enough to break a property. For a convex one,
/// inputs that follow only that must break it with the confidence asked for.
[[nodiscard]] bool definitely_violated(const compiler::Specification& spec,
                                       const compiler::Property& property,
                                       const Posterior& posterior, const VerifyOptions& options,
                                       const Doubt& doubt);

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
