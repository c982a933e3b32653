#pragma once

#include <span>
#include <vector>

#include "identify/explorer.hpp"
#include "ltlpc/runtime/posterior.hpp"

/// From weighed settings to the Gaussian components of a posterior.
namespace ltlpc::runtime {

/// The Gaussian with the mean and covariance of these components. Weights need not sum to 1.
[[nodiscard]] solver::Gaussian merged(std::span<const Posterior::Component> components);

/// One output's posterior under the learned prior.
[[nodiscard]] Posterior::Block learned_block(const Task& task, std::span<const Explorer> explorers);

/// How far the measurements lie from what a declared prior predicts: χ² if the prior is right.
struct PriorConflict {
  double chi_square = 0;
  Index freedom = 0;
};

/// The components for consecutive outputs under their joint declared prior; one search for each.
/// Appends each output's conflict with the prior and the outputs before it.
[[nodiscard]] std::vector<Posterior::Component> declared_components(
    const solver::Gaussian& prior, std::span<const std::vector<Explorer>> searches,
    std::vector<PriorConflict>& conflicts);

}  // namespace ltlpc::runtime
