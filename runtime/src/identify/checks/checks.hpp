#pragma once

#include <vector>

#include "identify/checks/residuals.hpp"

/// The tests of records against a model. Nearly every real record fails a test of significance, so
/// a misfit also needs a finding that is large.
namespace ltlpc::runtime {

/// A finding counts as real when chance gives it less often than this.
inline constexpr double significance = 1e-3;

/// Its size is the part of a variance that is explained beyond chance. A variance below `least`
/// counts as that large, so that the rounding of a noise-free record is no finding.
[[nodiscard]] Finding judge(Cause check, Index output, const Residuals::Share& share, double least);

/// Dynamics, linearity, agreement, outliers and the fit; and the noise's colour and level, where
/// they are declared. `records` are those that the account's segments point into.
[[nodiscard]] std::vector<Finding> residual_checks(const Account& account,
                                                   const Residuals& residuals,
                                                   std::span<const Record> records);

/// How an input is related to an output's disturbances.
struct Feedback {
  /// Earlier ones foretell its moves, or the loop is declared closed.
  bool reacts = false;
  Finding finding;
};

/// Whether an input moves on most rows, among many levels, as a linear controller's does.
[[nodiscard]] bool restless(const Dataset& data, Index input);

/// One for each input.
[[nodiscard]] std::vector<Feedback> feedback_of(const Account& account);

/// How far the measurements lie from what a declared prior predicts: χ² if the prior is right.
struct PriorConflict {
  double chi_square = 0;
  Index freedom = 0;
};

[[nodiscard]] Finding prior_check(Index output, const PriorConflict& conflict);

}  // namespace ltlpc::runtime
