#pragma once

#include <span>
#include <vector>

#include "identify/checks/checks.hpp"
#include "identify/declared/noise_search.hpp"

/// From weighed settings to the Gaussian components of a posterior.
namespace ltlpc::runtime {

/// The Gaussian with the mean and covariance of these components. Weights need not sum to 1.
[[nodiscard]] solver::Gaussian merged(std::span<const Identified::Component> components);

/// The components for one output under the scaled prior.
[[nodiscard]] std::vector<Identified::Component> scaled_components(
    std::span<const Weighed> colours);

/// The components for consecutive outputs under their joint declared prior; one search for each.
/// Appends each output's conflict with the prior and the outputs before it.
[[nodiscard]] std::vector<Identified::Component> declared_components(
    const solver::Gaussian& prior, std::span<const std::vector<Weighed>> searches,
    std::vector<PriorConflict>& conflicts);

}  // namespace ltlpc::runtime
