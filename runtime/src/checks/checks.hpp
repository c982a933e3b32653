#pragma once

#include <span>
#include <vector>

#include "inference/inference.hpp"
#include "inference/step_response.hpp"
#include "ltlpc/runtime/verify.hpp"

/// The tests of records against a model. Nearly every real record fails a test of significance, so
/// a misfit also needs a finding that is large.
namespace ltlpc::runtime {

/// A finding counts as real when chance gives it less often than this.
inline constexpr double significance = 1e-3;

/// What is left of one output after its most probable plant.
struct Residuals {
  /// What some regressors explain of the whitened residuals, beyond those before them.
  struct Share {
    double before = 0;
    double after = 0;
    /// The number of those regressors, and of measurements less all regressors so far.
    double terms = 0;
    double freedom = 0;
  };
  /// The model's own regressors, then powers of the fitted output, then lagged inputs.
  Share own;
  Share powers;
  Share lags;
  /// Not whitened: the mean, the mean square, and the mean of so many products of neighbours.
  double mean = 0;
  double variance = 0;
  double covariance = 0;
  double pairs = 0;
};

[[nodiscard]] Residuals examine_residuals(const Task& task, const Explorer& explorer);

/// Dynamics and linearity; and the noise's colour and level, where they are declared.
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
