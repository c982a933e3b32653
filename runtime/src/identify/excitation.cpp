#include <algorithm>
#include <cmath>

#include "identify/checks.hpp"
#include "identify/kernels.hpp"

namespace ltlpc::runtime {
namespace {

/// A sine wave shows two features of a response, and a ramp fewer.
constexpr double features_needed = 4;
/// The log of the evidence for a response that searching many models can find in pure noise.
constexpr double evidence_needed = 8;

/// For each input, how many directions among its weights the measurements fix, rather than a wide
/// prior with no decay.
Vector features_seen(const Regression& regression, const Setting& best) {
  const Structure& structure = regression.structure();
  const double size = 3 * std::max(best.size, 1.0);
  const Vector before = size * structure.weight_deviations(1, regression.data().input_scale);
  // Far wider for the starts, or a guessed start would pass for a step of the input.
  Rows work;
  regression.integrate_starts(100 * size * structure.start_deviations(1), work);
  const Index first = regression.corner();
  work.diagonal().segment(first, before.size()).array() += before.array().square().inverse();
  eliminate(work, first, first + before.size());
  const Vector after = inverse_factor(work, first, first + before.size()).rowwise().norm();
  const Vector learned = 1 - (after.array() / before.array()).square();
  Vector seen = Vector::Zero(structure.inputs());
  Index state = 0;
  for (const Branch& branch : structure.branches) {
    seen.segment(branch.first_input, branch.inputs()).array() +=
        learned.segment(state, branch.states()).sum() / static_cast<double>(branch.inputs());
    state += branch.states();
  }
  return seen;
}

/// The first input that is too plain to show how it acts, if any.
std::optional<Index> plain_input(const Regression& regression, const Setting& best) {
  const Branch& first = regression.structure().branches.front();
  // Only a series is sure to have as many features as states.
  if (first.depth.isZero(0)) return std::nullopt;
  const Index order = first.states() / first.inputs();
  const Vector seen = features_seen(regression, best);
  for (Index i = 0; i < seen.size(); ++i) {
    if (regression.data().movement(i) > 0 &&
        seen[i] < std::min(features_needed, static_cast<double>(order)) - 0.5) {
      return i;
    }
  }
  return std::nullopt;
}

bool responds(const Regression& regression, const Setting& best) {
  return learned_setting(regression, best.decay, best.size).log_weight >
         learned_setting(regression, best.decay, 1e-9).log_weight + evidence_needed;
}

}  // namespace

std::vector<Finding> excitation_checks(const Task& task, const Explorer& explorer) {
  const auto regression = explorer.regression(explorer.best());
  std::vector<Finding> findings;
  if (const auto input = plain_input(*regression, explorer.best_setting())) {
    findings.push_back({Cause::excitation, Status::warning, task.output, input});
  }
  if (!responds(*regression, explorer.best_setting())) {
    findings.push_back({Cause::no_response, Status::warning, task.output});
  }
  if (findings.empty()) findings.push_back({Cause::excitation, Status::ok, task.output});
  return findings;
}

}  // namespace ltlpc::runtime
