#pragma once

#include <span>
#include <vector>

#include "identify/inference.hpp"
#include "identify/residuals.hpp"

/// The tests of records against a model. Nearly every real record fails a test of significance, so
/// a misfit also needs a finding that is large.
namespace ltlpc::runtime {

/// A finding counts as real when chance gives it less often than this.
inline constexpr double significance = 1e-3;

/// Its size is the part of a variance that is explained beyond chance. A variance below `least`
/// counts as that large, so that the rounding of a noise-free record is no finding.
[[nodiscard]] Finding judge(Cause check, Index output, const Residuals::Share& share, double least);

/// Under a learned prior, whether the records show an output's response.
[[nodiscard]] std::vector<Finding> excitation_checks(const Task& task, const Explorer& explorer);

/// Dynamics, linearity, outliers and the fit; and the noise's colour and level, where they are
/// declared. `records` are those that the task's segments point into.
[[nodiscard]] std::vector<Finding> residual_checks(const Task& task, const Explorer& explorer,
                                                   const Residuals& residuals, double fit,
                                                   std::span<const Record> records);

/// For a learned model, whether an input is computed from the output.
[[nodiscard]] Finding feedback_check(const Task& task, const Explorer& explorer);

[[nodiscard]] Finding prior_check(Index output, const PriorConflict& conflict);
[[nodiscard]] Finding clipping_check(const Dataset& data, Index output);

}  // namespace ltlpc::runtime
